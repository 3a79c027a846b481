// Intensive care beds. Ever fewer wards report, so only the share occupied compares across years.

import { data } from "lib/data.js";
import { columns, note } from "lib/dom.js";
import { indicatorIn } from "lib/indicator.js";
import { isKnown } from "lib/formats.js";
import { regionsOf } from "lib/regions.js";
import { t } from "lib/translate.js";
import { seasonChart } from "views/season_charts.js";

const BEDS = [data.beds.occupied, data.beds.free];

export const isAboutBeds = ({ name, region }) =>
  BEDS.includes(name) &&
  BEDS.every((one) => data.indicators[one]?.ended_on === null && region in regionsOf[one]);

export const wards = (region) => indicatorIn(BEDS[0], region).detail("sample");

// In per cent, by day.
export function occupancy(region) {
  const [occupied, free] = BEDS.map((name) => indicatorIn(name, region).points);
  const share = (used, left) =>
    isKnown(used) && isKnown(left) && used + left > 0 ? (100 * used) / (used + left) : null;
  return new Map([...occupied].map(([date, used]) => [date, share(used, free.get(date))]));
}

export function bedCharts(one) {
  const chart = (id, title, unit, points, decimals) =>
    points.size > 0 && seasonChart(id, { ...one, title, unit, points, decimals });
  return [
    columns(
      seasonChart("season-chart", { ...one, standsAlone: true }),
      chart(
        "occupancy",
        t("Share of intensive care beds occupied"),
        t("per cent of the beds for adults"),
        occupancy(one.region),
        1,
      ),
    ),
    note(
      t("The number of beds depends on how many wards report, so earlier years are shown as the share occupied."),
    ),
    columns(
      chart(
        "wards",
        t("Intensive care wards that report"),
        t("wards for adults"),
        wards(one.region),
        0,
      ),
    ),
  ];
}
