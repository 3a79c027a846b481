// The charts of one indicator in one region.

import { count } from "lib/axes.js";
import { mondayOf, seasonName, seasonOf, seasonStart } from "lib/calendar.js";
import { AGES, BAND, EARLIER, INK, NOWCAST, PUBLISHED } from "lib/colours.js";
import { data } from "lib/data.js";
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

const partialMarker = (one, points) => ({
  label: t("Week not over"),
  kind: "rings",
  colour: PUBLISHED,
  isMarker: true,
  points: only(points, (date) => one.partial.includes(date)),
});

function estimateSeries({ estimates }, from) {
  const of = (value) =>
    new Map(
      [...estimates].filter(([date]) => date >= from).map((
        [date, estimate],
      ) => [date, value(estimate)]),
    );
  return [
    { label: t("Estimate"), kind: "dashed", colour: NOWCAST, points: of(({ median }) => median) },
    {
      label: t("95% interval"),
      kind: "band",
      colour: BAND,
      points: of(({ low, high }) => [low, high]),
    },
  ];
}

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
    points: only(points, (date) => one.isUnfinished(date)),
  };
  const series = [
    { label: seasonName(season), kind: "line", colour: INK, points },
    ...earlier,
    ...estimateSeries(one, weeks[0]),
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
    points,
  }));
  const highest = (date) => Math.max(0, ...series.map(({ points }) => points.get(date) ?? 0));
  const marker = partialMarker(one, new Map(one.partial.map((date) => [date, highest(date)])));
  return figure({
    id: "season-ages",
    title: t("By age, {place}", { place: one.place }),
    unit: `${one.title}: ${one.unit}`,
    source: one.source,
    content: chartOf(one, [...series, marker]),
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
    { ...newest, kind: "line", colour: INK },
    ...before.map((version, at) => ({ ...version, kind: "ending", colour: EARLIER[at] })),
    ...estimateSeries(one, Math.min(...newest.points.keys())),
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
