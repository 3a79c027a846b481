// Links to the sections that this page has.

import { data } from "lib/data.js";
import { byId, goTo, html } from "lib/dom.js";
import { t } from "lib/translate.js";

function link(id, label) {
  // Following the link would take the reader's choices out of the address.
  function onclick(event) {
    event.preventDefault();
    goTo(id);
  }
  return html("a", { href: `#${id}`, onclick }, label);
}

export function contents() {
  const labels = {
    season: Object.keys(data.indicators).length > 0 && t("The season"),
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
