// A nowcast as two series of a chart. Its points are [low, median, high], or null.

import { BAND, NOWCAST } from "lib/colours.js";
import { t } from "lib/translate.js";

export function estimateSeries(quantiles) {
  const of = (pick) => new Map([...quantiles].map(([day, all]) => [day, all && pick(all)]));
  return [
    { label: t("Estimate"), kind: "dashed", colour: NOWCAST, points: of((all) => all[1]) },
    { label: t("95% interval"), kind: "band", colour: BAND, points: of((all) => [all[0], all[2]]) },
  ];
}
