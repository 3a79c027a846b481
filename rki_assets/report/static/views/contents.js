// Links to the sections that this page has.

import { addressWith } from "lib/address.js";
import { data } from "lib/data.js";
import { byId, goTo, html } from "lib/dom.js";
import { t } from "lib/translate.js";
import { comparisons } from "views/burden.js";

function link(id, label) {
  // Following the link would not move the keyboard's focus.
  function onclick(event) {
    event.preventDefault();
    goTo(id);
  }
  return html("a", { href: addressWith({ at: id }), onclick }, label);
}

export function contents() {
  const labels = {
    season: Object.keys(data.indicators).length > 0 && t("The season"),
    burden: comparisons().length > 0 && t("Severe illness"),
    signals: data.signals.length > 0 && t("Signals"),
    incidence: data.cases && t("COVID-19 day by day"),
    counties: data.cases && t("Counties"),
    ages: data.cases && t("Age"),
    revisions: data.cases && t("Revisions"),
    quality: t("Sources and data quality"),
  };
  const ids = [...byId("contents").parentNode.children].map(({ id }) => id);
  const links = ids.map((id) => labels[id] && link(id, labels[id]));
  return html("nav", { "aria-label": t("Sections") }, links);
}
