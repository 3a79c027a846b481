// The reader's choices. They live in the address alone, so a link or Back restores the view.

import { data, GERMANY } from "lib/data.js";

const listeners = [];
const inAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const known = (key, among) => (Object.hasOwn(among, key) ? key : undefined);
const browsersLanguage = navigator.languages
  .map((tag) => tag.split("-")[0].toLowerCase())
  .find((language) => known(language, data.catalogues));

// Anything unknown in an address falls back to the default.
function read() {
  const typed = inAddress();
  const county = data.cases ? known(typed.county, data.places) : undefined;
  const region = known(typed.region, data.places)?.slice(0, 2) ?? GERMANY;
  return {
    ...typed,
    lang: known(typed.lang, data.catalogues) ?? browsersLanguage ?? "en",
    indicator: known(typed.indicator, data.indicators),
    region: county && region !== GERMANY ? county.slice(0, 2) : region,
    county: county === GERMANY ? undefined : county,
  };
}

export let choices = read();

export function addressWith(changes) {
  const kept = Object.entries({ ...inAddress(), ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(kept)}`;
}

function refresh() {
  choices = read();
  listeners.forEach((listener) => listener());
}

export function choose(changes) {
  const address = addressWith(changes);
  if (address !== location.hash) globalThis.history.pushState(null, "", address);
  refresh();
}

export function chooseRegion(region) {
  const keepsCounty = region === GERMANY || choices.county?.startsWith(region);
  choose({ region: region !== GERMANY && region, county: keepsCounty && choices.county });
}

export const chooseCounty = (county) =>
  choose({ county, region: choices.region !== GERMANY && county.slice(0, 2) });

export const onChoice = (listener) => listeners.push(listener);

addEventListener("hashchange", refresh);
