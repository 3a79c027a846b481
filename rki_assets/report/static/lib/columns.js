// The kinds of table column: how each shows a value. A saved file has it unrounded.

import { isoDate } from "lib/calendar.js";
import * as format from "lib/formats.js";

export const text = (label) => ({ label, isText: true, show: (value) => value ?? "" });
export const day = (label) => ({ label, isText: true, show: format.day, save: isoDate });

export const number = (label, decimals = 0) => ({
  label,
  show: (value) => format.number(value, decimals),
});

export const percent = (label, show = format.percent) => ({
  label,
  savedLabel: `${label} (%)`,
  show,
  // Fifteen digits drop the noise that the multiplication adds.
  save: (share) => Number((100 * share).toPrecision(15)),
});

export const change = (label) => percent(label, format.change);
export const savedOnly = (column) => ({ ...column, isSavedOnly: true });
export const wideOnly = (column) => ({ ...column, class: "wide-only" });
