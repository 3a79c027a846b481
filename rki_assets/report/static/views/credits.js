// Whose data this is.

import { choices } from "lib/address.js";
import { caseFile, data } from "lib/data.js";
import { html } from "lib/dom.js";
import { day, number } from "lib/formats.js";
import { inOwnWords } from "lib/sources.js";
import { t } from "lib/translate.js";

const licenceLink = (name) => html("a", { href: `https://spdx.org/licenses/${name}.html` }, name);

function citation(source) {
  const { credit, doi, licence } = source;
  const link = doi && html("a", { href: `https://doi.org/${doi}` }, `doi:${doi}`);
  const parts = [inOwnWords(credit), link, licence && licenceLink(licence)].filter(Boolean);
  const early = source === caseFile &&
    ["; ", t("publications before April 2021 under"), " ", licenceLink("DL-DE-BY-2.0")];
  return html("li", {}, parts.map((part, at) => [at > 0 && ", ", part]), early);
}

export function credits() {
  const real = Object.values(data.sources).filter((source) => source.loaded > source.simulated);
  const newest = data.cases?.newest;
  return [
    html("ul", {}, real.map(citation)),
    html(
      "p",
      {},
      html(
        "a",
        { id: "feed", href: data.feeds[choices.lang] },
        t("Follow all signals in a feed reader"),
      ),
    ),
    html(
      "p",
      {},
      real.length
        ? t("Sums, trends and estimates are computed by rki-assets. This is not a report by RKI.")
        : t("Made by rki-assets, from no real surveillance data."),
    ),
    html(
      "p",
      {},
      t("Boundaries, simplified: © GeoBasis-DE / BKG,"),
      " ",
      html("a", { href: "https://www.govdata.de/dl-de/by-2-0" }, "dl-de/by-2-0"),
      ". ",
      t("Population: Statistisches Bundesamt (Destatis)."),
    ),
    newest &&
    html(
      "p",
      {},
      t("Case file of {day}, {rows} rows,", {
        day: day(newest.publication_date),
        rows: number(newest.row_count),
      }),
      " sha256 ",
      html("code", {}, newest.sha256),
    ),
  ];
}
