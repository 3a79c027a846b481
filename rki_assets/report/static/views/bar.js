// The region and the language, which hold for the whole page.

import { choices, choose, chooseRegion } from "lib/address.js";
import { data, GERMANY } from "lib/data.js";
import { html } from "lib/dom.js";
import { nameOf, STATES } from "lib/places.js";
import { t } from "lib/translate.js";

const ownName = (language) => new Intl.DisplayNames(language, { type: "language" }).of(language);

export function simulatedBanner() {
  const text = t("Every figure on this page is made up. Do not quote it.");
  return data.is_simulated &&
    html("p", { id: "simulated" }, html("strong", {}, t("Simulated data.")), " ", text);
}

export function regionMenu() {
  const states = STATES.toSorted((a, b) => nameOf(a).localeCompare(nameOf(b), "de"));
  const onchange = (event) => chooseRegion(event.target.value);
  return [
    html("label", { for: "region" }, t("Region")),
    html(
      "select",
      { id: "region", autocomplete: "off", onchange },
      [GERMANY, ...states].map((value) => html("option", { value }, nameOf(value))),
    ),
  ];
}

export function languageSwitch() {
  const button = (lang) =>
    html("button", {
      id: `language-${lang}`,
      lang,
      title: ownName(lang),
      "aria-label": `${lang.toUpperCase()}: ${ownName(lang)}`,
      "aria-pressed": lang === choices.lang,
      onclick: () => choose({ lang }),
    }, lang.toUpperCase());
  const languages = Object.keys(data.catalogues).sort();
  return html(
    "div",
    { class: "switch", role: "group", "aria-label": t("Language") },
    languages.map(button),
  );
}
