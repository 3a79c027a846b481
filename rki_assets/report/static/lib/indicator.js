// One indicator in one region and age group: its weeks, its estimates, and the same weeks of earlier
// years.

import { choices } from "lib/address.js";
import { count } from "lib/axes.js";
import { mondayOf, mondayYearsBefore } from "lib/calendar.js";
import { caseFile, data, GERMANY } from "lib/data.js";
import { agesWithUnit, day, isKnown, locale, number, week } from "lib/formats.js";
import { nameOf, nearest } from "lib/places.js";
import { regionsOf } from "lib/regions.js";
import { t } from "lib/translate.js";

// Lists of values end at the indicator's newest date, and begin where their own data does.
const endingAt = (dates, values) =>
  new Map(dates.slice(-values.length).map((date, at) => [date, values[at]]));

const byDate = (rows) => new Map(rows?.map(([date, ...quantiles]) => [date, quantiles]));

// Another country's ids can look like Germany's, and mean something else.
export function placeIn(name, id) {
  const { names, country } = data.indicators[name];
  if (names?.[id]) return names[id];
  if (country === "DE") return nameOf(id);
  return id === GERMANY ? new Intl.DisplayNames(locale(), { type: "region" }).of(country) : id;
}

// The region that the reader's choices mean for this indicator.
export function chosenRegion(name) {
  const [{ names, country }, regions] = [data.indicators[name], regionsOf[name]];
  if (names && Object.hasOwn(regions, choices.place)) return choices.place;
  const near = country === "DE" ? nearest(choices.region, regions) : GERMANY;
  return near in regions ? near : Object.keys(regions).sort()[0];
}

// Indicators have age groups of their own. The nearest shares most years with the wanted one.
function nearestAges(wanted, groups) {
  const years = (group) => {
    const [from, to = 100] = group.match(/\d+/g)?.map(Number) ?? [NaN];
    return [from, to + 1];
  };
  const [from, to] = years(wanted);
  const shared = (group) => {
    const [low, high] = years(group);
    return (Math.min(to, high) - Math.max(from, low)) / (Math.max(to, high) - Math.min(from, low));
  };
  const [best] = groups.filter((group) => shared(group) > 0).sort((a, b) => shared(b) - shared(a));
  return groups.includes(wanted) ? wanted : best ?? groups[0] ?? "all";
}

// The age groups of daily series have no trend or level.
function newestWeek(points, partial, median) {
  const [date, value] =
    [...points].findLast(([date, value]) => isKnown(value) && !partial.includes(date)) ?? [];
  return date &&
    { date, value, figure: median(date) ?? value, no_trend: "no comparison", isUngraded: true };
}

export function indicatorIn(name, region = chosenRegion(name), wantedAges = "all") {
  const about = data.indicators[name];
  // An indicator that has ended speaks of the past, although its source goes on.
  const source = about.ended_on
    ? { ...data.sources[about.series], is_past: true, published: about.published }
    : data.sources[about.series];
  const whole = regionsOf[name][region];
  const { ages, decimals, partial, extrapolated, gaps = [] } = whole;
  const group = nearestAges(wantedAges, Object.keys(ages));
  const stratum = group === "all" ? whole : whole.by_age[group] ?? {};
  const { details = {}, nowcast, forecast, reason, versions = [], record = [], is_live } = stratum;
  const isInGap = (date) => gaps.some((gap) => gap.first_date <= date && date <= gap.last_date);
  const points = endingAt(about.dates, ages[group] ?? [null]);
  const dateInWeek = new Map(about.dates.map((date) => [mondayOf(date), date]));
  const estimates = byDate(nowcast);
  const median = (date) => estimates.get(date)?.[1];
  // The case file's weeks have no estimate of their own, and fill up for a fortnight.
  const mayGrow = (date) =>
    source === caseFile
      ? source.published - date < 14
      : estimates.get(date)?.[2] > 1.02 * points.get(date);
  const now = stratum.now ?? (group === "all" ? undefined : newestWeek(points, partial, median));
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
    group,
    groups: Object.keys(ages),
    place: [placeIn(name, region), group !== "all" && agesWithUnit(group)].filter(Boolean)
      .join(", "),
    isElsewhere: !about.names && region !== choices.region,
    points,
    estimates,
    median,
    reason,
    forecast: byDate(forecast),
    isLive: is_live,
    record,
    outlook: stratum.outlook,
    seasons: stratum.seasons,
    detail,
    missing: gaps.find((gap) => gap.is_ongoing),
    isUnconfirmed: now?.no_trend === "unconfirmed",
    isInGap,
    partial,
    extrapolated,
    versions,
    now,
    yearsBefore,
    isUnfinished: (date) => !partial.includes(date) && mayGrow(date),
    earlier: (date) =>
      count(data.earlier_seasons).map((at) => yearsBefore(date, at + 1)).filter(isKnown),
    write: (value) => number(value, decimals),
    when: isWeekly ? week : day,
    dayLabel: isWeekly ? t("Week to") : t("Day"),
  };
}
