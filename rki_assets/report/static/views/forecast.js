// An indicator's next weeks as a fan, and how its earlier forecasts fared.

import * as column from "lib/columns.js";
import { columns, sentences } from "lib/dom.js";
import { forecastSeries } from "lib/estimate.js";
import { figure } from "lib/figure.js";
import { number, percent } from "lib/formats.js";
import { t, tn } from "lib/translate.js";
import { chartOf, estimateFrom, mainLine, markers, only } from "views/season_charts.js";

const WEEKS_BEFORE = 10;

function outlook({ forecast, when, write, source, isLive }) {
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
      "In 19 of 20 weeks the final figure should lie in such a range. This is our forecast, not an official one.",
    ),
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
  const sum = (key) => record.reduce((total, one) => total + one[key], 0);
  const all = Object.fromEntries(Object.keys(record[0]).map((key) => [key, sum(key)]));
  const [, error, unchanged] = shares(all).map((share) => percent(share, 0));
  return sentences(
    isLive
      ? t("These forecasts were published at the time.")
      : t("These forecasts were worked out later, from the figures known then."),
    t("The 95% range held the final figure in {held} of {all} earlier forecasts.", {
      held: number(all.held),
      all: number(all.scored),
    }),
    all.outcome > 0 &&
      t(
        "They were off by {error} on average. Simply repeating the newest week would have been off by {unchanged}.",
        { error, unchanged },
      ),
  );
}

function trackRecord({ record: both, title, place, source }, isLive) {
  const record = both.filter((one) => one.is_live === isLive);
  if (!record.length) return false;
  const share = (label) => column.percent(label, (value) => percent(value, 0));
  const columns = [
    column.text(t("Ahead")),
    column.wideOnly(column.number(t("Forecasts"))),
    ...[t("Range held"), t("Off by"), t("Repeating the week")].map(share),
  ];
  const ahead = (horizon) => tn("{count} week", "{count} weeks", horizon);
  return figure({
    id: isLive ? "forecast-live" : "forecast-record",
    title: isLive
      ? t("How earlier forecasts fared, {place}", { place })
      : t("Backtest of the forecasts, {place}", { place }),
    unit: title,
    source,
    remark: recordInWords(record, isLive),
    content: {
      columns,
      rows: record.map((one) => [ahead(one.horizon), one.scored, ...shares(one)]),
    },
  });
}

export function forecast(one) {
  if (!(one.now && one.forecast.size)) return false;
  const [beside, below] = [trackRecord(one, true), trackRecord(one, false)].filter(Boolean);
  return [columns(fan(one), beside), below && columns(below)];
}
