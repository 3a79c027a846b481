// The first screen: what is going around in the chosen region.

import { choices } from "lib/address.js";
import * as column from "lib/columns.js";
import { data } from "lib/data.js";
import { html, note } from "lib/dom.js";
import { saveButtons } from "lib/figure.js";
import { day } from "lib/formats.js";
import { indicatorIn } from "lib/indicator.js";
import { nameOf } from "lib/places.js";
import { credit, hasOnlyCases } from "lib/sources.js";
import { tiles } from "lib/tile.js";
import { t } from "lib/translate.js";
import { levelNamed, trendWord } from "lib/trend.js";
import { ageNotice, endings, notices } from "views/notices.js";
import { topicTile } from "views/topic_tile.js";

export const topics = () =>
  data.headlines[choices.region].map(({ label, indicator, instead_of }) => ({
    label: t(label),
    one: indicatorIn(indicator, choices.region),
    insteadOf: instead_of && indicatorIn(instead_of, choices.region),
  }));

// The answer comes worded, as the page without JavaScript has it too.
function answer() {
  const lines = data.answers[choices.lang][choices.region];
  const line = ([topic, text]) => html("li", {}, html("b", {}, topic, ": "), text);
  return lines.length > 0 && html("ul", { id: "answer" }, lines.map(line));
}

function origin(shown) {
  const columns = [
    ...[t("Indicator"), t("Region"), t("Unit")].map(column.text),
    column.day(t("Week to")),
    column.number(t("Reported")),
    column.number(t("Estimate")),
    column.change(t("Change in a week")),
    ...[t("Trend"), t("Level")].map(column.text),
    column.day(t("Published")),
  ];
  const rows = shown.map(({ one: { title, place, unit, now = {}, source, missing } }) => [
    ...[title, place, unit, now.date, now.value, now.estimate, now.change],
    ...[
      missing ? t("Reports missing") : trendWord(now, source),
      levelNamed(now.level)?.label,
      source.published,
    ],
  ]);
  const sources = [...new Set(shown.map(({ one }) => one.source))];
  const source = {
    credit: [...new Set(sources.map((one) => credit(one).split(",")[0]))].join(", "),
    published: Math.max(...sources.map((one) => one.published)),
    errata: sources.flatMap((one) => one.errata),
  };
  const title = `${t("What is going around?")} ${nameOf(choices.region)}`;
  const words = t(
    "Newest whole week, and the last half year with any forecast in purple. Trends allow for late reports. Reported cases also depend on how much is tested. Source: {source}.",
    { source: source.credit },
  );
  const buttons = saveButtons({ title, source, content: { columns, rows } });
  return html("div", { class: "origin" }, note(words), buttons);
}

function newestWeek() {
  const shown = topics();
  return shown.length > 0 && [
    html("h2", { class: "unseen" }, t("The newest week")),
    tiles(shown.map(topicTile)),
    origin(shown),
  ];
}

export function overview() {
  const values = { place: nameOf(choices.region), day: day(data.day) };
  const lead = data.day
    ? t("Respiratory illness in {place}, as published up to {day}.", values)
    : t("No publication is loaded yet.");
  return [
    html("h1", {}, t("What is going around?")),
    html("p", { class: "lead" }, lead),
    ageNotice(),
    answer(),
    notices(),
    hasOnlyCases
      ? note(
        t("Only the COVID-19 case file is loaded, so influenza, RSV and the rest are not shown."),
      )
      : newestWeek(),
    endings(),
  ];
}
