// A chart of series over days, with the same values as a table.

import { count, roundStep, scale, timeAxis } from "lib/axes.js";
import * as column from "lib/columns.js";
import { svg } from "lib/dom.js";
import { isKnown, number, short } from "lib/formats.js";
import { MARKS } from "lib/marks.js";
import { plot } from "lib/plot.js";
import { t } from "lib/translate.js";

// Each zone reaches up to the next. The values set the scale, so the highest zones may be off it.
function zoneMarks(zones, y, { left, right, top }) {
  return zones.map(({ name, above, colour }, at) => {
    const upper = Math.max(top, zones[at + 1] ? y(zones[at + 1].above) : top);
    const height = y(above) - upper;
    return height > 0 && [
      svg("rect", { class: "zone", x: left, width: right - left, y: upper, height, fill: colour }),
      height > 15 && svg("text", { x: right - 4, y: upper + 12, "text-anchor": "end" }, name),
    ];
  });
}

function drawing(series, zones, days, width, isTall) {
  const height = isTall && width > 380 ? 330 : 260;
  const values = series.flatMap(({ points }) => [...points.values()].flat());
  const [bottom, top] = [Math.min(0, ...values), 1.03 * Math.max(0, ...values) || 1];
  const step = roundStep(top - bottom, 6);
  const lowest = Math.ceil(bottom / step);
  const ticks = count(Math.floor(top / step) - lowest + 1).map((at) => (lowest + at) * step);
  const left = 8 + 7 * Math.max(...ticks.map((tick) => short(tick).length));
  const x = scale(days[0], days.at(-1), left + 10, width - 24);
  const y = scale(bottom, top, height - 24, 10);
  const box = { left, right: width, top: y(top), bottom: y(bottom) };
  const grid = ticks.map((tick) => [
    svg("line", { class: tick ? "grid" : "axis", x1: left, x2: width, y1: y(tick), y2: y(tick) }),
    svg("text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, short(tick)),
  ]);
  // The first series matters most, and only markers lie on top of it.
  const inLayers = series.toReversed().sort((a, b) => !!a.isMarker - !!b.isMarker);
  const marks = inLayers.map(({ kind, colour, points, drawn = points }) =>
    svg("g", { class: kind, style: `color: ${colour}` }, MARKS[kind](drawn, x, y, box))
  );
  const axis = timeAxis(days[0], days.at(-1), x, box.bottom);
  return { x, height, marks: [zoneMarks(zones, y, box), grid, axis, marks] };
}

// A series has a `label`, `kind`, `colour` and `points`, of which only some may be `drawn`. One that
// `isMarker` repeats another's values to say something of them, which the table gives as a remark.
// `zones` shade the values `above` a limit, and a saved file has the limits.
export function timeChart({ series: all, zones = [], heading, dayLabel, decimals, isTall, start }) {
  const series = all.filter(({ points }) => [...points.values()].some(isKnown));
  const days = [...new Set(all.flatMap(({ points }) => [...points.keys()]))].sort((a, b) => a - b);
  const [markers, measured] = [true, false].map((is) =>
    series.filter((one) => !!one.isMarker === is)
  );
  const remark = (day) =>
    markers.filter(({ points }) => isKnown(points.get(day))).map(({ label }) => label).join(", ");

  function read(at) {
    const lines = measured.filter(({ points }) => isKnown(points.get(days[at]))).map((one) => ({
      ...one,
      value: [one.points.get(days[at])].flat().map((value) => number(value, decimals)).join("–"),
    }));
    return [heading(days[at]), [...lines, { label: remark(days[at]) }]];
  }

  const labels = measured.flatMap(({ kind, label }) =>
    kind === "band" ? [t("{label}, from", { label }), t("{label}, to", { label })] : [label]
  );
  const valuesOn = (day) =>
    measured.flatMap(({ kind, points }) =>
      points.get(day) ?? (kind === "band" ? [null, null] : null)
    );
  const limits = zones.map(({ above }) => above);
  const remarks = markers.length ? [remark] : [];
  return {
    isChart: true,
    keys: [
      ...series,
      ...zones.map(({ name, above, colour }) => ({
        label: t("{level} above {value}", { level: name, value: number(above, decimals) }),
        colour,
      })),
    ],
    node: plot({
      days,
      start,
      read,
      draw: (width) => drawing(series, zones, days, width, isTall),
    }),
    columns: [
      column.day(dayLabel),
      ...labels.map((label) => column.number(label, decimals)),
      ...remarks.map(() => column.text(t("Remark"))),
      ...zones.map(({ name }) =>
        column.savedOnly(column.number(t("{level} above", { level: name })))
      ),
    ],
    rows: days.filter((day) => valuesOn(day).some(isKnown))
      .map((day) => [day, ...valuesOn(day), ...remarks.map((of) => of(day)), ...limits]),
  };
}

export const pointsOf = (days, values, from = -Infinity) =>
  new Map(days.map((day, at) => [day, values[at] ?? null]).filter(([day]) => day >= from));
