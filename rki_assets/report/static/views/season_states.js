// One indicator's newest whole week in every state, as a map and a table.

import { choices, chooseRegion } from "lib/address.js";
import { classes, signedClasses, UNKNOWN } from "lib/colours.js";
import * as column from "lib/columns.js";
import { GERMANY } from "lib/data.js";
import { columns, sentences } from "lib/dom.js";
import { figure } from "lib/figure.js";
import { agesWithUnit, day, isKnown } from "lib/formats.js";
import { indicatorIn } from "lib/indicator.js";
import { map, markOnMap } from "lib/map.js";
import { nameOf, STATES } from "lib/places.js";
import { markRow, ranking } from "lib/ranking.js";
import { regionsOf } from "lib/regions.js";
import { t } from "lib/translate.js";
import { levelNamed, trendWord } from "lib/trend.js";

// Why a state has no figure of the newest week, or else its trend.
function standing(one, date) {
  if (one?.missing) return { trend: t("Reports missing") };
  if (!one?.now) return {};
  if (one.now.date !== date) return { trend: t("Only up to {day}", { day: day(one.now.date) }) };
  const trend = one.may_be_negative ? null : trendWord(one.now, one.source);
  const change = one.now.is_scarce ? null : one.now.change;
  return { ...one.now, trend, change, level: levelNamed(one.now.level)?.label };
}

// A map is often saved and passed on alone.
const caveats = ({ gets_nowcast, unit_kind }, states) =>
  sentences(
    gets_nowcast && t("The figures are as reported, and do not allow for late reports."),
    unit_kind === "count" && t("These are counts, so larger states have more."),
    ...[...states].filter(([, { value, trend }]) => !isKnown(value) && trend)
      .map(([id, { trend }]) => `${nameOf(id)}: ${trend}.`),
  );

export function byState(one) {
  const inRegion = (id) => {
    const there = id in regionsOf[one.name] ? indicatorIn(one.name, id, one.group) : null;
    return there?.group === one.group ? there : null;
  };
  const newest = Math.max(...STATES.map((id) => inRegion(id)?.now?.date ?? 0));
  if (!newest) return null;
  const states = new Map(
    STATES.map((
      id,
    ) => [id, standing(inRegion(id), newest)]),
  );
  const now = (id) => states.get(id);
  const values = STATES.map((id) => now(id).value);
  // Without the year's peak, the highest of a few summer cases would be as dark as winter.
  const peak = inRegion(GERMANY)?.now?.peak ?? 0;
  const { colourOf, keys } = one.may_be_negative
    ? signedClasses(values)
    : classes([...values, peak / 4]);
  const subject = one.group === "all" ? one.title : `${one.title}, ${agesWithUnit(one.group)}`;
  const measures = [
    { ...column.number(t("Reported"), one.decimals), savedLabel: subject, key: "value" },
    { ...column.wideOnly(column.number(t("Estimate"), one.decimals)), key: "estimate" },
    { ...column.wideOnly(column.change(t("Change in a week"))), key: "change" },
    { ...column.text(t("Trend")), key: "trend" },
    { ...column.wideOnly(column.text(t("Level"))), key: "level" },
  ];
  const table = {
    columns: [
      column.savedOnly(column.text(t("Id"))),
      { ...column.text(t("State")), key: "name" },
      ...measures,
    ],
    rows: STATES.map((id) => [id, nameOf(id), ...measures.map(({ key }) => now(id)[key])]),
  };
  const onChoose = (id) => chooseRegion(id === choices.region ? GERMANY : id);
  const title = t("{title} by state", { title: subject });
  const frame = { unit: `${one.when(newest)}: ${one.unit}`, source: one.source };
  const node = map({
    label: title,
    ids: STATES,
    colourOf: (id) => colourOf(now(id).value),
    linesOf: (
      id,
    ) => [{ label: t("Reported"), value: one.write(now(id).value) }, { label: now(id).trend }],
    onChoose,
  });
  const blanks = STATES.filter((id) => !isKnown(now(id).value))
    .map((id) => (now(id).trend === t("Reports missing") ? now(id).trend : t("No figure")));
  const unknown = blanks.length
    ? [{ label: [...new Set(blanks)].join(" / "), colour: UNKNOWN }]
    : [];
  const both = columns(
    figure({
      ...frame,
      id: "season-map",
      title,
      remark: caveats(one, states),
      content: { ...table, node, keys: [...(values.some(isKnown) ? keys : []), ...unknown] },
    }),
    figure({
      ...frame,
      id: "season-states",
      subject,
      title: t("The states compared"),
      unit: `${subject}. ${frame.unit}`,
      content: {
        ...table,
        node: ranking({ ...table, id: "sort_states", order: "-value", onChoose }),
      },
    }),
  );
  markOnMap(both, choices.region);
  markRow(both, choices.region);
  return both;
}
