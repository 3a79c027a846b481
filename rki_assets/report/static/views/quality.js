// Every source with what was loaded from it, and the publications with something to say.

import { isOpen, rememberOpen } from "lib/address.js";
import * as column from "lib/columns.js";
import { caseFile, data } from "lib/data.js";
import { html, note } from "lib/dom.js";
import { figure } from "lib/figure.js";
import { day, number } from "lib/formats.js";
import { reasonText } from "lib/reasons.js";
import { t, tn } from "lib/translate.js";
import { caseQuality } from "views/case_quality.js";

const SHOWN_AT_ONCE = 6;

const stateInWords = (state) =>
  ({
    current: t("Current"),
    late: t("Late"),
    ended: t("Ended"),
    failing: t("Failing"),
    empty: t("Nothing loaded"),
    simulated: t("Simulated"),
  })[state];

function sourceTable() {
  const columns = [
    column.text(t("Source")),
    column.day(t("Newest")),
    column.text(t("Status")),
    ...[t("Loaded"), t("Refused"), t("Failed"), t("Missing")].map((label) =>
      column.wideOnly(column.number(label))
    ),
  ];
  const rows = Object.values(data.sources).map((
    one,
  ) => [
    t(one.label),
    one.published,
    stateInWords(one.state),
    one.loaded,
    one.refused,
    one.failed,
    one.missing,
  ]);
  const source = { credit: t("This installation’s log of publications"), published: data.day };
  return figure({
    id: "sources",
    title: t("Publications by source"),
    source,
    content: { columns, rows },
  });
}

function entry({ series, status, first, last, text }) {
  const badges = {
    loaded: t("Warning"),
    refused: t("Refused"),
    failed: t("Failed"),
    missing: t("Missing"),
    gap: t("Gap"),
  };
  const gap = tn(
    "No publication is loaded for this day.",
    "No publication is loaded for these {count} days.",
    last - first + 1,
  );
  return html(
    "li",
    {},
    html("span", {}, [...new Set([first, last])].map(day).join(" – ")),
    html(
      "span",
      {},
      html(
        "span",
        { class: ["refused", "failed"].includes(status) ? "badge bad" : "badge" },
        badges[status],
      ),
    ),
    html(
      "span",
      {},
      html("b", {}, t(data.sources[series].label), ": "),
      status === "gap" ? gap : reasonText(text),
    ),
  );
}

function log() {
  const { notes } = data;
  const list = (some) => html("ul", { class: "notes" }, some.map(entry));
  const earlier = notes.slice(SHOWN_AT_ONCE);
  if (!notes.length) return html("p", {}, t("There are no warnings, refusals or gaps."));
  const rest = () =>
    notes[0].in_all > notes.length &&
    note(
      t("These are the newest of {all}. The database has them all.", {
        all: number(notes[0].in_all),
      }),
    );
  return [
    list(notes.slice(0, SHOWN_AT_ONCE)),
    earlier.length > 0 && html(
      "details",
      {
        open: isOpen("log") ? "" : null,
        ontoggle: ({ target }) => rememberOpen("log", target.open),
      },
      html("summary", {}, t("Earlier days ({days})", { days: number(earlier.length) })),
      list(earlier),
      rest(),
    ),
    // A closed part would be missing from the printout.
    earlier.length > 0 && html("div", { class: "on-paper" }, list(earlier), rest()),
  ];
}

function comparisons({ equal, differ, loaded }) {
  return equal + differ > 0 &&
    note(
      t(
        "COVID-19 publications against the official totals: {equal} equal, {differ} differ, {rest} not compared.",
        { equal: number(equal), differ: number(differ), rest: number(loaded - equal - differ) },
      ),
    );
}

export const quality = () => [
  html("h2", {}, t("Sources and data quality")),
  Object.keys(data.sources).length > 0 && sourceTable(),
  data.cases && comparisons(caseFile),
  html("div", { id: "log" }, log()),
  data.cases && caseQuality(),
];
