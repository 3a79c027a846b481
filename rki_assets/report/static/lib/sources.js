// Where figures come from, and whether more are coming.

import { today } from "lib/calendar.js";
import { caseFile, data } from "lib/data.js";
import { t } from "lib/translate.js";

export const loadedSources = Object.values(data.sources).filter((source) => source.published);
export const hasOnlyCases = loadedSources.length === 1 && loadedSources[0] === caseFile;

export const credit = (source) => (source.simulated ? t("Simulated data") : source.credit);

// Judged on the page's own day: from an old page nobody can tell whether a source went on.
const silence = (source) => (source.published ? data.day - source.last_news : 0);
export const hasEnded = (source) => silence(source) > source.ended_after;
export const isStale = (source) => silence(source) > source.stale_after;

// By the reader's clock.
export function daysOutOfDate() {
  const real = loadedSources.filter((source) => !source.simulated);
  const age = today() - Math.max(...real.map((source) => source.last_news));
  const current = real.filter((source) => !hasEnded(source));
  return current.length && current.every((source) => age > source.stale_after) ? age : 0;
}
