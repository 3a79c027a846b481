// The counties of the chosen region: search, map and table.

import { choices } from "lib/address.js";
import { classes, UNKNOWN } from "lib/colours.js";
import * as column from "lib/columns.js";
import { caseFile, data, GERMANY } from "lib/data.js";
import { byId, html, sentences } from "lib/dom.js";
import { figure } from "lib/figure.js";
import { change, number } from "lib/formats.js";
import { map, markOnMap } from "lib/map.js";
import { nameOf, STATES } from "lib/places.js";
import { markRow, ranking, revealMarkedRow } from "lib/ranking.js";
import { search } from "lib/search.js";
import { t } from "lib/translate.js";
import { trendWord } from "lib/trend.js";
import { lastWeek, regionRow } from "views/cases.js";
import { countiesIn, showCounty, shownCounty } from "views/county.js";
import { caseUnit } from "views/curve.js";

const of = (id) => data.cases.regions[id];
const frame = () => ({ unit: `${lastWeek()}: ${caseUnit()}`, source: caseFile });

function values() {
  const columns = [
    column.savedOnly(column.text(t("Id"))),
    { ...column.text(t("County")), key: "name" },
    { ...column.wideOnly(column.number(t("Cases"))), key: "cases_7d" },
    { ...column.number(t("Incidence"), 1), key: "incidence_7d" },
    { ...column.wideOnly(column.change(t("Change in a week"))), key: "change" },
    { ...column.text(t("Trend")), key: "trend" },
    { ...column.savedOnly(column.number(t("A week earlier"), 1)), key: "week_before" },
  ];
  return { columns, rows: countiesIn(choices.region).map((id) => regionRow(id, columns)) };
}

export const countiesHeading = () => [
  html("h2", {}, t("The counties of {place}", { place: nameOf(choices.region) })),
  html(
    "p",
    {},
    t("COVID-19 as published, against what was published a week earlier. SK marks a city, LK a district; Berlin’s twelve boroughs count as counties."),
  ),
];

export function countySearch() {
  const largestFirst = countiesIn(GERMANY).sort((a, b) => of(b).population - of(a).population);
  return search([...largestFirst, ...STATES], showCounty);
}

export function countyMap() {
  const ids = countiesIn(choices.region).filter((id) => data.places[id].path);
  const undrawn = countiesIn(choices.region).filter((id) => data.places[id].within).map((id) =>
    t("{name}, at {incidence}, has no outline here and lies within {county}.", {
      name: nameOf(id),
      incidence: number(of(id).incidence_7d, 1),
      county: nameOf(data.places[id].within),
    })
  );
  const { colourOf, keys } = classes(ids.map((id) => of(id).incidence_7d));
  const silent = ids.some((id) => of(id).is_silent)
    ? [{ label: t("May be behind with reports"), colour: UNKNOWN }]
    : [];
  const title = t("COVID-19 incidence by county, {place}", { place: nameOf(choices.region) });
  const node = map({
    label: title,
    ids,
    colourOf: (id) => (of(id).is_silent ? UNKNOWN : colourOf(of(id).incidence_7d)),
    linesOf: (id) => [
      { label: t("Incidence"), value: number(of(id).incidence_7d, 1) },
      { label: t("Change in a week"), value: change(of(id).change) },
      { label: t("Trend"), value: trendWord(of(id), caseFile) },
    ],
    onChoose: showCounty,
  });
  return figure({
    ...frame(),
    id: "map",
    title,
    remark: sentences(...undrawn),
    content: { ...values(), node, keys: [...keys, ...silent] },
  });
}

export function countyTable() {
  const table = values();
  const node = ranking({ ...table, id: "sort", order: "-incidence_7d", onChoose: showCounty });
  return figure({
    ...frame(),
    id: "ranking",
    title: t("All counties, {place}", { place: nameOf(choices.region) }),
    remark: table.rows.length > 20 &&
      html("span", { class: "on-paper" }, t("Only the first 20 are printed.")),
    content: { ...table, node },
  });
}

let marked;

// The map and the table are large, so a new county only moves their marks.
export function markCounty() {
  markOnMap(byId("map"), shownCounty());
  markRow(byId("ranking"), shownCounty());
  // Someone who sorts wants to see the top.
  if (marked !== shownCounty()) revealMarkedRow(byId("ranking"));
  marked = shownCounty();
  byId("search").value = choices.county ? nameOf(choices.county) : "";
}
