// One figure with its name, its unit and a few lines about it.

import { html } from "lib/dom.js";

export const tile = ({ id, title, value, unit, isWords }, ...lines) =>
  html(
    "li",
    { id, class: "tile" },
    html("h3", {}, title),
    html(
      "p",
      {},
      html("span", { class: isWords ? "value words" : "value" }, value),
      " ",
      unit && html("span", { class: "unit" }, unit),
    ),
    lines.map((line) => (line && typeof line === "string" ? html("p", {}, line) : line)),
  );

export const tiles = (...items) => html("ul", { class: "tiles" }, items);
