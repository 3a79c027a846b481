// What the newest case publication changed, and how earlier headlines have grown since.

import { choices } from "lib/address.js";
import { PUBLISHED, UNKNOWN } from "lib/colours.js";
import * as column from "lib/columns.js";
import { caseFile, data } from "lib/data.js";
import { columns, html } from "lib/dom.js";
import { figure } from "lib/figure.js";
import { change, day, number } from "lib/formats.js";
import { nameOf } from "lib/places.js";
import { nothingToCompare } from "lib/sources.js";
import { timeChart } from "lib/timechart.js";
import { t, tn } from "lib/translate.js";

function summary(before) {
  const { added = 0, added_late = 0, removed = 0 } = data.cases.revision[choices.region]?.[0] ?? {};
  const values = {
    before: day(before),
    added: tn("{count} case", "{count} cases", added),
    late: number(added_late),
    removed: number(removed),
    last: day(data.cases.newest.publication_date - 1),
  };
  return added || removed
    ? t(
      "Each publication restates the past. Against that of {before}, this one adds {added}, {late} of them to days before {last}, and takes away {removed}. A case that moved to another county, age or day counts as both.",
      values,
    )
    : t(
      "Each publication restates the past. Against that of {before}, this one changes no count of cases.",
      values,
    );
}

function byDay(place) {
  const days = data.cases.changed_days[choices.region];
  const of = (value) => new Map(days.map((one) => [one.day, value(one)]));
  const series = [
    {
      label: t("Known before"),
      kind: "dots",
      colour: PUBLISHED,
      points: of((one) => one.cases - one.change),
    },
    { label: t("Known now"), kind: "bars", colour: UNKNOWN, points: of((one) => one.cases) },
  ];
  return figure({
    id: "changes",
    title: t("Cases by day of report, {place}", { place }),
    source: caseFile,
    content: timeChart({ series, heading: day, dayLabel: t("Day"), decimals: 0, isTall: true }),
  });
}

function thenAndNow(place, weeks) {
  const columns = [
    column.day(t("Published")),
    column.number(t("Then")),
    column.number(t("Now")),
    column.percent(t("Change"), (share) => change(share, 1)),
  ];
  const rows = weeks.map((
    { publication_date, published, known },
  ) => [publication_date, published, known, published ? known / published - 1 : null]);
  return figure({
    id: "then-and-now",
    title: t("7-day cases then and now, {place}", { place }),
    source: caseFile,
    content: { columns, rows },
  });
}

export function revisions() {
  const [place, weeks] = [nameOf(choices.region), data.cases.revised_weeks[choices.region]];
  return [
    html("h2", {}, t("How COVID-19 figures were revised")),
    weeks
      ? [
        html("p", {}, summary(weeks[0].publication_date)),
        columns(byDay(place), thenAndNow(place, weeks)),
      ]
      : html("p", {}, nothingToCompare(caseFile)),
  ];
}
