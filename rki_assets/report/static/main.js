// Fills each place on the page, and fills it again when a choice that it depends on changes.

import { choices, onChoice } from "lib/address.js";
import { data } from "lib/data.js";
import { byId, fill } from "lib/dom.js";
import { day } from "lib/formats.js";
import { nameOf } from "lib/places.js";
import { drawPlots } from "lib/plot.js";
import { goToPosition, notePosition } from "lib/position.js";
import { hasOnlyCases } from "lib/sources.js";
import { t } from "lib/translate.js";
import { whoIsAffected } from "views/ages.js";
import { languageSwitch, regionMenu, simulatedBanner } from "views/bar.js";
import { burden } from "views/burden.js";
import { cases, states } from "views/cases.js";
import { contents } from "views/contents.js";
import {
  countiesHeading,
  countyMap,
  countySearch,
  countyTable,
  markCounty,
} from "views/counties.js";
import { card, countyCurve } from "views/county.js";
import { credits } from "views/credits.js";
import { overview } from "views/overview.js";
import { quality } from "views/quality.js";
import { revisions } from "views/revisions.js";
import { indicatorMenu, season } from "views/season.js";
import { signals } from "views/signals.js";

// The element's id, its view, and the choices it depends on besides the language.
const PLACES = [
  ["banner", simulatedBanner],
  ["region-menu", regionMenu],
  ["languages", languageSwitch],
  ["overview", overview, "region"],
  ["contents", contents, "region", "county", "indicator", "place", "age"],
  ["indicator-menu", indicatorMenu, "region", "indicator", "place", "age"],
  ["indicator-charts", season, "region", "indicator", "place", "age", "sort_states"],
  ["burden", burden, "region", ...data.comparisons.map(({ id }) => `sort_${id}`)],
  ["signals", signals, "region"],
  ["quality", quality, "sort_silent"],
  ["credits", credits],
];
const PLACES_FOR_CASES = [
  ["incidence", cases, "region", "curve"],
  ["states", states, "region", "sort_regions"],
  ["counties-heading", countiesHeading, "region"],
  ["county-search", countySearch],
  ["county", card, "region", "county"],
  ["county-map", countyMap, "region"],
  ["county-table", countyTable, "region", "sort"],
  ["county-history", countyCurve, "region", "county", "county_curve"],
  ["ages", whoIsAffected, "region", "heat"],
  ["revisions", revisions, "region"],
];
const { document } = globalThis;
const filledFor = {};

function show() {
  const focused = document.activeElement.id;
  document.documentElement.lang = choices.lang;
  for (const [id, view, ...keys] of [...PLACES, ...(data.cases ? PLACES_FOR_CASES : [])]) {
    const chosen = JSON.stringify(["lang", ...keys].map((key) => choices[key]));
    if (filledFor[id] !== chosen) fill(byId(id), view());
    filledFor[id] = chosen;
  }
  const simulated = data.is_simulated ? `${t("Simulated data.")} ` : "";
  const subject = [nameOf(choices.county ?? choices.region), data.day && day(data.day)];
  document.title = `${simulated}${t("What is going around?")} ${
    subject.filter(Boolean).join(", ")
  }`;
  byId("region").value = choices.region;
  drawPlots();
  if (data.cases) markCounty();
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

// Without the series, the newest days are the news.
if (hasOnlyCases) byId("revisions").after(byId("season"), byId("signals"));
show();
onChoice(show);
onChoice((isFromAddress) => (isFromAddress ? goToPosition() : notePosition()));

// The page is filled too late for the browser to find its place again after Back or a reload.
goToPosition();
