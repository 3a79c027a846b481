// The ways to draw a series. Its `points` map days to a value, or for a band to [low, high].

import { svg } from "lib/dom.js";
import { isKnown } from "lib/formats.js";

// A missing value breaks the line.
function runs(points) {
  const found = [[]];
  for (const point of points) {
    if (isKnown(point[1])) found.at(-1).push(point);
    else found.push([]);
  }
  return found.filter((run) => run.length);
}

const known = (points) => runs(points).flat();

// The last step makes a lone point visible. Firefox misprints a step of no length.
export const linePath = (points, x, y) =>
  runs(points).map((run) => `M${run.map(([day, value]) => [x(day), y(value)]).join(" ")}h.1`).join(
    "",
  );

const line = (points, x, y) => svg("path", { d: linePath(points, x, y) });

const circles = (points, x, y, r) =>
  known(points).map(([day, value]) => svg("circle", { cx: x(day), cy: y(value), r }));
const dots = (points, x, y) => circles(points, x, y, points.size > 120 ? 1.3 : 2.5);
const rings = (points, x, y) => circles(points, x, y, 3.5);

function band(points, x, y) {
  const edge = (run, side) => run.map(([day, range]) => [x(day), y(range[side])]).join(" ");
  const d = runs(points).map((run) => `M${edge(run, 0)} ${edge(run.toReversed(), 1)}z`).join("");
  return svg("path", { d });
}

const bars = (points, x, y) =>
  known(points).map(([day, value]) =>
    svg("rect", {
      x: x(day - 0.4),
      width: x(day + 0.4) - x(day - 0.4),
      y: y(value),
      height: y(0) - y(value),
    })
  );

// An earlier version mostly lies under the newest, but for its end.
const ending = (points, x, y) => [line(points, x, y), rings(known(points).slice(-1), x, y)];

// Shades the weeks of its points, over the chart's whole height.
const stretch = (points, x, _, { left, right, top, bottom }) =>
  runs(points).map((run) => {
    const [from, to] = [
      Math.max(left, x(run[0][0] - 3.5)),
      Math.min(right, x(run.at(-1)[0] + 3.5)),
    ];
    return svg("rect", { x: from, width: to - from, y: top, height: bottom - top });
  });

export const MARKS = { line, ending, thin: line, dashed: line, dots, rings, band, bars, stretch };
