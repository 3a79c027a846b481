// One indicator in one region: its weeks, its estimates, and the same weeks of earlier years.

import { count } from "lib/axes.js";
import { mondayOf, mondayYearsBefore } from "lib/calendar.js";
import { caseFile, data } from "lib/data.js";
import { day, isKnown, number, week } from "lib/formats.js";
import { nameOf, nearest } from "lib/places.js";
import { t } from "lib/translate.js";

// Lists of values end at the indicator's newest date, and begin where their own data does.
const endingAt = (dates, values) =>
  new Map(dates.slice(-values.length).map((date, at) => [date, values[at]]));

const byDate = (rows) => new Map(rows?.map(([date, ...quantiles]) => [date, quantiles]));

export function indicatorIn(name, wanted) {
  const about = data.indicators[name];
  // An indicator that has ended speaks of the past, although its source goes on.
  const source = about.ended_on
    ? { ...data.sources[about.series], is_past: true, published: about.published }
    : data.sources[about.series];
  const near = nearest(wanted, about.regions);
  const region = near in about.regions ? near : Object.keys(about.regions)[0];
  const { ages, details, decimals, nowcast, forecast, reason, now, partial } =
    about.regions[region];
  const { extrapolated, gaps = [], versions = [], record = [], is_live } = about.regions[region];
  const isInGap = (date) => gaps.some((gap) => gap.first_date <= date && date <= gap.last_date);
  const points = endingAt(about.dates, ages.all);
  const dateInWeek = new Map(about.dates.map((date) => [mondayOf(date), date]));
  const estimates = byDate(nowcast);
  const median = (date) => estimates.get(date)?.[1];
  // The case file's weeks have no estimate of their own, and fill up for a fortnight.
  const mayGrow = (date) =>
    source === caseFile
      ? source.published - date < 14
      : estimates.get(date)?.[2] > 1.02 * points.get(date);
  const detail = (role) => (details[role] ? endingAt(about.dates, details[role]) : new Map());
  // A week that lacks reports is shown in its own season, but is no yardstick for another.
  function yearsBefore(date, years, values = points) {
    const then = dateInWeek.get(mondayYearsBefore(date, years));
    return years && isInGap(then) ? null : values.get(then) ?? null;
  }
  const isWeekly = about.dates.every((date) => mondayOf(date) + 6 === date);
  return {
    ...about,
    decimals,
    name,
    title: t(about.title),
    unit: t(about.unit),
    source,
    region,
    place: nameOf(region),
    isElsewhere: region !== wanted,
    points,
    estimates,
    median,
    reason,
    forecast: byDate(forecast),
    isLive: is_live,
    record,
    detail,
    missing: gaps.find((gap) => gap.is_ongoing),
    isUnconfirmed: now?.no_trend === "unconfirmed",
    isInGap,
    partial,
    extrapolated,
    versions,
    now,
    ages: Object.entries(ages).filter(([group]) => group !== "all").sort()
      .map(([group, values]) => [group, endingAt(about.dates, values)]),
    yearsBefore,
    isUnfinished: (date) => !partial.includes(date) && mayGrow(date),
    earlier: (date) =>
      count(data.earlier_seasons).map((at) => yearsBefore(date, at + 1)).filter(isKnown),
    write: (value) => number(value, decimals),
    when: isWeekly ? week : day,
    dayLabel: isWeekly ? t("Week to") : t("Day"),
  };
}
