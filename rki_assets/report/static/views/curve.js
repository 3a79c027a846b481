// A region's 7-day incidence: as known now, as published, and as estimated on the day.

import { INK, PUBLISHED } from "lib/colours.js";
import { caseFile, data, GERMANY } from "lib/data.js";
import { estimateSeries } from "lib/estimate.js";
import { figure, timeRange } from "lib/figure.js";
import { sevenDays } from "lib/formats.js";
import { nameOf } from "lib/places.js";
import { pointsOf, timeChart } from "lib/timechart.js";
import { t } from "lib/translate.js";

// Reads a list of incidences as curves.py packs it.
export function unpacked(text = "") {
  const { leading, last, missing } = data.cases.digits;
  const values = [];
  let tenths = 0;
  for (const digit of text) {
    if (leading.includes(digit)) {
      tenths = (tenths + leading.indexOf(digit)) * last.length;
    } else {
      values.push(digit === missing ? null : (tenths + last.indexOf(digit)) / 10);
      tenths = 0;
    }
  }
  return values;
}

export const caseUnit = () => t("cases per 100,000 people in 7 days");

export function curve(id, region, remark) {
  const curves = region === GERMANY ? data.cases.national : data.cases.regional;
  const [length, controls] = timeRange(id, "3m");
  const from = curves.days.at(-1) - length;
  const published = (values) => pointsOf(curves.published_days, values, from);
  const series = [
    {
      label: t("As known now"),
      kind: "line",
      colour: INK,
      points: pointsOf(curves.days, unpacked(curves.known[region]), from),
    },
    {
      label: t("As published"),
      kind: "dots",
      colour: PUBLISHED,
      points: published(unpacked(curves.published[region])),
    },
    ...estimateSeries(published(JSON.parse(curves.nowcast[region] ?? "[]"))),
  ];
  return figure({
    id,
    title: t("COVID-19 incidence, {place}", { place: nameOf(region) }),
    unit: caseUnit(),
    source: caseFile,
    controls,
    remark,
    content: timeChart({
      series,
      heading: sevenDays,
      dayLabel: t("7 days to"),
      decimals: 1,
      isTall: region.length === 2,
    }),
  });
}
