// The charts of one indicator in one region.

import { count } from "lib/axes.js";
import { mondayOf, seasonName, seasonOf, seasonStart } from "lib/calendar.js";
import { AGES, EARLIER, INK, PUBLISHED } from "lib/colours.js";
import { data } from "lib/data.js";
import { estimateSeries } from "lib/estimate.js";
import { figure } from "lib/figure.js";
import { ages, dayAndMonth, isKnown } from "lib/formats.js";
import { timeChart } from "lib/timechart.js";
import { t } from "lib/translate.js";

const only = (points, keeps) => new Map([...points].filter(([date]) => keeps(date)));

const chartOf = (one, series, options) =>
  timeChart({
    series,
    heading: one.when,
    dayLabel: one.dayLabel,
    decimals: one.decimals,
    start: one.dates.at(-1),
    ...options,
  });

// A line down to a week that is not over would look like a fall.
const wholeWeeks = (one, points) => only(points, (date) => !one.partial.includes(date));
const mainLine = (one, label, points) => ({
  label,
  kind: "line",
  colour: INK,
  points,
  drawn: wholeWeeks(one, points),
});

const partialMarker = (one, points) => ({
  label: t("Week not over"),
  kind: "rings",
  colour: PUBLISHED,
  isMarker: true,
  points: only(points, (date) => one.partial.includes(date)),
});

const estimateFrom = (first, one) => estimateSeries(only(one.estimates, (date) => date >= first));

// Early in a season the chart starts before it, so that there is a curve to see.
function weeksOfSeason(newest) {
  const season = seasonOf(newest);
  const weekday = newest - mondayOf(newest);
  const first = Math.min(seasonStart(season) + weekday, newest - 12 * 7);
  const end = Math.min(first + 53 * 7, seasonStart(season + 1));
  return count(Math.ceil((end - first) / 7)).map((at) => first + 7 * at);
}

// `newest` lets two charts that stand side by side show the same season.
export function seasonChart(id, one, newest = one.dates.at(-1)) {
  const own = one.dates.at(-1);
  const weeks = weeksOfSeason(newest).map((date) => mondayOf(date) + own - mondayOf(own));
  const season = seasonOf(newest);
  const over = (value) => new Map(weeks.map((date) => [date, value(date)]));
  const points = over((date) => one.yearsBefore(date, 0));
  const earlier = count(data.earlier_seasons).map((at) => ({
    label: seasonName(season - at - 1),
    kind: "thin",
    colour: EARLIER[at],
    points: over((date) => one.yearsBefore(date, at + 1)),
  }));
  const unfinished = {
    label: t("Reports still arriving"),
    kind: "rings",
    colour: INK,
    isMarker: true,
    points: only(points, (date) => isKnown(points.get(date)) && one.isUnfinished(date)),
  };
  const series = [
    mainLine(one, seasonName(season), points),
    ...earlier,
    ...estimateFrom(weeks[0], one),
    unfinished,
    partialMarker(one, points),
  ];
  return figure({
    id,
    title: `${one.title}, ${one.place}`,
    unit: one.unit,
    source: one.source,
    content: chartOf(one, series, { isTall: true }),
  });
}

export function ageChart(one) {
  if (!one.ages.length) return null;
  const series = one.ages.map(([group, points], at) => ({
    label: ages(group),
    kind: "thin",
    colour: AGES[at % AGES.length],
    points: wholeWeeks(one, points),
  }));
  return figure({
    id: "season-ages",
    title: t("By age, {place}", { place: one.place }),
    unit: `${one.title}: ${one.unit}`,
    source: one.source,
    content: chartOf(one, series),
  });
}

function lastRevision({ versions: [newest, before], when, write }) {
  const [date, then] = before.points.at(-1);
  const now = new Map(newest.points).get(date);
  const values = {
    when: when(date),
    then: write(then),
    day: dayAndMonth(before.published),
    now: write(now),
  };
  return isKnown(now) && t("{when}: published as {then} on {day}, and now at {now}.", values);
}

export function revisionChart(one) {
  if (one.versions.length < 2) return null;
  const [newest, ...before] = one.versions.map(({ published, points }) => ({
    label: t("As of {day}", { day: dayAndMonth(published) }),
    points: new Map(points),
  }));
  const series = [
    mainLine(one, newest.label, newest.points),
    ...before.map((version, at) => ({ ...version, kind: "ending", colour: EARLIER[at] })),
    ...estimateFrom(Math.min(...newest.points.keys()), one),
    partialMarker(one, newest.points),
  ];
  return figure({
    id: "season-revisions",
    title: t("How the newest weeks were revised, {place}", { place: one.place }),
    unit: `${one.title}: ${one.unit}`,
    source: one.source,
    remark: lastRevision(one),
    content: chartOf(one, series),
  });
}
