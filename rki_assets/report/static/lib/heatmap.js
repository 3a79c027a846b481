// Groups by week, shaded by value. Weeks are given by their Sundays.

import { scale, timeAxis } from "lib/axes.js";
import { classes, growingSteps, INK } from "lib/colours.js";
import * as column from "lib/columns.js";
import { svg } from "lib/dom.js";
import { number, week } from "lib/formats.js";
import { plot } from "lib/plot.js";
import { t } from "lib/translate.js";

const ROW = 30;

export function heatMap({ sundays, groups, unfinished }) {
  const { colourOf, keys } = classes(groups.flatMap(({ values }) => values), growingSteps);
  const remark = (sunday) => (sunday === unfinished ? t("Week not over") : "");
  const bottom = groups.length * ROW;

  function draw(width) {
    const edge = scale(sundays[0] - 7, sundays.at(-1), 46, width - 14);
    const cell = (sunday, y, height, more) =>
      svg("rect", {
        x: edge(sunday - 7),
        width: edge(sunday) - edge(sunday - 7),
        y,
        height,
        ...more,
      });
    const rows = groups.toReversed().map(({ label, values }, row) => [
      svg("text", { x: 40, y: row * ROW + 19, "text-anchor": "end" }, label),
      values.map((value, at) =>
        cell(sundays[at], row * ROW, ROW - 1, { class: "cell", fill: colourOf(value) })
      ),
    ]);
    const outline = unfinished && cell(unfinished, 0.5, bottom - 1.5, { class: "unfinished" });
    const marks = [rows, outline, timeAxis(sundays[0] - 7, sundays.at(-1), edge, bottom)];
    return { marks, height: bottom + 24, x: (sunday) => edge(sunday - 3.5) };
  }

  function read(at) {
    const lines = groups.toReversed().map(({ label, values }) => ({
      label,
      value: number(values[at], 1),
    }));
    return [week(sundays[at]), [...lines, { label: remark(sundays[at]) }]];
  }

  return {
    isChart: true,
    keys: unfinished
      ? [...keys, { label: remark(unfinished), kind: "unfinished", colour: INK }]
      : keys,
    node: plot({ days: sundays, draw, read }),
    columns: [
      column.day(t("Week to")),
      ...groups.map(({ label }) => column.number(label, 1)),
      column.text(t("Remark")),
    ],
    rows: sundays.map((
      sunday,
      at,
    ) => [sunday, ...groups.map(({ values }) => values[at]), remark(sunday)]),
  };
}
