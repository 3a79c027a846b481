// What the page was built with. Days are numbers since 1970-01-01.

import { byId } from "lib/dom.js";

export const data = JSON.parse(byId("data").textContent);
export const GERMANY = "00";
export const caseFile = data.sources.covid;
