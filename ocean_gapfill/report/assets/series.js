// One series with its band, its findings and, on request, another series beside it.
const STRIP = 5; // pixels: the height of the marks along the time axis

function where(values, isWanted) {
  return Array.from(values, (value, row) => (isWanted(row) && !Number.isNaN(value) ? value : null));
}

// A line has nothing to join to a value that stands alone, so that gets a dot.
function loneValues(chart, index, showsAll) {
  if (showsAll) return null;
  const values = chart.data[index],
    [first, last] = chart.series[0].idxs,
    lone = [];
  for (let row = first; row <= last; row++) {
    if (values[row] != null && values[row - 1] === null && values[row + 1] === null) lone.push(row);
  }
  return lone.length ? lone : null;
}

// Directions get dots alone: a line would cross the circle.
function lineStyle(colour, circular, points) {
  if (circular) return { stroke: colour, paths: () => null, points: { show: true, size: 2.5, width: 0, fill: colour } };
  return { stroke: colour, width: 1.2, points: { size: 4, space: 8, fill: colour, filter: loneValues, ...points } };
}

// Each line as uPlot wants it: its style, and its values with null where it has none.
function linesOf({ flag, value, lower = value, upper = value, original, circular }) {
  const estimated = (row) => isEstimated(flag[row]);
  const joined = (row) => estimated(row) || (!circular && (estimated(row - 1) || estimated(row + 1)));
  const bandEdge = (edge) =>
    where(
      edge.map((end, row) => (estimated(row) ? end : value[row])),
      (row) => !circular && joined(row),
    );
  const ofKind = (kind) => where(value, (row) => record.kinds[flag[row]] === kind);
  const unseen = { stroke: "transparent", points: { show: false } };
  const dots = (colour, size) => ({
    stroke: colour,
    paths: () => null,
    points: { show: true, size, width: 0, fill: colour },
  });
  return [
    [unseen, bandEdge(upper)],
    [unseen, bandEdge(lower)],
    [{ ...dots(colours.rejected, 3.5), auto: false }, where(original ?? value, () => original)],
    [lineStyle(colours.estimated, circular, { size: 5, fill: "white" }), where(value, joined)],
    [lineStyle(colours.observed, circular), ofKind("observed")],
    [dots(colours.manual, 6), ofKind("manual")],
    [{ ...unseen, class: "reading", paths: () => null }, where(value, () => true)],
  ];
}

function paintBackground(chart, fill, series, marked) {
  const { top, height } = chart.bbox,
    y = (value) => chart.valToPos(value, "y", true);
  for (const { from, to, colour = colours.finding } of [...series.findings, ...marked]) {
    const [left, right] = [from - series.step / 2, to + series.step / 2].map((time) => chart.valToPos(time, "x", true));
    fill(colour, left, top, Math.max(right - left, 2), height);
  }
  for (const column of pixelColumns(chart, series)) {
    const { left, width, first, stop } = column;
    if (countKinds(series, column).missing === stop - first) fill(colours.missing, left, top, width, height);
    // A direction's band runs clockwise from lower to upper, so it is cut in two where it passes north.
    for (let row = first; series.circular && row < stop; row++) {
      if (!isEstimated(series.flag[row])) continue;
      const lower = series.lower[row],
        upper = series.upper[row];
      for (const [low, high] of lower <= upper
        ? [[lower, upper]]
        : [
            [lower, 360],
            [0, upper],
          ]) {
        fill(colours.band, left, y(high), width, y(low) - y(high));
      }
    }
  }
}

// Estimates are marked along the axis too, so that even one shows, and colour is not their only sign.
function paintMarks(chart, fill, series) {
  const { ctx, bbox } = chart,
    strip = STRIP * uPlot.pxRatio;
  Object.assign(ctx, { font: `bold ${16 * uPlot.pxRatio}px sans-serif`, textAlign: "center", textBaseline: "middle" });
  for (const column of pixelColumns(chart, series)) {
    const counts = countKinds(series, column);
    const kind = ["climatology", "estimated", "missing"].find((name) => counts[name]);
    if (kind) fill(colours[kind], column.left, bbox.top + bbox.height - strip, column.width, strip);
    ctx.fillStyle = "black";
    for (let row = column.first; row < column.stop; row++) {
      if (series.flag[row] !== flags.observed_outlier) continue;
      ctx.fillText("×", chart.valToPos(series.time[row], "x", true), chart.valToPos(series.value[row], "y", true));
    }
  }
}

