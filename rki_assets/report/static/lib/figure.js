// The frame of every chart and table: title, unit, source, publication day, and its values to take.

import { choices, choose, isOpen, rememberOpen } from "lib/address.js";
import { saveCsv } from "lib/csv.js";
import { fill, html, note } from "lib/dom.js";
import { savePng, saveSvg } from "lib/picture.js";
import { origin } from "lib/sources.js";
import { scrolling, table } from "lib/table.js";
import { t } from "lib/translate.js";

const legend = (entries) =>
  html(
    "ul",
    { class: "legend" },
    entries.map(({ label, kind = "area", colour }) =>
      html("li", {}, html("i", { class: kind, style: `color: ${colour}` }), label)
    ),
  );

// A long table is built only when someone asks for it.
function valuesOnRequest(id, title, values) {
  const place = html("div", { class: "values", id: `${id}-values` });
  const button = html("button", { class: "link", "aria-controls": place.id, onclick }, t("Table"));
  function show() {
    button.setAttribute("aria-expanded", isOpen(id));
    fill(
      place,
      isOpen(id) && scrolling(title, table({ ...values, rows: values.rows.toReversed() })),
    );
  }
  function onclick() {
    rememberOpen(id, !place.hasChildNodes());
    show();
  }
  show();
  return [button, place];
}

export function saveButtons(about) {
  const savers = { CSV: saveCsv, ...(about.content.keys && { PNG: savePng, SVG: saveSvg }) };
  const button = ([format, save]) =>
    html("button", {
      class: "link",
      "aria-label": t("Save {format}", { format }),
      onclick: () => save(about),
    }, format);
  return html("span", { class: "saves" }, t("Save:"), Object.entries(savers).map(button));
}

// `content` has the `columns` and `rows` to save, and a `node` unless they are shown as they are.
// A chart or map has the `keys` of its legend.
export function figure(about) {
  const { id, title, unit, source, controls, remark, content } = about;
  const { node, keys, isChart } = content;
  const [opener, values] = isChart ? valuesOnRequest(id, title, content) : [];
  if (isChart) node.setAttribute("aria-label", title);
  const names = html("div", {}, html("h3", { id: `${id}-title` }, title), unit && note(unit));
  const footer = html(
    "div",
    { class: "origin" },
    html("p", {}, origin(source)),
    opener,
    saveButtons(about),
  );
  // Always three parts, which line up with those of a figure beside it.
  return html(
    "figure",
    { id, "aria-labelledby": `${id}-title` },
    html("div", {}, html("div", { class: "heading" }, names, controls), keys && legend(keys)),
    node ?? scrolling(title, table(content)),
    html("div", {}, remark && note(remark), footer, values),
  );
}

// Returns the chosen number of days, and the buttons that choose it.
export function timeRange(key, initial) {
  const ranges = [
    ["3m", 92, t("3 months")],
    ["1y", 366, t("1 year")],
    ["all", Infinity, t("All")],
  ];
  const find = (name) => ranges.find((range) => range[0] === name);
  const [chosen, days] = find(choices[key]) ?? find(initial);
  const button = ([name, , label]) =>
    html("button", {
      id: `${key}-${name}`,
      "aria-pressed": name === chosen,
      onclick: () => choose({ [key]: name }),
    }, label);
  return [
    days,
    html("div", { class: "switch", role: "group", "aria-label": t("Period") }, ranges.map(button)),
  ];
}
