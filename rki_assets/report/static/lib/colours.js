// Blue against orange stays distinct with every common colour blindness.

import { count, roundStep } from "lib/axes.js";
import { isKnown, short } from "lib/formats.js";
import { t } from "lib/translate.js";

export const INK = "#1c2733";
export const MUTED = "#56626f";
export const PUBLISHED = "#b85400";
export const NOWCAST = "#0b6bb0";
export const BAND = "#b5d7f0";
export const FORECAST = "#5b2f9e";
export const FAN = ["#bfa8e6", "#e4daf5"];
export const UNKNOWN = "#c4cad1";
export const EARLIER = ["#c9772b", "#5a9e8f", "#9b7fb8", "#8f9aa6", "#c9b35a"];
export const AGES = [
  "#d55e00",
  "#e69f00",
  "#009e73",
  "#56b4e9",
  "#0072b2",
  "#cc79a7",
  INK,
  "#8f9aa6",
];
const SHADES = ["#fdf0d5", "#fbd49c", "#f6ab63", "#e67e3c", "#c4532a", "#923024", "#571820"];

// A dark line cannot be seen on these.
export const isDark = (colour) => SHADES.slice(-3).includes(colour);

const BELOW_AND_ABOVE = ["#5b9fd0", "#bcdaf0", "#f4f6f8", "#fbd49c", "#e67e3c"];

// A few extreme values share the last class, so that the others stay apart.
function equalSteps(sorted) {
  const top = sorted[Math.floor(0.97 * sorted.length)];
  const step = roundStep(top, SHADES.length);
  const limits = count(SHADES.length - 1).map((at) => Number(((at + 1) * step).toPrecision(3)));
  return limits.filter((limit) => limit <= top);
}

// For values over time, where one wave may be a hundred times another.
export const growingSteps = (sorted) =>
  count(7).flatMap((power) => [1, 2, 5].map((digit) => (digit * 10 ** power) / 10))
    .filter((limit) => limit <= sorted.at(-1)).slice(1 - SHADES.length);

export function classes(values, steps = equalSteps) {
  const limits = steps(values.filter((value) => value > 0).sort((a, b) => a - b));
  const shade = (at) => SHADES[Math.round((at * (SHADES.length - 1)) / (limits.length || 1))];

  function label(at) {
    if (!at) return limits.length ? t("under {value}", { value: short(limits[0]) }) : "> 0";
    return short(limits[at - 1]) + (at === limits.length ? "+" : `–${short(limits[at])}`);
  }

  function colourOf(value) {
    if (!isKnown(value)) return UNKNOWN;
    return value > 0 ? shade(limits.filter((limit) => limit <= value).length) : "#fff";
  }

  const zero = values.includes(0) ? [{ label: "0", colour: "#fff" }] : [];
  const keys = count(limits.length + 1).map((at) => ({ label: label(at), colour: shade(at) }));
  return { colourOf, keys: [...zero, ...keys] };
}

// For values with a sign. The middle class lies around zero.
export function signedClasses(values) {
  const step = roundStep(Math.max(...values.map((value) => Math.abs(value ?? 0))), 3);
  const limits = [-2, -1, 1, 2].map((factor) => factor * step);
  const labels = [
    t("under {value}", { value: short(limits[0]) }),
    ...count(3).map((at) =>
      t("{low} to {high}", { low: short(limits[at]), high: short(limits[at + 1]) })
    ),
    `${short(limits[3])}+`,
  ];
  return {
    colourOf: (value) =>
      isKnown(value) ? BELOW_AND_ABOVE[limits.filter((limit) => limit <= value).length] : UNKNOWN,
    keys: labels.map((label, at) => ({ label, colour: BELOW_AND_ABOVE[at] })),
  };
}