function readingOf(series, row) {
  const { time, flag, value, lower, upper, original, units } = series;
  const amount = (number) => `${+number.toPrecision(7)} ${units}`.trim();
  const parts = [];
  if (isEstimated(flag[row])) {
    // An estimate is written to about a hundredth of its band.
    const digits = Math.min(Math.max(2 - Math.floor(Math.log10(Math.abs(upper[row] - lower[row]) || 1)), 0), 9);
    const [estimate, low, high] = [value, lower, upper].map((values) => values[row].toFixed(digits));
    parts.push(`estimated ${estimate} ${units}`.trim(), `${record.band} ${low} to ${high}`);
    if (flag[row] === flags.climatology) parts.push("hardly better than the usual cycle");
  } else if (flag[row] === flags.missing) {
    parts.push("left empty");
  } else if (record.others.includes(series)) {
    parts.push(amount(value[row])); // perhaps a model's, and no observation
  } else {
    parts.push(`${flag[row] === flags.manual ? "set by hand" : "observed"} ${amount(value[row])}`);
  }
  if (original && !Number.isNaN(original[row])) parts.push(`rejected reading ${amount(original[row])}`);
  const finding = series.findings.find(({ from, to }) => from <= time[row] && time[row] <= to);
  return [...parts, ...(finding ? [`finding: ${finding.kind}`] : [])].join(", ");
}

// What is known to lie in the same units shares the axis. Anything else gets its own, on the right.
function besideOptions(series, other) {
  const scale = other.units && other.units === series.units ? "y" : "beside";
  const style = { ...lineStyle(colours.beside, other.circular), scale };
  const observed = where(other.value, (row) => record.kinds[other.flag[row]] === "observed");
  const axis = { ...VALUE_AXIS, scale, side: 1, size: 58, stroke: colours.beside, grid: { show: false } };
  return { style, data: [Array.from(other.time), observed], axes: scale === "y" ? [] : [axis] };
}

function drawSeries(figure, view, series, other, marked) {
  const lines = linesOf(series),
    beside = other && besideOptions(series, other);
  const own = [Array.from(series.time), ...lines.map(([, values]) => values)];
  const read = (time) => {
    const readings =
      time === null
        ? []
        : [series, ...(other ? [other] : [])].map((each) => {
            const row = nearestRow(each, time);
            const when =
              each === series ? inZone(timeText(each.time[row])) : `${each.label}, ${timeText(each.time[row])}`;
            return `${when}: ${readingOf(each, row)}`;
          });
    figure.querySelector("output").textContent = readings.join(" · ");
  };
  const options = {
    height: 170,
    read,
    padding: [6, beside?.axes.length ? 6 : 30, 0, 0],
    series: [{}, ...lines.map(([style]) => style), ...(beside ? [beside.style] : [])],
    bands: [{ series: [1, 2], fill: colours.band }],
    scales: { y: { range: series.circular ? [-20, 365] : (_, low, high) => paddedRange(low, high) } },
    axes: [
      { ...VALUE_AXIS, ...(series.circular && { splits: () => [0, 90, 180, 270, 360] }) },
      ...(beside?.axes ?? []),
    ],
    cursor: { points: { size: 11, width: 2, stroke: "black", fill: "transparent" } },
    hooks: {
      drawAxes: [painting((chart, fill) => paintBackground(chart, fill, series, marked))],
      draw: [painting((chart, fill) => paintMarks(chart, fill, series))],
    },
  };
  const data = beside ? uPlot.join([own, beside.data]) : own;
  return drawTimeChart(figure.querySelector(".chart"), view, options, data, { height: 96 });
}

function paddedRange(low, high) {
  if (low == null) return [0, 1];
  const room = 0.08 * (high - low) || 1;
  return [low - room, high + room];
}

// Adds a series' figure to `parent`, and returns the function that removes it. `marked` are spans to shade.
function addSeriesFigure(parent, view, series, marked = []) {
  const figure = parent.appendChild(fromTemplate("series-figure"));
  const choice = figure.querySelector("select");
  figure.style.order = record.series.indexOf(series);
  figure.querySelector("b").textContent = figure.querySelector(".chart").ariaLabel = series.title;
  figure.querySelector("span").textContent = series.description;
  const others = [
    ...new Set([...series.helpers.map((index) => everySeries[index]), ...record.others, ...record.series]),
  ].filter((other) => other !== series);
  choice.append(...others.map((other) => new Option(other.title)));
  choice.parentElement.hidden = !others.length;
  let chart = drawSeries(figure, view, series, undefined, marked);
  choice.onchange = () => {
    chart.destroy();
    choice.parentElement.classList.toggle("chosen", choice.selectedIndex > 0);
    chart = drawSeries(figure, view, series, others[choice.selectedIndex - 1], marked);
  };
  return () => {
    chart.destroy();
    figure.remove();
  };
}

function offerSeries(view) {
  const boxes = [...document.querySelectorAll("#choices input")];
  boxes.forEach((box, index) => {
    let remove;
    box.onchange = () => {
      remove?.();
      remove = box.checked ? addSeriesFigure(document.getElementById("charts"), view, record.series[index]) : undefined;
    };
    box.onchange();
  });
  document.getElementById("find-series")?.addEventListener("input", ({ target }) => {
    for (const { parentElement: label } of boxes)
      label.hidden = !label.textContent.toLowerCase().includes(target.value.toLowerCase());
  });
}
