// Tables that set a few indicators side by side for every state, each at its own newest date.

import { choices, chooseRegion } from "lib/address.js";
import * as column from "lib/columns.js";
import { data, GERMANY } from "lib/data.js";
import { html } from "lib/dom.js";
import { figure } from "lib/figure.js";
import { isKnown, signed } from "lib/formats.js";
import { indicatorIn } from "lib/indicator.js";
import { nameOf, STATES } from "lib/places.js";
import { markRow, ranking } from "lib/ranking.js";
import { t } from "lib/translate.js";

export const comparisons = () =>
  data.comparisons.map((one) => ({
    ...one,
    headings: Object.entries(one.headings).filter(([name]) => name in data.indicators),
  })).filter(({ headings }) => headings.length);

// Each column has the function that gives its value for a region and date.
function columnsOf(name, heading) {
  const { decimals, regions } = data.indicators[name];
  const read =
    (pick) => (id, date) => (id in regions ? pick(indicatorIn(name, id)).get(date) : null);
  const [value, expected] = [read((one) => one.points), read((one) => one.detail("expected"))];
  const own = { ...column.number(t(heading), decimals), key: name, value };
  if (!Object.values(regions).some(({ details }) => details.expected)) return [own];
  const excess = (...at) =>
    isKnown(value(...at)) && isKnown(expected(...at)) ? value(...at) - expected(...at) : null;
  return [
    column.wideOnly(own),
    {
      ...column.wideOnly(column.number(t("Expected"), decimals)),
      key: "expected",
      value: expected,
    },
    { label: t("Excess"), show: (one) => signed(one, decimals), key: "excess", value: excess },
  ];
}

function comparison({ id, title, remark, headings }) {
  const [[first]] = headings;
  const measures = headings.flatMap(([name, heading]) => columnsOf(name, heading));
  const places = [GERMANY, ...STATES].filter((place) => data.indicators[first].regions[place]?.now);
  if (!places.length) return null;
  const rows = places.map((place) => {
    const { now: { date }, missing, extrapolated } = indicatorIn(first, place);
    const caveat = missing
      ? t("Reports missing")
      : extrapolated.includes(date)
      ? t("Extrapolated")
      : null;
    return [place, nameOf(place), date, ...measures.map(({ value }) => value(place, date)), caveat];
  });
  const { dayLabel, source } = indicatorIn(first, places[0]);
  const columns = [
    column.savedOnly(column.text(t("Id"))),
    { ...column.text(t("Region")), key: "name" },
    column.day(dayLabel),
    ...measures,
    column.wideOnly(column.text(t("Remark"))),
  ];
  const order = `-${first}`;
  const node = ranking({ id: `sort_${id}`, columns, rows, order, onChoose: chooseRegion });
  markRow(node, choices.region);
  return figure({
    id,
    title: t(title),
    source,
    remark: t(remark),
    content: { columns, rows, node },
  });
}

export const burden = () =>
  comparisons().length > 0 && [html("h2", {}, t("Severe illness")), comparisons().map(comparison)];
