// The first screen: what is going around in the chosen region.

import { choices, isOpen, rememberOpen } from "lib/address.js";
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
  data.headlines[choices.region].tiles.map(({ label, indicator, instead_of }) => ({
    label: t(label),
    one: indicatorIn(indicator),
    insteadOf: instead_of && indicatorIn(instead_of),
  }));

// The lead comes worded, as the feeds and the page without JavaScript have it too.
function lead() {
  const { lead, details } = data.headlines[choices.region];
  return lead[choices.lang] && [
    html("p", { id: "lead" }, lead[choices.lang]),
    html(
      "details",
      {
        id: "answer",
        open: isOpen("answer") ? "" : null,
        ontoggle: ({ target }) => rememberOpen("answer", target.open),
      },
      html("summary", {}, t("More on each topic")),
      html("ul", {}, details[choices.lang].map((text) => html("li", {}, text))),
    ),
  ];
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
  const subject = data.day
    ? t("Respiratory illness in {place}, as published up to {day}.", values)
    : t("No publication is loaded yet.");
  return [
    html("h1", {}, t("What is going around?")),
    html("p", { class: "subject" }, subject),
    lead(),
    ageNotice(),
    hasOnlyCases
      ? note(
        t("Only the COVID-19 case file is loaded, so influenza, RSV and the rest are not shown."),
      )
      : newestWeek(),
    notices(),
    endings(),
  ];
}
