// What all uPlot charts share: their size, their axes, and a time axis that follows a View.
const FONT = "12px system-ui, sans-serif";
const AXIS = {
  font: FONT,
  labelFont: FONT,
  stroke: colours.text,
  grid: { stroke: colours.rule, width: 1 },
  ticks: { show: false },
};
const VALUE_AXIS = { ...AXIS, size: 54, space: 26, values: (_, ticks) => ticks.map((tick) => +tick.toPrecision(10)) };
const PRINTED_WIDTH = 680; // pixels; it fits A4 and US Letter
const OVERLAP = 0.8; // pixels; in a PDF, rectangles that only touch show a seam
const everyChart = new Map();

// A chart as wide as `holder`. `printed` is its share of the paper's width, and its height there.
function drawChart(holder, options, data, printed = {}) {
  const chart = new uPlot({ width: holder.clientWidth, legend: { show: false }, ...options }, data, holder);
  const { share = 1, height = options.height } = printed;
  const resize = (printing) => {
    const size = printing
      ? { width: share * PRINTED_WIDTH, height }
      : { width: holder.clientWidth, height: options.height };
    if (size.width && (size.width !== chart.width || size.height !== chart.height)) chart.setSize(size);
  };
  everyChart.set(chart, resize);
  (chart.hooks.destroy ??= []).push(() => everyChart.delete(chart));
  return chart;
}

// The browser lays out the paper without waiting for scripts, so charts take their printed size beforehand.
let isPrinting = false;
const resizeCharts = () => everyChart.forEach((resize) => resize(isPrinting));
addEventListener("beforeprint", () => {
  isPrinting = true;
  resizeCharts();
});
addEventListener("afterprint", () => {
  isPrinting = false;
  resizeCharts();
});
new ResizeObserver(() => requestAnimationFrame(resizeCharts)).observe(document.querySelector("main"));

// Round times on the record's clock. uPlot's own would follow the reader's, and shift where that changes for summer.
function dateSplits(_, __, from, to, spacing) {
  const multiples = (step, low, high) => {
    const first = Math.ceil(low / step);
    return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, count) => (first + count) * step);
  };
  if (spacing < 28 * DAY) return multiples(spacing, from, to);
  const monthOf = (time) => 12 * new Date(time).getUTCFullYear() + new Date(time).getUTCMonth();
  const months = multiples(Math.round(spacing / (30.42 * DAY)), monthOf(from), monthOf(to));
  return months.map((month) => new Date(0).setUTCFullYear(0, month)).filter((time) => time >= from);
}

function dateTicks(_, ticks, __, ___, spacing) {
  return ticks.map((tick) => {
    const text = dateText(tick);
    if (spacing >= 28 * DAY) return text.slice(0, spacing >= 360 * DAY ? 4 : 7);
    return spacing >= DAY || tick % DAY === 0 ? text.slice(0, 10) : text.slice(11);
  });
}

// The pixels that a tick's label needs: a year is shorter than a date.
const tickSpace = (_, __, from, to) =>
  record.dated && to - from > 1500 * DAY ? 40 : record.dated && to - from > 150 * DAY ? 66 : 88;

// `read` is called with the time under the pointer or finger, or with null when there is none.
function drawTimeChart(holder, view, { read, hooks, scales, axes, cursor, ...options }, data, printed) {
  const zoomToSelection = (chart) => {
    const { left, width } = chart.select;
    chart.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
    if (width > 0) view.zoomTo(chart.posToVal(left, "x"), chart.posToVal(left + width, "x"));
  };
  const readAtCursor = (chart) => {
    const time = chart.cursor.left >= 0 ? chart.posToVal(chart.cursor.left, "x") : null;
    read?.(time, chart);
  };
  const chart = drawChart(
    holder,
    {
      ms: 1,
      padding: [6, 30, 0, 0],
      scales: { x: { time: record.dated, range: () => view.span }, ...scales },
      axes: [
        { ...VALUE_AXIS, size: 26, space: tickSpace, ...(record.dated && { splits: dateSplits, values: dateTicks }) },
        ...axes,
      ],
      cursor: { y: false, drag: { setScale: false, dist: 4 }, ...cursor },
      hooks: {
        setSelect: [zoomToSelection],
        setCursor: [readAtCursor],
        destroy: [() => view.charts.delete(chart)],
        ...hooks,
      },
      ...options,
    },
    data,
    printed,
  );
  view.charts.add(chart);
  chart.over.addEventListener("dblclick", () => view.zoomTo(...record.span));
  chart.over.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return; // a plain wheel scrolls the page
    event.preventDefault();
    view.zoomBy(event.deltaY > 0 ? 1.25 : 0.8, chart.posToVal(chart.cursor.left, "x"));
  });
  followFinger(chart, () => {
    view.lastRead = chart.posToVal(chart.cursor.left, "x");
  });
  return chart;
}

// uPlot listens to the mouse alone.
function followFinger(chart, moved) {
  chart.over.onpointerdown = chart.over.onpointermove = ({ pointerType, clientX, clientY }) => {
    if (pointerType === "mouse") return;
    const { left, top, width } = chart.over.getBoundingClientRect();
    chart.setCursor({ left: Math.min(Math.max(clientX - left, 0), width), top: clientY - top });
    moved?.();
  };
}

// The rows in view, in groups of at least a pixel's width: each group's left edge, width and rows, in canvas pixels.
function* pixelColumns(chart, { time, step }) {
  const { left: start, width } = chart.bbox,
    { min, max } = chart.scales.x;
  const edge = (row) => {
    const at =
      row === 0 ? time[0] - step / 2 : row === time.length ? time[row - 1] + step / 2 : (time[row - 1] + time[row]) / 2;
    return Math.round(start + width * Math.min(Math.max((at - min) / (max - min), 0), 1));
  };
  const end = Math.min(firstAtOrAfter(time, max) + 1, time.length);
  for (let first = Math.max(firstAtOrAfter(time, min) - 1, 0), stop; first < end; first = stop) {
    const left = edge(first);
    for (stop = first + 1; stop < end && edge(stop) === left;) stop++;
    yield { left, width: edge(stop) - left, first, stop };
  }
}

// How many of a group's rows are of each kind. The kinds are named as their colours are.
function countKinds({ flag }, { first, stop }) {
  const counts = { missing: 0, climatology: 0, estimated: 0, manual: 0, observed: 0 };
  for (let row = first; row < stop; row++) counts[record.kinds[flag[row]]]++;
  return counts;
}

// For a hook that paints on uPlot's canvas, which remembers its own styles and so must get them back.
const painting = (paint) => (chart) => {
  const { ctx, bbox } = chart;
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  ctx.clip();
  paint(chart, (colour, left, top, width, height) => {
    ctx.fillStyle = colour;
    ctx.fillRect(left, top, width && width + OVERLAP, height);
  });
  ctx.restore();
};
