// Where figures come from, and what must be said wherever they go.

import { today } from "lib/calendar.js";
import { caseFile, data } from "lib/data.js";
import { day } from "lib/formats.js";
import { t } from "lib/translate.js";

export const loadedSources = Object.values(data.sources).filter((source) => source.published);
export const hasOnlyCases = loadedSources.length === 1 && loadedSources[0] === caseFile;

// A credit starts with its publishers, which may need translating. The title after them does not.
export const inOwnWords = (credit) => credit?.replace(/^[^,]+/, (names) => t(names));
export const credit = (
  source,
) => (source.simulated ? t("Simulated data") : inOwnWords(source.credit));

export const origin = (source) =>
  t("Source: {source}. Published on {day}.", {
    source: credit(source).replace("Robert Koch-Institut", "RKI"),
    day: day(source.published),
  });

export const erratumInWords = ({ text, credit }) =>
  t("Erratum: {text} ({credit})", { text: t(text), credit: t(credit) });

// A saved file has left the page, and with it the page's notices.
export const caveats = (source) =>
  [
    data.is_simulated && `${t("Simulated data.")} ${t("Do not quote it.")}`,
    ...(source.errata ?? []).map(erratumInWords),
  ].filter(Boolean);

export const nothingToCompare = (source) =>
  source.loaded === 1
    ? t("Only one publication is loaded, so there is nothing to compare it with.")
    : t("No publication from an earlier week has these figures, so no revisions are shown.");

// The page's age by the reader's clock, if every source should have had news since.
export function daysOutOfDate() {
  const real = loadedSources.filter((source) => !source.simulated);
  const age = today() - Math.max(...real.map((source) => source.last_news));
  const going = real.filter((source) => !source.is_past);
  return real.length && going.every((source) => age > source.late_after) ? age : 0;
}
