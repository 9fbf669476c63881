// Many series against time: where the gaps are, and a variable's section through depth.
const LABEL_HEIGHT = 15; // pixels
const NO_LINES = { series: [{}, { paths: () => null, points: { show: false } }], cursor: { points: { show: false } } };
const noLines = () => [record.span, [0, 1]];

// A label that is too long loses its middle, for its end often tells it from the others.
function shortened(label, letters) {
  const half = Math.floor(letters / 2);
  return label.length > letters ? `${label.slice(0, half - 1)}…${label.slice(-half)}` : label;
}

function drawGapMap(figure) {
  const all = record.series,
    holder = figure.querySelector(".chart");
  const rowHeight = Math.min(20, 640 / all.length),
    every = Math.ceil(LABEL_HEIGHT / rowHeight - 0.01);
  const LETTER = 6.6; // pixels, about
  const letters = (chart) =>
    Math.min(Math.max(...all.map(({ label }) => label.length)), Math.floor((0.42 * chart.width) / LETTER));
  const paint = (chart, fill) =>
    all.forEach((series, index) => {
      const [top, bottom] = [index - 0.36, index + 0.36].map((place) => Math.round(chart.valToPos(place, "y", true)));
      for (const column of pixelColumns(chart, series)) {
        let level = bottom;
        for (const [kind, count] of Object.entries(countKinds(series, column))) {
          // Even one row in a thousand must show.
          const share = count / (column.stop - column.first);
          const height = Math.min(Math.ceil(Math.max(share, count ? 0.4 : 0) * (bottom - top)), level - top);
          level -= height;
          fill(colours[kind], column.left, level, column.width, height);
        }
      }
    });
  const labels = {
    ...AXIS,
    grid: { show: false },
    size: (chart) => LETTER * letters(chart) + 14,
    splits: () => [...all.keys()].filter((index) => index % every === 0),
    values: (chart, places) => places.map((index) => shortened(all[index].label, letters(chart))),
  };
  const read = readerOf(figure, (place) => all[Math.min(Math.max(Math.round(place), 0), all.length - 1)]);
  const scales = { y: { dir: -1, range: [-0.5, all.length - 0.5] } };
  const options = {
    ...NO_LINES,
    height: 32 + rowHeight * all.length,
    read,
    scales,
    axes: [labels],
    hooks: { draw: [painting(paint)] },
  };
  drawTimeChart(holder, new View(), options, noLines(), {
    height: 32 + Math.min(rowHeight, LABEL_HEIGHT) * all.length,
  });
}

// Reads the series that `seriesAt` finds at the pointer's height.
function readerOf(figure, seriesAt) {
  return (time, chart) => {
    const series = time !== null && seriesAt(chart.posToVal(chart.cursor.top, "y"));
    const row = series && nearestRow(series, time);
    const text = series && inZone(`${series.label}, ${timeText(series.time[row])}`);
    figure.querySelector("output").textContent = series ? `${text}: ${readingOf(series, row)}` : "";
  };
}

function hatching(context) {
  const side = Math.round(6 * uPlot.pxRatio),
    tile = element("canvas", { width: side, height: side });
  const pen = Object.assign(tile.getContext("2d"), { strokeStyle: "white", lineWidth: uPlot.pxRatio });
  pen.stroke(new Path2D(`M0 ${side} L${side} 0`));
  return context.createPattern(tile, "repeat");
}

function meanOf({ value, circular }, { first, stop }) {
  const known = value.subarray(first, stop).filter((each) => !Number.isNaN(each));
  const mean = (change) => known.reduce((sum, each) => sum + change(each), 0) / known.length;
  if (!circular) return mean((each) => each);
  const RADIAN = 180 / Math.PI;
  return (
    (RADIAN *
      Math.atan2(
        mean((each) => Math.sin(each / RADIAN)),
        mean((each) => Math.cos(each / RADIAN)),
      ) +
      360) %
    360
  );
}

function drawSection(figure, view, { layers, edges, upward, axis, palette, range: [low, high] }) {
  const paint = (chart, fill) => {
    const hatch = hatching(chart.ctx);
    layers.forEach((index, layer) => {
      const series = record.series[index];
      const [top, bottom] = [edges[layer], edges[layer + 1]].map((edge) => Math.round(chart.valToPos(edge, "y", true)));
      for (const column of pixelColumns(chart, series)) {
        const share = (meanOf(series, column) - low) / (high - low || 1),
          counts = countKinds(series, column);
        const box = [column.left, top, column.width, bottom - top];
        fill(palette[Math.round(Math.min(Math.max(share, 0), 1) * (palette.length - 1))] ?? colours.missing, ...box);
        if (counts.estimated + counts.climatology > counts.observed) fill(hatch, ...box);
      }
    });
  };
  figure.querySelector(".palette").style.background = `linear-gradient(to right, ${palette})`;
  const layerAt = (level) => Math.min(Math.max(firstAtOrAfter(edges, level) - 1, 0), layers.length - 1);
  const options = {
    ...NO_LINES,
    height: 260,
    read: readerOf(figure, (level) => record.series[layers[layerAt(level)]]),
    scales: { y: { dir: upward ? 1 : -1, range: [edges[0], edges.at(-1)] } },
    axes: [{ ...VALUE_AXIS, size: 38, label: axis, labelSize: 16, grid: { show: false } }],
    hooks: { draw: [painting(paint)] },
  };
  drawTimeChart(figure.querySelector(".chart"), view, options, noLines(), { height: 190 });
}
