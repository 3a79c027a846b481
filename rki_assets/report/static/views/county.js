// The card of one place: the chosen one, or else the region's highest.

import { choices, chooseCounty } from "lib/address.js";
import { caseFile, data, GERMANY } from "lib/data.js";
import { byId, html, note, notice, sentences } from "lib/dom.js";
import { isKnown, number } from "lib/formats.js";
import { describe, nameOf } from "lib/places.js";
import { t } from "lib/translate.js";
import { weekAgainstWeek } from "views/cases.js";
import { caseUnit, curve } from "views/curve.js";

// By falling incidence.
export function countiesIn(region) {
  const { regions } = data.cases;
  return Object.keys(regions)
    .filter((id) =>
      id.length === 5 && id in data.places && (region === GERMANY || id.startsWith(region))
    )
    .sort((a, b) => regions[b].incidence_7d - regions[a].incidence_7d || a.localeCompare(b));
}

export const shownCounty = () => choices.county ?? countiesIn(choices.region)[0];

// On a phone the card may be off the screen when a county is tapped.
export function showCounty(id) {
  chooseCounty(id);
  byId("county").scrollIntoView({ block: "nearest" });
}

// The history of cases knows today's counties only, while a publication has those of its day.
function apart(id) {
  const part = Object.keys(data.places).find((one) => data.places[one].within === id) ?? id;
  const { within } = data.places[part];
  return within &&
    note(
      t("{name} was still published apart. “As known now” counts it as part of {county}.", {
        name: nameOf(part),
        county: nameOf(within),
      }),
    );
}

export function card() {
  const id = shownCounty();
  const now = data.cases.regions[id];
  const ranked = Object.values(data.cases.regions).filter(({ rank }) => rank);
  const silence = { days: now.days_without_cases, expected: number(now.expected_cases) };
  const facts = [
    describe(id),
    t("{population} people", { population: number(now.population) }),
    isKnown(now.rank) &&
    t("rank {rank} of {all}", { rank: now.rank, all: ranked.length }),
    !choices.county && t("the highest in {place}", { place: nameOf(choices.region) }),
  ];
  return [
    html("h3", { id: "county-name" }, nameOf(id)),
    note(facts.filter(Boolean).join(" · ")),
    html(
      "p",
      {},
      html("span", { class: "value" }, number(now.incidence_7d, 1)),
      " ",
      html("span", { class: "unit" }, caseUnit()),
    ),
    weekAgainstWeek(now),
    apart(id),
    now.is_silent &&
    notice(
      caseFile.is_past
        ? t("It had had no case for {days} days, where about {expected} were expected.", silence)
        : t(
          "It has had no case for {days} days, where about {expected} were expected. It may be behind with its reports.",
          silence,
        ),
    ),
  ];
}

export function countyCurve() {
  const now = data.cases.regions[shownCounty()];
  const [onset, publication] = [now.onset_to_report_median, now.report_to_publication_mean];
  return curve(
    "county_curve",
    shownCounty(),
    sentences(
      t("Cases in all: {cases}. Deaths in all: {deaths}.", {
        cases: number(now.cases_total),
        deaths: number(now.deaths_total),
      }),
      isKnown(onset) && t("Days from onset to report: {days} (median).", { days: number(onset) }),
      isKnown(publication) &&
        t("Days from report to publication: {days} (mean).", { days: number(publication, 1) }),
    ),
  );
}
