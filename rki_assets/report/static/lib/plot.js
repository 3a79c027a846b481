// An SVG over time that is drawn for its width, on screen and on paper, and can be read by day.

import { html, svg } from "lib/dom.js";
import { readout } from "lib/readout.js";

// Of A4 within its margins. The layout for paper cannot be measured in time.
const PRINTED_WIDTH = { whole: 950, half: 460 };
const STEPS = { ArrowLeft: -1, ArrowRight: 1, PageUp: -10, PageDown: 10, Home: -1e6, End: 1e6 };
const drawers = new WeakMap();
// On paper, a chart whose table is open has the whole width, and so has the one beside it.
const HALF_ON_PAPER = ".columns:not(:has(.values > *)) > :not(:only-child)";
const onScreen = (host) => Math.max(200, host.clientWidth);
const onPaper = (host) => PRINTED_WIDTH[host.closest(HALF_ON_PAPER) ? "half" : "whole"];
let widthOf = onScreen;

export function drawPlots() {
  for (const host of globalThis.document.querySelectorAll(".plot")) drawers.get(host)();
}

function drawFor(medium) {
  widthOf = medium;
  drawPlots();
}

export function whileDrawnAt(width, action) {
  drawFor(() => width);
  const result = action();
  drawFor(onScreen);
  return result;
}

addEventListener("resize", drawPlots);
addEventListener("beforeprint", () => drawFor(onPaper));
addEventListener("afterprint", () => drawFor(onScreen));

// `draw(width)` gives the `marks`, their `height`, and `x(day)`. `read(at)` gives the readout,
// which begins at the day `start` or else the last.
export function plot({ days, start, draw, read }) {
  const picture = svg("svg", { "aria-hidden": true });
  const cursor = svg("line", { class: "cursor" });
  const host = html("div", { class: "plot", tabindex: 0, role: "group" }, picture);
  const { show } = readout(host);
  let [drawn, at] = [{}, days.includes(start) ? days.indexOf(start) : days.length - 1];

  drawers.set(host, () => {
    const width = widthOf(host);
    if (width === drawn.width) return;
    drawn = { width, ...draw(width) };
    picture.setAttribute("viewBox", `0 0 ${width} ${drawn.height}`);
    picture.replaceChildren(svg("g", {}, drawn.marks), cursor);
  });

  function moveTo(index) {
    at = Math.max(0, Math.min(days.length - 1, index));
    const x = drawn.x(days[at]);
    for (const [name, value] of Object.entries({ x1: x, x2: x, y2: drawn.height - 24 })) {
      cursor.setAttribute(name, value);
    }
    show(...read(at), x);
  }

  function follow(event) {
    const x = event.clientX - host.getBoundingClientRect().left;
    const distances = days.map((day) => Math.abs(drawn.x(day) - x));
    moveTo(distances.indexOf(Math.min(...distances)));
  }

  host.addEventListener("pointermove", follow);
  host.addEventListener("click", follow);
  host.addEventListener("focus", () => moveTo(at));
  host.addEventListener("keydown", (event) => {
    if (!(event.key in STEPS)) return;
    event.preventDefault();
    moveTo(at + STEPS[event.key]);
  });
  return host;
}
