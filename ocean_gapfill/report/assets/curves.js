// Small charts: errors and coverage against gap length, and series in delay coordinates.
function drawCurves(figure, { lengths, names, lines, range }) {
  const [shortest, longest] = [lengths[0] / 1.3, lengths.at(-1) * 1.3];
  const ticks = (chart) => {
    const apart = (longest / shortest) ** (70 / (chart.width - 70)); // a label needs about so many pixels
    return lengths.reduce((kept, length) => (length > apart * kept.at(-1) ? [...kept, length] : kept), [lengths[0]]);
  };
  const read = ({ cursor: { idx } }) => {
    const known = lines.filter(({ values }) => values[idx] != null).reverse();
    const readings = known.map(({ name, values }) => `${name} ${+values[idx].toPrecision(3)}`);
    figure.querySelector("output").textContent = idx == null ? "" : `${names[idx]}: ${readings.join(", ")}`;
  };
  const styles = lines.map(({ colour, dashed }) => ({
    stroke: colour,
    width: 1.6,
    spanGaps: true,
    dash: dashed ? [5, 4] : [],
    points: { show: !dashed, size: 5, fill: colour },
  }));
  const lengthAxis = {
    ...AXIS,
    size: 26,
    splits: ticks,
    filter: (_, all) => all,
    values: (_, all) => all.map((length) => names[lengths.indexOf(length)]),
  };
  const options = {
    height: 160,
    padding: [8, 22, 0, 0],
    series: [{}, ...styles],
    scales: {
      x: { time: false, distr: 3, range: () => [shortest, longest] },
      y: { range: range ?? ((_, __, high) => [0, 1.08 * high || 1]) },
    },
    axes: [lengthAxis, { ...VALUE_AXIS, size: 46 }],
    cursor: { y: false, drag: { x: false } },
    hooks: { setCursor: [read] },
  };
  const data = [lengths, ...lines.map(({ values }) => values)];
  followFinger(drawChart(figure.querySelector(".chart"), options, data, { share: 0.31, height: 115 }));
}

function drawAttractor(figure, { series: index, delay, range }) {
  const { value, flag } = record.series[index];
  const paint = (chart) => {
    const paths = { observed: new Path2D(), estimated: new Path2D() };
    const point = (row) => [chart.valToPos(value[row], "x", true), chart.valToPos(value[row + delay], "y", true)];
    for (let row = 1; row + delay < value.length; row++) {
      const rows = [row - 1, row, row + delay - 1, row + delay];
      if (rows.some((each) => Number.isNaN(value[each]))) continue;
      const path = paths[rows.some((each) => isEstimated(flag[each])) ? "estimated" : "observed"];
      path.moveTo(...point(row - 1));
      path.lineTo(...point(row));
    }
    for (const [kind, path] of Object.entries(paths)) {
      Object.assign(chart.ctx, {
        strokeStyle: colours[kind],
        lineWidth: (kind === "observed" ? 0.3 : 0.8) * uPlot.pxRatio,
      });
      chart.ctx.stroke(path);
    }
  };
  const scale = { time: false, range: () => paddedRange(...range) };
  const options = {
    series: NO_LINES.series,
    height: 240,
    scales: { x: scale, y: scale },
    axes: [{ ...VALUE_AXIS, size: 26, space: 50 }, VALUE_AXIS],
    cursor: { show: false },
    hooks: { draw: [painting(paint)] },
  };
  drawChart(figure.querySelector(".chart"), options, [range, range], { share: 0.31 });
}
