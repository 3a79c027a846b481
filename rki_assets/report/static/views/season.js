// The chosen indicator: this season over earlier ones, its forecast, ages, revisions and states.

import { choices, choose } from "lib/address.js";
import { seasonOf } from "lib/calendar.js";
import { caseFile, data } from "lib/data.js";
import { columns, html, note, notice, sentences } from "lib/dom.js";
import { isKnown } from "lib/formats.js";
import { indicatorIn } from "lib/indicator.js";
import { missingInWords } from "lib/missing.js";
import { reasonText } from "lib/reasons.js";
import { erratumInWords, nothingToCompare } from "lib/sources.js";
import { t } from "lib/translate.js";
import { levelLine, trendLine } from "lib/trend.js";
import { forecast } from "views/forecast.js";
import { topics } from "views/overview.js";
import { ageChart, revisionChart, seasonChart } from "views/season_charts.js";
import { byState } from "views/season_states.js";

const names = Object.keys(data.indicators);
export const chosenIndicator = () => choices.indicator ?? topics()[0]?.one.name ?? names[0];

export function indicatorMenu() {
  const groups = [...new Set(names.map((name) => data.indicators[name].topic))];
  const option = (value) => html("option", { value }, t(data.indicators[value].title));
  const group = (topic) =>
    html(
      "optgroup",
      { label: t(topic) },
      names.filter((name) => data.indicators[name].topic === topic).map(option),
    );
  const onchange = (event) => choose({ indicator: event.target.value });
  return names.length > 0 && html(
    "div",
    { class: "heading" },
    html("h2", {}, t("The season and the weeks ahead")),
    html(
      "select",
      { id: "indicator", "aria-label": t("Indicator"), autocomplete: "off", onchange },
      groups.map(group),
    ),
  );
}

function lateReports({ now, estimates, write, source, gets_nowcast }) {
  const [low, median, high] = estimates.get(now.date)?.map(write) ?? [];
  if (now.basis === "smoothed") {
    return t("The source’s smoothed curve stands at {value}, and the trend follows that curve.", {
      value: write(now.estimate),
    });
  }
  if (source.is_past) {
    return median &&
      t("A backtest estimates {median}, with a 95% interval of {low} to {high}.", {
        low,
        median,
        high,
      });
  }
  if (median) {
    return t(
      "Going by how earlier weeks were revised, it will probably end up at about {median}. In 19 of 20 such weeks the final figure should lie between {low} and {high}: that is the 95% interval. This is our estimate, not an official figure.",
      { low, median, high },
    );
  }
  return sentences(
    (gets_nowcast || source === caseFile) &&
      t("There is no estimate of late reports for it, and the newest weeks may still be revised."),
    source === caseFile && isKnown(data.cases.regions[choices.region].estimate) &&
      t("The day-by-day section has the estimate for the newest seven days."),
  );
}

function standing(one) {
  const { now, when, write, partial, reason } = one;
  if (!now) return null;
  const words = sentences(
    t("{when}: {value} reported.", { when: when(now.date), value: write(now.value) }),
    one.extrapolated.includes(now.date) && t("The source has extrapolated this figure."),
    lateReports(one),
    partial.some((date) => date > now.date) &&
      t("The week after it was not over when it was published, so it is too low."),
  );
  return [
    html(
      "div",
      { id: "season-status" },
      !one.may_be_negative && trendLine(now, one.source),
      levelLine(one),
    ),
    html("p", { id: "season-words" }, words, reason && [" ", reasonText(reason)]),
  ];
}

function whileMissing(one) {
  const sister = data.indicators[one.sister];
  const onclick = () => choose({ indicator: one.sister });
  return notice(
    missingInWords(one),
    " ",
    t("So there is no trend, level, estimate, forecast or comparison with earlier seasons."),
    sister && [
      " ",
      html("button", { class: "link", onclick }, t("Show “{title}”", { title: t(sister.title) })),
    ],
  );
}

export function season() {
  if (!names.length) return null;
  const one = indicatorIn(chosenIndicator(), choices.region);
  const inSeason = (date) => seasonOf(date) === seasonOf(one.dates.at(-1));
  const beside = data.indicators[one.beside]?.dates.some(inSeason) &&
    indicatorIn(one.beside, choices.region);
  return [
    one.isElsewhere &&
    note(t("There are no figures by state, so this shows {place}.", { place: one.place })),
    one.source.errata.map((erratum) => notice(erratumInWords(erratum))),
    one.missing ? whileMissing(one) : standing(one),
    forecast(one),
    columns(
      seasonChart("season-chart", one),
      beside && seasonChart("season-beside", beside, one.dates.at(-1)),
    ),
    one.now?.level &&
    note(
      t("Levels come from this region’s earlier seasons, by the moving epidemic method. Below the lowest band lies the baseline."),
    ),
    beside &&
    note(
      t("Wastewater shows how much virus is shed, whoever gets tested. Compare the shapes of the curves, not their heights."),
    ),
    columns(revisionChart(one), ageChart(one)),
    one.versions.length < 2 &&
    note(nothingToCompare(one.source)),
    byState(one),
  ];
}
