// Why something was refused, is odd or has no estimate. Words that are not ours stay English.

import { choices } from "lib/address.js";
import { data } from "lib/data.js";
import { html } from "lib/dom.js";

export function reasonText(key) {
  const { en, [choices.lang]: translated } = data.reasons[key];
  const piece = ([text, isOurs]) =>
    html("span", { lang: translated && isOurs ? null : "en" }, text);
  return html("span", { class: "reason" }, (translated ?? en).map(piece));
}
