// The record that the page holds, and the span of time that a group of charts shows.
// The scripts are joined into one module. In all of them, text from the record goes in by textContent alone.
const record = JSON.parse(document.getElementById("series-data").textContent);
const { colours, flags } = record;
const everySeries = [...record.series, ...record.others]; // the filled ones, then predictors and references
const SECOND = 1000,
  MINUTE = 60 * SECOND,
  DAY = 1440 * MINUTE;

const isEstimated = (flag) => record.estimated.includes(flag);
const fromTemplate = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

async function unpack(text, Type) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Type(await new Response(stream).arrayBuffer());
}

// Gives a series its arrays: time, flag, value and, where it has them, lower, upper and original.
async function unpackSeries(series) {
  const { steps, flag, ...values } = series.arrays;
  series.time = await unpack(steps, Float64Array);
  for (let i = 1; i < series.time.length; i++) series.time[i] += series.time[i - 1];
  series.flag = await unpack(flag, Uint8Array);
  for (const [name, text] of Object.entries(values)) series[name] = await unpack(text, Float32Array);
}

function firstAtOrAfter(sorted, target) {
  let low = 0,
    high = sorted.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] < target) low = middle + 1;
    else high = middle;
  }
  return low;
}

function nearestRow({ time }, at) {
  const row = Math.min(firstAtOrAfter(time, at), time.length - 1);
  return row > 0 && at - time[row - 1] < time[row] - at ? row - 1 : row;
}

function dateText(time) {
  const length = time % SECOND ? 23 : time % MINUTE ? 19 : 16;
  return new Date(time).toISOString().replace("T", " ").slice(0, length);
}

const timeText = (time) => (record.dated ? dateText(time) : String(+time.toPrecision(9)));
const inZone = (text) => (record.zone ? `${text} (${record.zone})` : text);

class View {
  charts = new Set();

  // `toolbar` has the buttons that move the view, and an output that names it.
  constructor(toolbar) {
    this.label = toolbar?.querySelector("output");
    const moves = {
      earlier: () => this.moveBy(-0.5),
      later: () => this.moveBy(0.5),
      in: () => this.zoomBy(0.5, this.lastRead),
      out: () => this.zoomBy(2),
      all: () => this.zoomTo(...record.span),
    };
    for (const button of toolbar?.querySelectorAll("button") ?? []) button.onclick = moves[button.value];
    this.zoomTo(...record.span);
  }

  zoomTo(from, to) {
    const [first, last] = record.span;
    const width = Math.min(Math.max(to - from, record.narrowest), last - first);
    const start = Math.min(Math.max((from + to - width) / 2, first), last - width);
    this.span = [start, start + width];
    this.lastRead = undefined;
    for (const chart of this.charts) chart.setScale("x", { min: start, max: start + width });
    const grain = record.dated && (width > DAY ? MINUTE : SECOND);
    const ends = this.span.map((end) => timeText(grain ? Math.round(end / grain) * grain : end));
    if (this.label) this.label.textContent = inZone(ends.join(" to "));
  }

  zoomBy(factor, about = (this.span[0] + this.span[1]) / 2) {
    this.zoomTo(...this.span.map((end) => about + (end - about) * factor));
  }

  moveBy(widths) {
    this.zoomTo(...this.span.map((end) => end + widths * (this.span[1] - this.span[0])));
  }
}
