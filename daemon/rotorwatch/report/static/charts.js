"use strict";
// Draws the plots that charts.py describes. Names reach the page only through textContent.

const GROUP_COLOURS = [
  "#2a6fb0", "#d9730d", "#2e8b57", "#c23b3b", "#8a5cc2",
  "#8c6239", "#d465ad", "#6b7785", "#9a9a16", "#17a2b8",
];
const AXIS_FONT = "11px system-ui, sans-serif";

// Zoomed ranges by title, so that a live page keeps them when it is renewed.
const zooms = new Map();

const colour = (name) => {
  const styles = getComputedStyle(document.documentElement);
  return styles.getPropertyValue(`--${name}`) || styles.getPropertyValue("--muted");
};
const figures = (value) => (value == null ? "" : String(Number(value.toPrecision(4))));
// A live page uses the viewer's zone. A report reads the same wherever it is opened.
const live = document.querySelector("#live");
const timeZone = live ? Intl.DateTimeFormat().resolvedOptions().timeZone : "UTC";
const localTime = (date) => date.toLocaleString("sv-SE", { timeZone }); // Sweden writes ISO 8601

function axis(label, extra) {
  const rule = { stroke: colour("rule"), width: 1 };
  return {
    label, labelSize: 16, labelFont: AXIS_FONT, font: AXIS_FONT,
    stroke: colour("muted"), grid: rule, ticks: { ...rule, size: 4 }, ...extra,
  };
}

function timeTicks(plot, ticks, _axis, _space, step) {
  const [from, to] = step >= 86400 ? [0, 10] : step >= 60 ? [5, 16] : [11, 19];
  return ticks.map((tick) => localTime(new Date(tick * 1000)).slice(from, to));
}

function lineSeries(line) {
  const stroke = colour(line.style);
  const isLimit = line.style === "limit";
  const points = { show: !isLimit && line.x.length <= 40, size: 5, fill: stroke };
  return { stroke, points, width: line.style === "baseline" ? 2.5 : 1.25, dash: isLimit ? [6, 4] : undefined, spanGaps: true };
}

function drawMarks(plot, marks) {
  const { ctx, bbox } = plot;
  ctx.save();
  ctx.lineWidth = devicePixelRatio;
  ctx.setLineDash([4 * devicePixelRatio, 3 * devicePixelRatio]);
  for (const mark of marks) {
    ctx.strokeStyle = colour(mark.tone);
    ctx.beginPath();
    for (const at of mark.at) {
      const x = Math.round(plot.valToPos(at, "x", true));
      if (x < bbox.left - 1 || x > bbox.left + bbox.width + 1) continue;
      ctx.moveTo(x, bbox.top);
      ctx.lineTo(x, bbox.top + bbox.height);
    }
    ctx.stroke();
  }
  ctx.restore();
}

function lineChart(chart, readout) {
  const timed = chart.xLabel === null;
  const describeCursor = (plot) => {
    const index = plot.cursor.idx;
    if (index == null) return "";
    const x = plot.data[0][index];
    const values = chart.lines.flatMap((line, n) => {
      const y = plot.data[n + 1][index];
      return y == null ? [] : [`${line.name} ${figures(y)}`];
    });
    const place = timed ? localTime(new Date(x * 1000)) : `${figures(x)} ${chart.xLabel}`;
    return [place, ...values].join(" · ");
  };
  const range = (plot, min, max) =>
    chart.fromZero ? [0, Math.max(max * 1.08, chart.leastTop) || 1] : uPlot.rangeNum(min, max, 0.08, true);
  return {
    data: uPlot.join(chart.lines.map((line) => [line.x, line.y])),
    keys: [
      ...chart.lines.map((line) => [line.name, colour(line.style), line.style]).reverse(),
      ...chart.marks.map((mark) => [mark.name, colour(mark.tone), "mark"]),
    ],
    options: {
      series: [{}, ...chart.lines.map(lineSeries)],
      tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), timeZone),
      scales: { x: { time: timed }, y: { range } },
      axes: [
        axis(chart.xLabel, { size: 24, ...(timed && { values: timeTicks, space: 90 }) }),
        axis(chart.yLabel, { size: 48, values: (plot, ticks) => ticks.map(figures) }),
      ],
      cursor: { y: false, points: { show: false } },
      hooks: {
        drawAxes: [(plot) => drawMarks(plot, chart.marks)],
        setCursor: [(plot) => { readout.textContent = describeCursor(plot); }],
      },
    },
  };
}

function scatterChart(chart) {
  const colours = chart.groups.map((_, n) => GROUP_COLOURS[n % GROUP_COLOURS.length]);
  const layers = [false, true].flatMap((hollow) => colours.map((_, group) => ({ group, hollow })));
  const heights = (layer) => chart.points.map(([, y, group, hollow]) =>
    (group === layer.group && hollow === layer.hollow ? y : null));
  const series = ({ group, hollow }) => ({
    stroke: colours[group],
    paths: () => null,
    points: hollow
      ? { show: true, size: 7, width: 1, fill: "transparent" }
      : { show: true, size: 5, width: 0, fill: `${colours[group]}99` },
  });
  const range = (plot, min, max) => uPlot.rangeNum(min, max, 0.05, true);
  const bare = axis(null, { size: 4, values: () => [] });
  return {
    data: [chart.points.map(([x]) => x), ...layers.map(heights)],
    keys: chart.groups.map((name, n) => [name, colours[n], "dot"]),
    options: {
      height: 280,
      series: [{}, ...layers.map(series)],
      scales: { x: { time: false, range }, y: { range } },
      axes: [bare, bare],
      cursor: { show: false },
    },
  };
}

function legend(keys) {
  const list = Object.assign(document.createElement("ul"), { className: "legend" });
  for (const [name, tint, shape] of keys) {
    const item = Object.assign(document.createElement("li"), { textContent: name, className: shape });
    item.style.setProperty("--tint", tint);
    list.append(item);
  }
  return list;
}

function draw(element) {
  const chart = JSON.parse(element.dataset.chart);
  const readout = document.createElement("output");
  const { data, keys, options } = (chart.kind === "scatter" ? scatterChart : lineChart)(chart, readout);
  const size = { width: element.clientWidth, height: 220 };
  const plot = new uPlot({ ...size, legend: { show: false }, ...options }, data, element);
  element.append(keys.length > 1 ? legend(keys) : "", readout);

  const title = element.ariaLabel;
  if (zooms.has(title)) plot.setScale("x", zooms.get(title));
  (plot.hooks.setScale ??= []).push(() => {
    const { min, max } = plot.scales.x;
    const zoomed = min > data[0][0] || max < data[0].at(-1);
    if (zoomed) zooms.set(title, { min, max });
    else zooms.delete(title);
  });
  return plot;
}

// A folded plot is drawn only once it is shown.
const plots = new Map();
const fitting = new ResizeObserver((entries) =>
  requestAnimationFrame(() => entries.forEach(({ target }) => fit(target))));

function fit(element) {
  const plot = plots.get(element);
  if (element.closest("details:not([open])") || !element.clientWidth) return;
  if (!plot) plots.set(element, draw(element));
  else if (plot.width !== element.clientWidth) plot.setSize({ width: element.clientWidth, height: plot.height });
}

function drawCharts() {
  for (const [element, plot] of plots) {
    if (element.isConnected) continue;
    plot.destroy();
    plots.delete(element);
  }
  fitting.disconnect();
  for (const element of document.querySelectorAll(".chart")) {
    fit(element);
    fitting.observe(element);
  }
}
