// A trend or a level in words, exactly as the database gives it.

import { html } from "lib/dom.js";
import { change, isKnown, percent } from "lib/formats.js";
import { t } from "lib/translate.js";

const ARROWS = { rising: "↗", falling: "↘", steady: "→" };

const directionWord = (trend, source) =>
  (source.is_past
    ? { rising: t("Was rising"), falling: t("Was falling"), steady: t("Was steady") }
    : { rising: t("Rising"), falling: t("Falling"), steady: t("Steady") })[trend];

// For a table: the direction, or why there is none.
export const trendWord = ({ trend, no_trend, is_scarce }, source) =>
  is_scarce ? t("Hardly any") : directionWord(trend, source) ?? {
    "reports missing": t("Reports missing"),
    unconfirmed: t("Unconfirmed"),
    "no comparison": t("No comparison"),
    "too low": t("Too low"),
    "too uncertain": t("Too uncertain"),
  }[no_trend];

// Its colour says whether the news is good, where that is known.
export function trendLine(now, source, aRiseIs = "bad") {
  const { trend, no_trend, change: share, is_scarce, value } = now;
  // A handful more or fewer is no trend.
  if (is_scarce) {
    return html(
      "p",
      { class: "trend" },
      html("b", {}, value ? t("Hardly any") : t("None reported")),
    );
  }
  if (!trend) {
    const reasons = {
      "reports missing": t("No trend: reports are missing"),
      unconfirmed: t("Unconfirmed: far from all earlier figures"),
      "too low": t("No trend: the figures are too low"),
      "too uncertain": t("No trend: the change is too uncertain"),
      "no comparison": t("No trend: nothing to compare it with"),
    };
    return html("p", { class: "trend unknown" }, reasons[no_trend]);
  }
  const arrow = html("span", { "aria-hidden": true }, ARROWS[trend], " ");
  const aFallIs = { good: "bad", bad: "good" }[aRiseIs];
  return html(
    "p",
    { class: `trend ${{ rising: aRiseIs, falling: aFallIs }[trend] ?? ""}` },
    html("b", {}, arrow, directionWord(trend, source)),
    isKnown(share) && [" ", html("span", {}, t("{change} in a week", { change: change(share) }))],
  );
}

// In rising order. Each level but the first begins at one of the database's thresholds.
export const levels = () => [
  { name: "baseline", label: t("Baseline"), colour: "#e8ebef" },
  { name: "low", label: t("Low"), colour: "#fffae6" },
  { name: "moderate", label: t("Moderate"), colour: "#fdefd0" },
  { name: "high", label: t("High"), colour: "#fbdfc6" },
  { name: "very high", label: t("Very high"), colour: "#f5cdc8" },
];

export const levelNamed = (name) => levels().find((level) => level.name === name);

// Where there is no level, the past year's peak gives a sense of size.
// `weeks` is set while the figures span less than a year.
function againstPeak({ now: { figure, peak, weeks }, write }) {
  if (figure >= peak) {
    return weeks ? t("The {weeks}-week high", { weeks }) : t("A twelve-month high");
  }
  const isTiny = figure > 0 && figure / peak < 0.005;
  const share = isTiny ? "<" + percent(0.01, 0) : percent(Math.min(figure / peak, 0.99), 0);
  const values = { share, weeks, peak: write(peak) };
  return weeks
    ? t("{share} of the {weeks}-week high ({peak})", values)
    : t("{share} of the twelve-month high ({peak})", values);
}

export function levelLine(one) {
  const { now, missing, isUnconfirmed, may_be_negative } = one;
  if (isUnconfirmed || missing || may_be_negative) return null;
  const level = levelNamed(now.level);
  if (!level) return now.peak > 0 && html("p", { class: "peak" }, againstPeak(one));
  const badge = html("b", { class: "badge", style: `background: ${level.colour}` }, level.label);
  return html("p", { class: "level" }, t("Level"), " ", badge);
}
