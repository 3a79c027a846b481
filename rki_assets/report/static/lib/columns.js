// The kinds of table column: how each shows a value, and what it writes to CSV.

import { isoDate } from "lib/calendar.js";
import * as format from "lib/formats.js";

// As on the page: toFixed would round 0.15 down.
const rounded = (value, decimals) =>
  Number(value.toLocaleString("en", { maximumFractionDigits: decimals, useGrouping: false }));

export const text = (label) => ({ label, isText: true, show: (value) => value ?? "" });
export const day = (label) => ({ label, isText: true, show: format.day, save: isoDate });

export const number = (label, decimals = 0) => ({
  label,
  show: (value) => format.number(value, decimals),
  save: (value) => rounded(value, decimals),
});

export const percent = (label, show = format.percent) => ({
  label,
  savedLabel: `${label} (%)`,
  show,
  save: (share) => rounded(100 * share, 2),
});

export const change = (label) => percent(label, format.change);
export const savedOnly = (column) => ({ ...column, isSavedOnly: true });
export const wideOnly = (column) => ({ ...column, class: "wide-only" });
