// A table of rows, whose first shown cell names the row.

import { html } from "lib/dom.js";

const shown = (columns, build) =>
  columns.map((column, at) => !column.isSavedOnly && build(column, at));
const classOf = (column) =>
  [column.isText && "text", column.class].filter(Boolean).join(" ") || null;

export function tableRow(columns, row) {
  const first = columns.findIndex((column) => !column.isSavedOnly);
  const cell = (column, at) =>
    html(
      at === first ? "th" : "td",
      { scope: at === first ? "row" : null, class: classOf(column) },
      column.cell?.(row) ?? column.show(row[at]),
    );
  return html("tr", {}, shown(columns, cell));
}

export function tableHead(columns, heading = (column) => column.label) {
  const cell = (column, at) =>
    html("th", { scope: "col", class: classOf(column) }, heading(column, at));
  return html("thead", {}, html("tr", {}, shown(columns, cell)));
}

export const table = ({ columns, rows }) =>
  html(
    "table",
    {},
    tableHead(columns),
    html("tbody", {}, rows.map((row) => tableRow(columns, row))),
  );

export const scrolling = (label, content) =>
  html("div", { class: "scrolls", tabindex: 0, role: "group", "aria-label": label }, content);
