// COVID-19 by age: incidence week by week, and case fatality.

import { choices } from "lib/address.js";
import * as column from "lib/columns.js";
import { caseFile, data } from "lib/data.js";
import { html } from "lib/dom.js";
import { figure, timeRange } from "lib/figure.js";
import { ages, percent } from "lib/formats.js";
import { heatMap } from "lib/heatmap.js";
import { nameOf } from "lib/places.js";
import { t } from "lib/translate.js";
import { unpacked } from "views/curve.js";

function byWeek(place) {
  const { sundays, unfinished, regions } = data.cases.ages;
  const [length, controls] = timeRange("heat", "1y");
  const last = (list) => list.slice(-Math.round(length / 7));
  const groups = regions[choices.region].map(({ age_group, incidence }) => ({
    label: ages(age_group),
    values: last(unpacked(incidence)),
  }));
  return figure({
    id: "heat",
    title: t("COVID-19 incidence by age, {place}", { place }),
    unit: t("cases per 100,000 people of that age in a week, as known now"),
    source: caseFile,
    controls,
    content: heatMap({ sundays: last(sundays), groups, unfinished }),
  });
}

function fatality(place) {
  const show = (
    share,
  ) => (share > 0 && share < 0.00005 ? `<${percent(0.0001, 2)}` : percent(share, 2));
  const share = (label) => column.percent(label, show);
  const columns = [
    column.text(t("Age")),
    column.number(t("Cases")),
    column.number(t("Deaths")),
    column.wideOnly(share(t("Female"))),
    column.wideOnly(share(t("Male"))),
    share(t("Fatality")),
  ];
  const rows = (data.cases.fatality[choices.region] ?? []).map((
    one,
  ) => [ages(one.age_group), one.cases, one.deaths, one.female, one.male, one.everyone]);
  return figure({
    id: "fatality",
    title: t("Case fatality since 2020, {place}", { place }),
    source: caseFile,
    remark: t(
      "Deaths per reported case, not per infection: many infections are never reported, and recent cases may still end in death. The totals include unknown age and gender.",
    ),
    content: { columns, rows },
  });
}

export function whoIsAffected() {
  const place = nameOf(choices.region);
  return [html("h2", {}, t("Whom COVID-19 affects")), byWeek(place), fatality(place)];
}
