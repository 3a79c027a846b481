// Nowcasts and forecasts as series of a chart.

import { BAND, FAN, FORECAST, NOWCAST } from "lib/colours.js";
import { t } from "lib/translate.js";

const picked = (quantiles, pick) =>
  new Map([...quantiles].map(([day, all]) => [day, all && pick(all)]));

// Its points are [low, median, high], or null.
export function estimateSeries(quantiles) {
  const of = (pick) => picked(quantiles, pick);
  return [
    { label: t("Estimate"), kind: "dashed", colour: NOWCAST, points: of((all) => all[1]) },
    { label: t("95% interval"), kind: "band", colour: BAND, points: of((all) => [all[0], all[2]]) },
  ];
}

// Its points are the quantiles 2.5, 25, 50, 75 and 97.5%. The fan is drawn from the newest week.
export function forecastSeries({ forecast, estimates, now }) {
  const [low, median, high] = estimates.get(now.date) ?? Array(3).fill(now.value);
  const start = [low, median, median, median, high];
  const part = (label, kind, colour, pick) => ({
    label,
    kind,
    colour,
    points: picked(forecast, pick),
    drawn: picked([[now.date, start], ...forecast], pick),
  });
  return [
    part(t("Forecast"), "dashed", FORECAST, (all) => all[2]),
    part(t("50% range"), "band", FAN[0], (all) => [all[1], all[3]]),
    part(t("95% range"), "band", FAN[1], (all) => [all[0], all[4]]),
  ];
}
