// The kinds of table column: how each shows a value, and what it writes to CSV.

import { isoDate } from "lib/calendar.js";
import * as format from "lib/formats.js";

const rounded = (value, decimals) => Number(value.toFixed(decimals));

export const text = (label) => ({ label, isText: true, show: (value) => value ?? "" });
export const day = (label) => ({ label, isText: true, show: format.day, save: isoDate });

export const number = (label, decimals = 0) => ({
  label,
  show: (value) => format.number(value, decimals),
  save: (value) => Number(value.toLocaleString("en", exactly(decimals))),
});

// Intl rounds 0.15 up and toFixed rounds it down; the file must agree with the page.
const exactly = (decimals) => ({ maximumFractionDigits: decimals, useGrouping: false });

export const percent = (label, show = format.percent) => ({
  label,
  savedLabel: `${label} (%)`,
  show,
  save: (share) => rounded(100 * share, 2),
});

export const change = (label) => percent(label, format.change);
export const savedOnly = (column) => ({ ...column, isSavedOnly: true });
export const wideOnly = (column) => ({ ...column, class: "wide-only" });
