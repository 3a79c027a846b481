// Links to the sections that this page has.

import { data } from "lib/data.js";
import { goTo, html } from "lib/dom.js";
import { t } from "lib/translate.js";

function link(id, label) {
  // Following the link would take the reader's choices out of the address.
  function onclick(event) {
    event.preventDefault();
    goTo(id);
  }
  return html("a", { href: `#${id}`, onclick }, label);
}

export const contents = () =>
  html(
    "nav",
    { "aria-label": t("Sections") },
    Object.keys(data.indicators).length > 0 && link("season", t("The season")),
    data.cases && [
      link("incidence", t("COVID-19 day by day")),
      link("counties", t("Counties")),
      link("ages", t("Age")),
      link("revisions", t("Revisions")),
    ],
    link("quality", t("Sources and data quality")),
  );
