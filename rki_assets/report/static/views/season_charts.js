// The charts of one indicator in one region.

import { count } from "lib/axes.js";
import { mondayOf, seasonName, seasonOf, seasonStart } from "lib/calendar.js";
import { AGES, BAND, EARLIER, INK, MUTED, NOWCAST, PUBLISHED } from "lib/colours.js";
import { data } from "lib/data.js";
import { estimateSeries } from "lib/estimate.js";
import { figure } from "lib/figure.js";
import { ages, dayAndMonth, isKnown } from "lib/formats.js";
import { indicatorIn, placeIn } from "lib/indicator.js";
import { timeChart } from "lib/timechart.js";
import { t } from "lib/translate.js";
import { levels } from "lib/trend.js";

export const only = (points, keeps) => new Map([...points].filter(([date]) => keeps(date)));

export const chartOf = (one, series, options) =>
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
export const mainLine = (one, label, points) => ({
  label,
  kind: "line",
  colour: INK,
  points,
  drawn: wholeWeeks(one, points),
});

// What there is to say about single weeks among `points`.
export function markers(one, points) {
  const rings = (label, colour, keeps) => ({
    label,
    kind: "rings",
    colour,
    isMarker: true,
    points: only(points, keeps),
  });
  const isThin = one.detail("thin");
  const unfinished = one.source.is_past
    ? t("Incomplete when published")
    : t("Reports still arriving");
  return [
    {
      label: t("Reports missing"),
      kind: "stretch",
      colour: PUBLISHED,
      isMarker: true,
      points: new Map([...points.keys()].map((date) => [date, one.isInGap(date) ? 0 : null])),
    },
    rings(unfinished, INK, one.isUnfinished),
    rings(t("Week not over"), PUBLISHED, (date) => one.partial.includes(date)),
    rings(t("Few sites reported"), PUBLISHED, (date) => isThin.get(date) === 1),
    rings(t("Extrapolated"), NOWCAST, (date) => one.extrapolated.includes(date)),
  ];
}

export const estimateFrom = (first, one) =>
  estimateSeries(only(one.estimates, (date) => date >= first));

// Early in a season the chart starts before it, so that there is a curve to see.
function weeksOfSeason(newest) {
  const season = seasonOf(newest);
  const weekday = newest - mondayOf(newest);
  const first = Math.min(seasonStart(season) + weekday, newest - 12 * 7);
  const end = Math.min(first + 53 * 7, seasonStart(season + 1));
  return count(Math.ceil((end - first) / 7)).map((at) => first + 7 * at);
}

// The publisher's smoothed curve leads where there is one, and the single weeks are points.
function thisSeason(one, name, over) {
  const points = over(one.points);
  const [smoothed, lower, upper, expected] = ["smoothed", "lower", "upper", "expected"]
    .map((role) => over(one.detail(role)));
  const bounds = [...lower].map(([date, low]) => [
    date,
    isKnown(low) && isKnown(upper.get(date)) ? [low, upper.get(date)] : null,
  ]);
  const lead = one.detail("smoothed").size
    ? [
      mainLine(one, t("{season}, smoothed", { season: name }), smoothed),
      { label: t("Single weeks"), kind: "dots", colour: MUTED, points },
    ]
    : [mainLine(one, name, points)];
  return {
    lead: [...lead, { label: t("Expected"), kind: "dashed", colour: MUTED, points: expected }],
    bounds: {
      label: t("Bounds of the curve"),
      kind: "band",
      colour: BAND,
      points: new Map(bounds),
    },
  };
}

const levelZones = ({ now }) =>
  now?.level
    ? levels().slice(1).map(({ label, colour }, at) => ({
      name: label,
      colour,
      above: now.thresholds[at],
    }))
    : [];

