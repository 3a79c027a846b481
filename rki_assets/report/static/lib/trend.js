// Rising or falling, in words and with a percentage.

import { html } from "lib/dom.js";
import { change, isKnown } from "lib/formats.js";
import { t } from "lib/translate.js";

export function trend(direction, share) {
  const words = {
    rising: ["↗", t("Rising")],
    falling: ["↘", t("Falling")],
    steady: ["→", t("Steady")],
  };
  if (!words[direction]) return html("p", { class: "trend unknown" }, t("No trend can be given"));
  const [arrow, word] = words[direction];
  return html(
    "p",
    { class: `trend ${direction}` },
    html("b", {}, html("span", { "aria-hidden": true }, arrow, " "), word),
    isKnown(share) && [" ", html("span", {}, t("{change} in a week", { change: change(share) }))],
  );
}
