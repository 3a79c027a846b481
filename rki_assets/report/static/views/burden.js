// Tables that set a few indicators side by side for every state, each at its own newest date.

import { choices, chooseRegion } from "lib/address.js";
import * as column from "lib/columns.js";
import { data, GERMANY } from "lib/data.js";
import { html, sentences } from "lib/dom.js";
import { figure } from "lib/figure.js";
import { isKnown, signed } from "lib/formats.js";
import { indicatorIn } from "lib/indicator.js";
import { STATES } from "lib/places.js";
import { markRow, ranking } from "lib/ranking.js";
import { regionsOf } from "lib/regions.js";
import { t } from "lib/translate.js";
import { isAboutBeds, occupancy, wards } from "views/beds.js";

export const comparisons = () =>
  data.comparisons.map((one) => ({
    ...one,
    headings: Object.entries(one.headings).filter(([name]) =>
      name in data.indicators && !data.indicators[name].ended_on
    ),
  })).filter(({ headings }) => headings.length);

function comparableBeds(name, regions) {
  const share = (id, date) => (isAboutBeds({ name, region: id }) ? occupancy(id).get(date) : null);
  const reporting = (id, date) => (id in regions ? wards(id).get(date) : null);
  return [
    { ...column.number(t("Occupied (%)"), 1), key: "occupancy", value: share },
    { ...column.wideOnly(column.number(t("Wards"))), key: "wards", value: reporting },
  ];
}

// Each column has the function that gives its value for a region and date.
function columnsOf(name, heading) {
  const [{ decimals }, regions] = [data.indicators[name], regionsOf[name]];
  const read =
    (pick) => (id, date) => (id in regions ? pick(indicatorIn(name, id)).get(date) : null);
  const [value, expected] = [read((one) => one.points), read((one) => one.detail("expected"))];
  const own = { ...column.number(t(heading), decimals), key: name, value };
  if (name === data.beds.occupied) return [column.wideOnly(own), ...comparableBeds(name, regions)];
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
  const places = [GERMANY, ...STATES].filter((place) => regionsOf[first][place]?.now);
  if (!places.length) return null;
  const regions = places.map((place) => indicatorIn(first, place));
  const isExtrapolated = ({ extrapolated, now }) => extrapolated.includes(now.date);
  const caveat = (one) =>
    (one.missing && t("Reports missing")) || (one.isUnconfirmed && t("Unconfirmed")) ||
    (isExtrapolated(one) ? t("Extrapolated") : null);
  const rows = regions.map((one) => [
    ...[one.region, one.place, one.now.date],
    ...measures.map(({ value }) => (one.missing ? null : value(one.region, one.now.date))),
    caveat(one),
  ]);
  const [{ dayLabel, source, when }] = regions;
  const newest = Math.max(...regions.map(({ now }) => now.date));
  const behind = regions.filter(({ now }) => now.date < newest)
    .map(({ place, now }) => `${place}: ${when(now.date)}`);
  const columns = [
    column.savedOnly(column.text(t("Id"))),
    { ...column.text(t("Region")), key: "name" },
    (behind.length ? column.wideOnly : column.savedOnly)(column.day(dayLabel)),
    ...measures,
    column.wideOnly(column.text(t("Remark"))),
  ];
  const order = `-${first}`;
  const node = ranking({ id: `sort_${id}`, columns, rows, order, onChoose: chooseRegion });
  markRow(node, choices.region);
  return figure({
    id,
    title: t(title),
    unit: [when(newest), ...behind].join(" · "),
    source,
    remark: sentences(
      t(remark),
      regions.some(isExtrapolated) && t("The source has extrapolated the newest figures."),
    ),
    content: { columns, rows, node },
  });
}

export const burden = () =>
  comparisons().length > 0 && [html("h2", {}, t("Severe illness")), comparisons().map(comparison)];
