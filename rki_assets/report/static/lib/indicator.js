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

export function indicatorIn(name, wanted) {
  const about = data.indicators[name];
  const source = data.sources[about.series];
  const near = nearest(wanted, about.regions);
  const region = near in about.regions ? near : Object.keys(about.regions)[0];
  const { ages, nowcast, reason, now, partial = [], versions = [] } = about.regions[region];
  const points = endingAt(about.dates, ages.all);
  const byMonday = new Map([...points].map(([date, value]) => [mondayOf(date), value]));
  const estimates = new Map(nowcast?.map(([date, ...quantiles]) => [date, quantiles]));
  const median = (date) => estimates.get(date)?.[1];
  // The case file's weeks have no estimate of their own, and fill up for a fortnight.
  const mayGrow = (date) =>
    source === caseFile
      ? source.published - date < 14
      : estimates.get(date)?.[2] > 1.02 * points.get(date);
  const yearsBefore = (date, years) => byMonday.get(mondayYearsBefore(date, years)) ?? null;
  const isWeekly = about.dates.every((date) => mondayOf(date) + 6 === date);
  // In summer one decimal would turn most figures into 0.0.
  const decimals = about.decimals === 1 && now?.value < 1 ? 2 : about.decimals;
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
    partial,
    versions,
    now,
    ages: Object.entries(ages).filter(([group]) => group !== "all").sort()
      .map(([group, values]) => [group, endingAt(about.dates, values)]),
    yearsBefore,
    peakOfYear: Math.max(...[...points.values()].slice(-53)),
    isUnfinished: (date) => !partial.includes(date) && mayGrow(date),
    earlier: (date) =>
      count(data.earlier_seasons).map((at) => yearsBefore(date, at + 1)).filter(isKnown),
    write: (value) => number(value, decimals),
    when: isWeekly ? week : day,
    dayLabel: isWeekly ? t("Week to") : t("Day"),
  };
}
