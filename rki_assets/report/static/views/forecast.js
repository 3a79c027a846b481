// An indicator's next weeks as a fan, and how its earlier forecasts fared.

import { toDate } from "lib/calendar.js";
import * as column from "lib/columns.js";
import { columns, sentences } from "lib/dom.js";
import { forecastSeries } from "lib/estimate.js";
import { figure } from "lib/figure.js";
import { number, percent } from "lib/formats.js";
import { t, tn } from "lib/translate.js";
import { chartOf, estimateFrom, mainLine, markers, only } from "views/season_charts.js";

const WEEKS_BEFORE = 10;

const sumOf = (record, key) => record.reduce((total, one) => total + one[key], 0);

// The record's `scored_now` counts the forecasts of these months.
function timeOfYear({ published }) {
  const periods = [
    t("December to February"),
    t("March to May"),
    t("June to August"),
    t("September to November"),
  ];
  return periods[Math.floor(((toDate(published).getUTCMonth() + 1) % 12) / 3)];
}

// Ranges hold far more often in quiet months, so the whole year would flatter those of winter.
function heldAtThisTime(one, isLive) {
  const record = one.record.filter(({ is_live }) => is_live === isLive);
  const [held, all] = ["held_now", "scored_now"].map((key) => sumOf(record, key));
  const values = {
    months: timeOfYear(one),
    held: number(held),
    all: number(all),
    share: percent(held / all, 0),
  };
  return all > 0 &&
    (isLive
      ? t(
        "The range held in {held} of the {all} forecasts that we published from {months} ({share}).",
        values,
      )
      : t(
        "In a backtest of the months {months}, the range held in {held} of {all} forecasts ({share}).",
        values,
      ));
}

function outlook(one) {
  const { forecast, when, write, source, isLive } = one;
  const week = (date) => {
    const [low, , median, , high] = forecast.get(date).map(write);
    return t("{when}: about {median} ({low} to {high}).", { when: when(date), low, median, high });
  };
  const dates = [...forecast.keys()];
  const inThePast = isLive ? t("This was our forecast at the time, with its 95% range.") : t(
    "This is a backtest with its 95% range: it was worked out later, from the figures known then.",
  );
  return sentences(
    ...[...new Set([dates[0], dates.at(-1)])].map(week),
    source.is_past ? inThePast : t(
      "This is our forecast, not an official one. Its range is meant to hold the final figure in 19 of 20 weeks.",
    ),
    heldAtThisTime(one, true),
    heldAtThisTime(one, false),
  );
}

function fan(one) {
  const first = one.now.date - 7 * WEEKS_BEFORE;
  const points = only(one.points, (date) => date >= first);
  const series = [
    mainLine(one, t("Reported"), points),
    ...estimateFrom(first, one),
    ...forecastSeries(one),
    ...markers(one, points),
  ];
  return figure({
    id: "forecast",
    title: t("{title}: forecast, {place}", { title: one.title, place: one.place }),
    unit: one.unit,
    source: one.source,
    remark: sentences(
      outlook(one),
      !one.record.length && t("No earlier forecast has an outcome yet."),
    ),
    content: chartOf(one, series, { start: one.now.date }),
  });
}

// Errors are shares of the outcomes' sum, so that the quiet weeks of summer do not dominate.
const shares = ({ scored, held, outcome, error, unchanged_error }) => [
  held / scored,
  ...[error, unchanged_error].map((sum) => (outcome ? sum / outcome : null)),
];

function recordInWords(record, isLive) {
  const all = Object.fromEntries(Object.keys(record[0]).map((key) => [key, sumOf(record, key)]));
  const [, error, unchanged] = shares(all).map((share) => percent(share, 0));
  const counts = { held: number(all.held), all: number(all.scored) };
  return sentences(
    isLive
      ? t(
        "These forecasts were published at the time. Over the whole year, their 95% range held in {held} of {all}.",
        counts,
      )
      : t(
        "These forecasts were worked out later from the figures known then, by a model that was tuned on the weeks up to September 2025. Over the whole year, quiet weeks included, their 95% range held in {held} of {all}.",
        counts,
      ),
    all.outcome > 0 &&
      t(
        "They were off by {error} on average. Simply repeating the newest week would have been off by {unchanged}.",
        { error, unchanged },
      ),
  );
}

function trackRecord(indicator, isLive) {
  const { record: both, title, place, source } = indicator;
  const record = both.filter((one) => one.is_live === isLive);
  if (!record.length) return false;
  const share = (label) => column.percent(label, (value) => percent(value, 0));
  const columns = [
    column.text(t("Ahead")),
    column.wideOnly(column.number(t("Forecasts"))),
    share(t("Range held, {months}", { months: timeOfYear(indicator) })),
    column.wideOnly(share(t("Range held, all year"))),
    ...[t("Off by"), t("Repeating the week")].map(share),
  ];
  const ahead = (horizon) => tn("{count} week", "{count} weeks", horizon);
  return figure({
    id: isLive ? "forecast-live" : "forecast-record",
    title: isLive
      ? t("How earlier forecasts fared, {place}", { place })
      : t("Backtest of the forecasts, {place}", { place }),
    subject: title,
    unit: title,
    source,
    remark: recordInWords(record, isLive),
    content: {
      columns,
      rows: record.map((
        one,
      ) => [
        ahead(one.horizon),
        one.scored,
        one.scored_now ? one.held_now / one.scored_now : null,
        ...shares(one),
      ]),
    },
  });
}

export function forecast(one) {
  if (!(one.now && one.forecast.size)) return false;
  const [beside, below] = [trackRecord(one, true), trackRecord(one, false)].filter(Boolean);
  return [columns(fan(one), beside), below && columns(below)];
}
