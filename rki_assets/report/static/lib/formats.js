// Numbers, days and ages as the chosen language writes them. A missing figure is a dash.

import { choices } from "lib/address.js";
import { isoWeek, toDate } from "lib/calendar.js";
import { t } from "lib/translate.js";

const formatters = new Map();
export const isKnown = (value) => value !== null && value !== undefined;

// Plain "en" would put the month before the day.
export const locale = () => (choices.lang === "en" ? "en-GB" : choices.lang);

function write(Format, options, value) {
  const key = locale() + JSON.stringify(options);
  if (!formatters.has(key)) formatters.set(key, new Format(locale(), options));
  return formatters.get(key).format(value);
}

const writeNumber = (options, value) =>
  isKnown(value) ? write(Intl.NumberFormat, options, value).replace("-", "−") : "–";
const fixed = (decimals) => ({ minimumFractionDigits: decimals, maximumFractionDigits: decimals });

export const number = (value, decimals = 0) => writeNumber(fixed(decimals), value);
export const short = (value) => writeNumber({ maximumFractionDigits: 3 }, value);
export const signed = (value, decimals = 0) =>
  writeNumber({ signDisplay: "exceptZero", ...fixed(decimals) }, value);
export const percent = (share, decimals = 1) =>
  writeNumber({ style: "percent", ...fixed(decimals) }, share);
export const change = (share, decimals = 0) =>
  writeNumber({ style: "percent", signDisplay: "exceptZero", ...fixed(decimals) }, share);

export const dayPart = (value, parts) =>
  write(Intl.DateTimeFormat, { timeZone: "UTC", ...parts }, toDate(value));
export const dayAndMonth = (value) => dayPart(value, { day: "numeric", month: "short" });
export const day = (value) =>
  isKnown(value) ? dayPart(value, { day: "numeric", month: "short", year: "numeric" }) : "–";

export const week = (sunday) =>
  t("Week {week}, to {day}", { week: isoWeek(sunday).week, day: day(sunday) });
export const sevenDays = (last) => t("7 days to {day}", { day: day(last) });

export function ages(group) {
  if (group === "all") return t("All ages");
  if (group === "unknown") return t("Unknown");
  return /^A\d/.test(group) ? group.replace(/A0?/g, "").replace("-", "–") : group;
}

export const agesWithUnit = (group) =>
  /^A\d/.test(group) ? t("{ages} years", { ages: ages(group) }) : ages(group);
