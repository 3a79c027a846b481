// Hands a file to the reader, under a name that says what it holds. A title that does not name
// its indicator comes with that as its `subject`.

import { isoDate } from "lib/calendar.js";
import { data } from "lib/data.js";
import { html } from "lib/dom.js";
import { isKnown } from "lib/formats.js";
import { t } from "lib/translate.js";

export function download({ subject, title, source }, suffix, file) {
  const words = [
    data.is_simulated && t("Simulated data"),
    subject,
    title,
    isKnown(source.published) && isoDate(source.published),
  ];
  const name = words.filter(Boolean).join(" ").toLowerCase().match(/[\p{L}\p{N}]+/gu).join("-");
  html("a", { href: URL.createObjectURL(file), download: `${name}.${suffix}` }).click();
}
