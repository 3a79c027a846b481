// Scales with round labels.

import { dayOf, toDate } from "lib/calendar.js";
import { svg } from "lib/dom.js";
import { dayAndMonth, dayPart } from "lib/formats.js";

export const scale = (from, to, start, end) => (value) =>
  Math.round(10 * (start + ((value - from) / (to - from || 1)) * (end - start))) / 10;

export const count = (length) => Array.from({ length }, (_, at) => at);

// The smallest round step that reaches `top` in at most so many steps.
export function roundStep(top, most) {
  const least = (top || most) / most;
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 2.5, 5, 10].map((factor) => factor * power).find((step) => step >= least);
}

function timeTicks(first, last, most) {
  if (last - first < 85) {
    const step = 7 * Math.ceil((last - first + 1) / 7 / most);
    const days = count(Math.floor((last - first) / step) + 1).map((at) =>
      Math.floor(last) - at * step
    );
    return days.map((day) => [day, dayAndMonth(day)]);
  }
  const step = [1, 2, 3, 6, 12, 24].find((months) => (last - first) / 30.5 / months <= most) ?? 60;
  const year = toDate(first).getUTCFullYear();
  return count(Math.ceil((last - first + 366) / 28 / step))
    .map((
      at,
    ) => [dayOf(year, at * step, 1), (at * step) % 12 ? { month: "short" } : { year: "numeric" }])
    .filter(([day]) => first <= day && day <= last)
    .map(([day, parts]) => [day, dayPart(day, parts)]);
}

export function timeAxis(first, last, x, y) {
  const ticks = timeTicks(first, last, (x(last) - x(first)) / (last - first < 85 ? 64 : 42));
  return ticks.map(([day, label]) => [
    svg("line", { class: "axis", x1: x(day), x2: x(day), y1: y, y2: y + 5 }),
    svg("text", { x: x(day), y: y + 19, "text-anchor": "middle" }, label),
  ]);
}
