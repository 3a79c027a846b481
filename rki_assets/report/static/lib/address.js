// The reader's choices. They live in the address alone, so a link or Back restores the view.

import { data, GERMANY } from "lib/data.js";

const listeners = [];
const inAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const known = (key, among) => (Object.hasOwn(among, key) ? key : undefined);
const browsersLanguage = navigator.languages
  .map((tag) => tag.split("-")[0].toLowerCase())
  .find((language) => known(language, data.catalogues));

// A county that has been merged away leads to the one that it is part of now.
const successor = (id) =>
  id && Object.keys(data.places)
    .find((place) => data.places[place].others.some(({ former_id }) => former_id === id));

// Anything unknown in an address falls back to the default.
function read() {
  const typed = inAddress();
  const county = data.cases
    ? known(typed.county, data.places) ?? successor(typed.county)
    : undefined;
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

function refresh(isFromAddress) {
  choices = read();
  listeners.forEach((listener) => listener(isFromAddress));
}

export function choose(changes) {
  const address = addressWith(changes);
  if (address !== location.hash) globalThis.history.pushState(null, "", address);
  refresh(false);
}

// For what is already on the screen, and is no step for Back.
export function remember(changes) {
  const address = addressWith(changes);
  if (address !== (location.hash || "#")) globalThis.history.replaceState(null, "", address);
  choices = read();
}

const opened = () => choices.open?.split(" ") ?? [];
export const isOpen = (id) => opened().includes(id);
export const rememberOpen = (id, opens) =>
  remember({ open: [...opened().filter((one) => one !== id), ...(opens ? [id] : [])].join(" ") });

export function chooseRegion(region) {
  const keepsCounty = region === GERMANY || choices.county?.startsWith(region);
  choose({ region: region !== GERMANY && region, county: keepsCounty && choices.county });
}

export const chooseCounty = (county) =>
  choose({ county, region: choices.region !== GERMANY && county.slice(0, 2) });

export const onChoice = (listener) => listeners.push(listener);

addEventListener("hashchange", () => refresh(true));
