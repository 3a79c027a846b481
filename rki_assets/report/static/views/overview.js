// The first screen: what is going around in the chosen region.

import { choices } from "lib/address.js";
import * as column from "lib/columns.js";
import { saveCsv } from "lib/csv.js";
import { data } from "lib/data.js";
import { html, note } from "lib/dom.js";
import { day } from "lib/formats.js";
import { indicatorIn } from "lib/indicator.js";
import { nameOf } from "lib/places.js";
import { credit, hasEnded, hasOnlyCases, loadedSources } from "lib/sources.js";
import { tiles } from "lib/tile.js";
import { t } from "lib/translate.js";
import { endings, notices } from "views/notices.js";
import { topicTile } from "views/topic_tile.js";

const newestOf = (sources) => Math.max(...sources.map((source) => source.published));

// Each topic shows the first of its indicators that is still published.
export function topics() {
  return data.topics.map(({ label, headlines }) => {
    const found = headlines.filter((name) => name in data.indicators)
      .map((name) => indicatorIn(name, choices.region)).filter(({ now }) => now);
    return { label: t(label), one: found.find(({ source }) => !hasEnded(source)) ?? found[0] };
  }).filter(({ one }) => one);
}

function origin(shown) {
  const columns = [
    ...[t("Indicator"), t("Region"), t("Unit")].map(column.text),
    column.day(t("Week to")),
    column.number(t("Reported so far"), 2),
    column.number(t("Estimate"), 2),
    column.change(t("Change in a week")),
    column.day(t("Published")),
  ];
  const rows = shown.map(({ one }) => {
    const { date, value, estimate, change } = one.now;
    return [one.title, one.place, one.unit, date, value, estimate, change, one.source.published];
  });
  const sources = shown.map(({ one }) => one.source);
  const source = {
    credit: [...new Set(sources.map((one) => credit(one).split(",")[0]))].join(", "),
    published: newestOf(sources),
  };
  const title = `${t("What is going around?")} ${nameOf(choices.region)}`;
  const onclick = () => saveCsv({ title, source, columns, rows });
  const words = t(
    "Newest whole week, and the last half year. Trends allow for late reports. Reported cases also depend on how much is tested. Source: {source}.",
    { source: source.credit },
  );
  return html(
    "div",
    { class: "origin" },
    note(words),
    html("button", { class: "link", onclick }, t("Save CSV")),
  );
}

function newestWeek() {
  const shown = topics();
  return shown.length > 0 && [
    html("h2", { class: "unseen" }, t("The newest week")),
    tiles(shown.map(({ label, one }) => topicTile(label, one))),
    origin(shown),
  ];
}

export function overview() {
  const values = {
    place: nameOf(choices.region),
    day: loadedSources.length && day(newestOf(loadedSources)),
  };
  const lead = loadedSources.length
    ? t("Respiratory illness in {place}, as published up to {day}.", values)
    : t("No publication is loaded yet.");
  return [
    html("h1", {}, t("What is going around?")),
    html("p", { class: "lead" }, lead),
    notices(),
    hasOnlyCases
      ? note(
        t("Only the COVID-19 case file is loaded, so influenza, RSV and the rest are not shown."),
      )
      : newestWeek(),
    endings(),
  ];
}
