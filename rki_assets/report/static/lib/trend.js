// A trend or a level in words, exactly as the database gives it.

import { html } from "lib/dom.js";
import { change, isKnown } from "lib/formats.js";
import { t } from "lib/translate.js";

const ARROWS = { rising: "↗", falling: "↘", steady: "→" };

const directionWord = (trend, source) =>
  (source.is_past
    ? { rising: t("Was rising"), falling: t("Was falling"), steady: t("Was steady") }
    : { rising: t("Rising"), falling: t("Falling"), steady: t("Steady") })[trend];

// For a table: the direction, or why there is none.
export const trendWord = ({ trend, no_trend }, source) =>
  directionWord(trend, source) ?? {
    "reports missing": t("Reports missing"),
    unconfirmed: t("Unconfirmed"),
    "no comparison": t("No comparison"),
    "too low": t("Too low"),
    "too uncertain": t("Too uncertain"),
  }[no_trend];

export function trendLine({ trend, no_trend, change: share }, source) {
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
  return html(
    "p",
    { class: `trend ${trend}` },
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

export function levelLine({ now, has_seasons, missing, isUnconfirmed }) {
  if (isUnconfirmed) return null;
  const level = levelNamed(now.level);
  if (!level) return has_seasons && !missing && html("p", {}, t("Too few seasons for a level"));
  const badge = html("b", { class: "badge", style: `background: ${level.colour}` }, level.label);
  return html("p", { class: "level" }, t("Level"), " ", badge);
}
