// Why an indicator's reports count as missing.

import { day, isKnown } from "lib/formats.js";
import { sentences } from "lib/dom.js";
import { t } from "lib/translate.js";

export const causeInWords = (cause) =>
  ({
    silent: t("The figures have dropped to next to nothing, while other regions go on."),
    absent: t("The source has no figures for it, while other regions go on."),
    sister: t("The figures are far below what a related indicator suggests."),
    parts: t("Some regions have fallen silent, so the total is too low."),
  })[cause];

export function missingInWords({ missing, place, write }) {
  const { first_date, cause, observed, expected } = missing;
  return sentences(
    t("Reports are missing for {place}, starting with {day}.", { place, day: day(first_date) }),
    causeInWords(cause),
    isKnown(observed) && isKnown(expected) &&
      t("They average {observed}, where at least {expected} would be expected.", {
        observed: write(observed),
        expected: write(expected),
      }),
  );
}
