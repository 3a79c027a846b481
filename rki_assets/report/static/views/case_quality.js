// How complete and how quick the case file's reports are, in Germany as a whole.

import * as column from "lib/columns.js";
import { caseFile, data, GERMANY } from "lib/data.js";
import { html } from "lib/dom.js";
import { figure } from "lib/figure.js";
import { isKnown, number, percent } from "lib/formats.js";
import { nameOf } from "lib/places.js";
import { ranking } from "lib/ranking.js";
import { tile, tiles } from "lib/tile.js";
import { t, tn } from "lib/translate.js";
import { countiesIn, showCounty } from "views/county.js";

const unknownTile = (title, cases) =>
  tile(
    { title, value: percent(cases / (data.cases.newest.cases_total || 1), 2) },
    tn(
      "{count} case. It counts in every total.",
      "{count} cases. They count in every total.",
      cases,
    ),
  );

function delayTile(title, stage, needs) {
  const [mean, least, most] = ["", "_least", "_most"].map((end) => data.cases.delays[stage + end]);
  if (!isKnown(mean)) return tile({ title, value: t("Not known"), isWords: true }, needs);
  return tile(
    { title, value: number(mean, 1), unit: t("days on average") },
    t("Counties range from {least} to {most}.", { least: number(least, 1), most: number(most, 1) }),
  );
}

function silentCounties() {
  const { regions } = data.cases;
  const rule = t(
    "A county is silent after four or more days without a case where ten or more were expected. It may be behind with its reports, or there may really be no case.",
  );
  const rows = countiesIn(GERMANY).filter((id) => regions[id].is_silent)
    .map((id) => [id, nameOf(id), regions[id].days_without_cases, regions[id].expected_cases]);
  if (!rows.length) {
    return html("p", { id: "silent" }, rule, " ", html("strong", {}, t("No county is silent.")));
  }
  const columns = [
    column.savedOnly(column.text(t("Id"))),
    { ...column.text(t("County")), key: "name" },
    { ...column.number(t("Days without a case")), key: "days" },
    { ...column.number(t("Cases expected")), key: "expected" },
  ];
  const node = ranking({
    id: "sort_silent",
    columns,
    rows,
    order: "-expected",
    onChoose: showCounty,
  });
  return figure({
    id: "silent",
    title: t("Silent counties"),
    source: caseFile,
    remark: [rule, " ", t("Days are counted up to 365.")],
    content: { columns, rows, node },
  });
}

export function caseQuality() {
  const { newest } = data.cases;
  return [
    html("h3", {}, t("COVID-19 reports in Germany")),
    tiles(
      unknownTile(t("Unknown age"), newest.unknown_age_cases),
      unknownTile(t("Unknown gender"), newest.unknown_gender_cases),
      delayTile(t("From onset to report"), "onset", t("It needs cases with a date of onset.")),
      delayTile(
        t("From report to publication"),
        "publication",
        t("It needs new cases in publications of consecutive days."),
      ),
    ),
    silentCounties(),
  ];
}
