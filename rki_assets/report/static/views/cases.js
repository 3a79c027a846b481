// The case file's headline figures, its curve, and the states side by side.

import { choices, chooseRegion } from "lib/address.js";
import * as column from "lib/columns.js";
import { caseFile, data, GERMANY } from "lib/data.js";
import { html, notice, sentences } from "lib/dom.js";
import { figure } from "lib/figure.js";
import { day, isKnown, number, percent, sevenDays, signed } from "lib/formats.js";
import { nameOf, STATES } from "lib/places.js";
import { markRow, ranking } from "lib/ranking.js";
import { reasonText } from "lib/reasons.js";
import { tile, tiles } from "lib/tile.js";
import { t, tn } from "lib/translate.js";
import { trendLine, trendWord } from "lib/trend.js";
import { caseUnit, curve } from "views/curve.js";

export const lastWeek = () => sevenDays(data.cases.newest.publication_date - 1);

export function weekAgainstWeek(now) {
  const before = isKnown(now.week_before)
    ? t("A week earlier the published incidence was {before}.", {
      before: number(now.week_before, 1),
    })
    : t("A trend needs the publication of a week earlier, which is not loaded.");
  return [
    isKnown(now.week_before) && trendLine(now, caseFile),
    html(
      "p",
      {},
      tn("{week}: {count} case.", "{week}: {count} cases.", now.cases_7d, { week: lastWeek() }),
      " ",
      before,
    ),
  ];
}

function publishedTile(now) {
  const title = t("7-day incidence, as published");
  const value = number(now.incidence_7d, 1);
  return tile({ id: "published", title, value, unit: caseUnit() }, weekAgainstWeek(now));
}

function estimateTile({ estimate, low, high, reason }) {
  const about = {
    id: "nowcast",
    title: caseFile.is_past ? t("Estimated in a backtest") : t("Once late reports are in"),
  };
  if (!isKnown(estimate)) {
    return tile(
      { ...about, value: t("No estimate"), isWords: true },
      reason && html("p", {}, reasonText(reason)),
    );
  }
  const range = { low: number(low, 1), high: number(high, 1) };
  return tile(
    { ...about, value: number(estimate, 1), unit: caseUnit() },
    caseFile.is_past
      ? t("Our estimate, not an official figure. Its 95% interval was {low} to {high}.", range)
      : t(
        "Our estimate, not an official figure. On 19 of 20 days the final figure should lie between {low} and {high}.",
        range,
      ),
  );
}

function agreement({ agrees_with_rki: agrees, simulated }) {
  const totals = simulated ? t("the reference totals") : t("RKI’s official totals");
  const [look, badge, text] = {
    true: ["good", t("Equal"), t("Germany’s cases and deaths equal {totals}.", { totals })],
    false: ["bad", t("Differ"), t("Germany’s cases or deaths differ from {totals}.", { totals })],
    null: [
      "",
      t("Not compared"),
      t("Cases and deaths were not checked against {totals}.", { totals }),
    ],
  }[agrees];
  return html("p", { id: "agreement" }, html("span", { class: `badge ${look}` }, badge), " ", text);
}

function trackRecord({ days, error, reported_error, within_95 }) {
  return days > 0 &&
    t(
      "In a backtest, Germany’s estimates ({days} scored) were off by {error} on average, and the published figures by {reported}. The 95% interval held {within} of the outcomes.",
      {
        days: number(days),
        error: percent(error),
        reported: percent(reported_error),
        within: number(within_95),
      },
    );
}

function introduction({ estimate }) {
  const values = { day: day(caseFile.published) };
  if (caseFile.is_past) {
    return t(
      "From the publication of {day}, the last one loaded. It says nothing of today.",
      values,
    );
  }
  return sentences(
    t(
      "From the publication of {day}. Reports arrive late, so the newest week is usually too low.",
      values,
    ),
    isKnown(estimate) && t("The estimate says where it will stand two weeks on."),
  );
}

export function cases() {
  const { newest, regions, record, daily_weeks } = data.cases;
  const now = regions[choices.region];
  const since = (added) =>
    choices.region === GERMANY && isKnown(added) &&
    t("{added} since the day before", { added: signed(added) });
  return [
    html("h2", {}, t("COVID-19 day by day in {place}", { place: nameOf(choices.region) })),
    html("p", {}, introduction(now)),
    tiles(
      publishedTile(now),
      estimateTile(now),
      tile(
        { id: "cases-total", title: t("Cases in all"), value: number(now.cases_total) },
        since(newest.new_cases),
      ),
      tile(
        { id: "deaths-total", title: t("Deaths in all"), value: number(now.deaths_total) },
        since(newest.new_deaths),
      ),
    ),
    agreement(newest),
    newest.warnings && notice(reasonText(newest.warnings)),
    curve(
      "curve",
      choices.region,
      sentences(
        t(
          "Each point stands at the last of its seven days, so a publication appears at the day before it came out. “As published” uses the population figures of the time. Beyond the last {weeks} weeks, states and counties show one point a week.",
          { weeks: daily_weeks },
        ),
        trackRecord(record),
      ),
    ),
  ];
}

// The columns after the id and the name are filled by their keys.
export function regionRow(id, columns) {
  const now = data.cases.regions[id];
  const values = { ...now, trend: trendWord(now, caseFile) };
  return [id, nameOf(id), ...columns.slice(2).map(({ key }) => values[key])];
}

export function states() {
  const { regions, newest } = data.cases;
  const columns = [
    column.savedOnly(column.text(t("Id"))),
    { ...column.text(t("Region")), key: "name" },
    { ...column.wideOnly(column.number(t("Cases"))), key: "cases_7d" },
    { ...column.number(t("As published"), 1), key: "incidence_7d" },
    { ...column.wideOnly(column.change(t("Change in a week"))), key: "change" },
    { ...column.text(t("Trend")), key: "trend" },
    { ...column.wideOnly(column.number(t("Estimate"), 1)), key: "estimate" },
    {
      ...column.wideOnly(column.number(t("{label}, from", { label: t("95% interval") }), 1)),
      key: "low",
    },
    {
      ...column.wideOnly(column.number(t("{label}, to", { label: t("95% interval") }), 1)),
      key: "high",
    },
    { ...column.wideOnly(column.number("R", 2)), key: "r" },
  ];
  const rows = [GERMANY, ...STATES].map((id) => regionRow(id, columns));
  const node = ranking({
    id: "sort_regions",
    columns,
    rows,
    order: "-incidence_7d",
    onChoose: chooseRegion,
  });
  markRow(node, choices.region);
  const has = (key) => [GERMANY, ...STATES].some((id) => key in regions[id]);
  return figure({
    id: "states-table",
    title: t("COVID-19 incidence by state"),
    unit: `${lastWeek()}: ${caseUnit()}`,
    source: caseFile,
    remark: sentences(
      has("r") && t(
        "R is the 7-day reproduction number for {day}, on reporting dates. It is not RKI’s figure, which rests on estimated dates of onset, and late reports make it too low.",
        { day: day(newest.publication_date - 2) },
      ),
      has("estimate") && t("Germany is estimated on its own, so the states need not add up to it."),
    ),
    content: { columns, rows, node },
  });
}