// `newest` lets two charts that stand side by side show the same season.
export function seasonChart(id, one, newest = one.dates.at(-1)) {
  const own = one.dates.at(-1);
  const weeks = weeksOfSeason(newest).map((date) => mondayOf(date) + own - mondayOf(own));
  const season = seasonOf(newest);
  const over = (values, years = 0) =>
    new Map(weeks.map((date) => [date, one.yearsBefore(date, years, values)]));
  const curve = one.detail("smoothed").size ? one.detail("smoothed") : one.points;
  // A season that lacks reports would look mild beside the others.
  const earlier = count(one.missing || one.standsAlone ? 0 : data.earlier_seasons).map((at) => ({
    label: seasonName(season - at - 1),
    kind: "thin",
    colour: EARLIER[at],
    points: over(curve, at + 1),
  }));
  const { lead, bounds } = thisSeason(one, seasonName(season), over);
  const series = [
    ...lead,
    ...earlier,
    bounds,
    ...estimateFrom(weeks[0], one),
    ...markers(one, over(one.points)),
  ];
  return figure({
    id,
    title: `${one.title}, ${one.place}`,
    unit: one.unit,
    source: one.source,
    content: chartOf(one, series, { isTall: true, zones: levelZones(one) }),
  });
}

const WEEKS_BY_AGE = 27;
// A week without an estimate counts as incomplete for so many days, if reports come late at all.
const FILLING_DAYS = 14;

// The line ends at the last complete week. The estimate carries it on, or else loose rings do.
function ageGroup(one, colour) {
  const label = ages(one.group);
  const points = only(
    wholeWeeks(one, one.points),
    (date) => date > one.dates.at(-1) - 7 * WEEKS_BY_AGE,
  );
  const isIncomplete = (date) =>
    one.isUnfinished(date) ||
    (one.gets_nowcast && !one.estimates.has(date) && one.published - date < FILLING_DAYS);
  const first = [...points.keys()].find(isIncomplete) ?? Infinity;
  const [complete, incomplete] = [
    only(points, (date) => date < first),
    only(points, (date) => date >= first),
  ];
  const estimated = new Map([...incomplete.keys()].map((date) => [date, one.median(date) ?? null]));
  return [
    { label, kind: "thin", colour, points, drawn: complete },
    {
      label: t("{ages}, estimate", { ages: label }),
      kind: "dashed",
      colour,
      points: estimated,
      drawn: new Map([...[...complete].slice(-1), ...estimated]),
    },
    {
      label: t("{ages} incomplete", { ages: label }),
      kind: "rings",
      colour,
      isMarker: true,
      points: incomplete,
      drawn: only(incomplete, (date) => !isKnown(estimated.get(date))),
    },
  ];
}

export function ageChart({ name, region, groups: all }) {
  const groups = all.filter((group) => group !== "all");
  if (!groups.length) return null;
  const one = indicatorIn(name, region);
  const series = groups.map((group, at) =>
    ageGroup(indicatorIn(name, region, group), AGES[at % AGES.length])
  );
  const [stretch] = markers(one, series[0][0].points);
  const chart = chartOf(one, [...series.flat(), stretch]);
  // One key for each way of drawing serves all age groups.
  const key = (kind, label) =>
    chart.keys.some((one) => one.kind === kind && [...one.drawn.values()].some(isKnown)) &&
    { kind, label, colour: INK };
  const keys = [
    ...chart.keys.filter(({ kind }) => ["thin", "stretch"].includes(kind)),
    key("dashed", t("Estimate for incomplete weeks")),
    key("rings", t("Incomplete when published")),
  ];
  return figure({
    id: "season-ages",
    subject: one.title,
    title: t("By age, {place}", { place: placeIn(name, region) }),
    unit: `${one.title}: ${one.unit}`,
    source: one.source,
    content: { ...chart, keys: keys.filter(Boolean) },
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
    ...markers(one, newest.points),
  ];
  return figure({
    id: "season-revisions",
    subject: one.title,
    title: t("How the newest weeks were revised, {place}", { place: one.place }),
    unit: `${one.title}: ${one.unit}`,
    source: one.source,
    remark: lastRevision(one),
    content: chartOf(one, series),
  });
}
