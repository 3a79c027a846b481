// What regions are called.

import { data, GERMANY } from "lib/data.js";
import { t } from "lib/translate.js";

export const isState = (id) => /^\d\d$/.test(id) && id !== GERMANY;
export const STATES = Object.keys(data.places).filter(isState).sort();

export function nameOf(id) {
  const larger = {
    [GERMANY]: t("Germany"),
    north: t("Northern Germany"),
    middle: t("Central western Germany"),
    south: t("Southern Germany"),
    east: t("Eastern Germany"),
  };
  return larger[id] ?? data.places[id]?.name ?? id;
}

// Such as "City in Bayern".
export function describe(id) {
  if (isState(id)) return t("State");
  if (id.startsWith("11")) return t("Borough of Berlin");
  const state = nameOf(id.slice(0, 2));
  const isCity = nameOf(id).startsWith("SK ");
  return isCity ? t("City in {state}", { state }) : t("District in {state}", { state });
}

// GrippeWeb reports for four groups of states.
const GROUPS = {
  north: ["01", "02", "03", "04"],
  middle: ["05", "06", "07", "10"],
  south: ["08", "09"],
};

// The smallest region around this one that `regions` has figures for.
export function nearest(id, regions) {
  const group = Object.keys(GROUPS).find((name) => GROUPS[name].includes(id)) ?? "east";
  return [id, isState(id) && group].find((one) => one in regions) ?? GERMANY;
}
