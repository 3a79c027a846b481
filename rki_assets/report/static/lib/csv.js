// Saves a table as CSV that the chosen language's Excel opens by double click.

import { choices } from "lib/address.js";
import { isoDate } from "lib/calendar.js";
import { download } from "lib/download.js";
import { isKnown } from "lib/formats.js";
import { caveats, credit } from "lib/sources.js";
import { t } from "lib/translate.js";

function cell(value, decimalMark) {
  if (!isKnown(value)) return "";
  if (typeof value === "number") return String(value).replace(".", decimalMark);
  // A spreadsheet would run text that starts like a formula.
  return `"${value.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
}

export function saveCsv({ subject, title, unit, source, content: { columns, rows } }) {
  const decimalMark = (0.5).toLocaleString(choices.lang)[1];
  const line = (cells) =>
    cells.map((value) => cell(value, decimalMark)).join(decimalMark === "," ? ";" : ",");
  const saved = (value, at) => (isKnown(value) ? (columns[at].save?.(value) ?? value) : null);
  const published = isKnown(source.published) ? isoDate(source.published) : null;
  const content = [[title, unit].filter(Boolean).join(". "), ...caveats(source)].join(" – ");
  const about = [content, credit(source), published];
  const header = columns.map((column) => column.savedLabel ?? column.label);
  const lines = [
    line([...header, t("Content"), t("Source"), t("Publication day")]),
    ...rows.map((row) => line([...row.map(saved), ...about])),
  ];
  const file = new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], { type: "text/csv" });
  download({ subject, title, source }, "csv", file);
}
