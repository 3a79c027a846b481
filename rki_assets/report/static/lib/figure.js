// The frame of every chart and table: title, unit, source, publication day, and its values to take.

import { choices, choose } from "lib/address.js";
import { saveCsv } from "lib/csv.js";
import { fill, html, note } from "lib/dom.js";
import { day } from "lib/formats.js";
import { credit } from "lib/sources.js";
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
  function onclick({ currentTarget: button }) {
    const opens = !place.hasChildNodes();
    button.setAttribute("aria-expanded", opens);
    fill(place, opens && scrolling(title, table({ ...values, rows: values.rows.toReversed() })));
  }
  const attributes = { class: "link", "aria-expanded": false, "aria-controls": place.id, onclick };
  return [html("button", attributes, t("Table")), place];
}

// `content` has the `columns` and `rows` to save, and a `node` unless they are shown as they are.
export function figure({ id, title, unit, source, controls, remark, content }) {
  const { node, columns, rows, keys, isChart } = content;
  const [opener, values] = isChart ? valuesOnRequest(id, title, content) : [];
  const save = () => saveCsv({ title, unit, source, columns, rows });
  const origin = t("Source: {source}. Published on {day}.", {
    source: credit(source).replace("Robert Koch-Institut", "RKI"),
    day: day(source.published),
  });
  if (isChart) node.setAttribute("aria-label", title);
  const names = html("div", {}, html("h3", { id: `${id}-title` }, title), unit && note(unit));
  const footer = html(
    "div",
    { class: "origin" },
    html("p", {}, origin),
    opener,
    html("button", { class: "link", onclick: save }, t("Save CSV")),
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
