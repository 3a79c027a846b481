// The chosen indicator: this season over earlier ones, its forecast, ages, revisions and states.

import { choices, choose } from "lib/address.js";
import { seasonOf } from "lib/calendar.js";
import { caseFile, data } from "lib/data.js";
import { columns, html, note, notice, sentences } from "lib/dom.js";
import { agesWithUnit, isKnown, number } from "lib/formats.js";
import { indicatorIn, placeIn } from "lib/indicator.js";
import { missingInWords } from "lib/missing.js";
import { reasonText } from "lib/reasons.js";
import { erratumInWords, nothingToCompare } from "lib/sources.js";
import { t } from "lib/translate.js";
import { levelLine, trendLine } from "lib/trend.js";
import { bedCharts, isAboutBeds } from "views/beds.js";
import { forecast } from "views/forecast.js";
import { topics } from "views/overview.js";
import { ageChart, revisionChart, seasonChart } from "views/season_charts.js";
import { byState } from "views/season_states.js";
import { likeWithLike } from "views/topic_tile.js";
import { winter } from "views/winter.js";

const names = Object.keys(data.indicators);
export const chosenIndicator = () => choices.indicator ?? topics()[0]?.one.name ?? names[0];

const chosen = () => indicatorIn(chosenIndicator(), undefined, choices.age);

// `key` is the choice that it makes.
function menu(key, label, value, options) {
  const onchange = ({ target }) => choose({ [key]: target.value !== "all" && target.value });
  const node = html(
    "select",
    { id: key, "aria-label": label, autocomplete: "off", onchange },
    options,
  );
  node.value = value;
  return node;
}

export function indicatorMenu() {
  if (!names.length) return null;
  const one = chosen();
  const option = (value, label) => html("option", { value }, label);
  const topic = (label) =>
    html(
      "optgroup",
      { label: t(label) },
      names.filter((name) => data.indicators[name].topic === label)
        .map((name) => option(name, t(data.indicators[name].title))),
    );
  const topics = [...new Set(names.map((name) => data.indicators[name].topic))];
  const places = Object.keys(one.names ?? {}).sort().map((id) => option(id, placeIn(one.name, id)));
  const groups = one.groups.map((group) => option(group, agesWithUnit(group)));
  return html(
    "div",
    { class: "heading" },
    html("h2", {}, t("The season and the weeks ahead")),
    html(
      "div",
      { class: "menus" },
      menu("indicator", t("Indicator"), one.name, topics.map(topic)),
      places.length > 1 && menu("place", t("Place"), one.region, places),
      groups.length > 1 && menu("age", t("Age"), one.group, groups),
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
    likeWithLike(one) && `${likeWithLike(one)}.`,
    partial.some((date) => date > now.date) &&
      t("The week after it was not over when it was published, so it is too low."),
  );
  return [
    html(
      "div",
      { id: "season-status" },
      !one.may_be_negative && !now.isUngraded && trendLine(now, one.source, one.a_rise_is),
      !isAboutBeds(one) && levelLine(one),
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
  const one = chosen();
  const inSeason = (date) => seasonOf(date) === seasonOf(one.dates.at(-1));
  const beside = data.indicators[one.beside]?.dates.some(inSeason) &&
    indicatorIn(one.beside);
  const shown = Object.keys(one.names ?? {}).length;
  const file = `latest/${one.name}/${encodeURIComponent(one.region)}.csv`;
  return [
    one.isElsewhere &&
    note(t("There are no figures by state, so this shows {place}.", { place: one.place })),
    one.regions_in_all > shown &&
    note(
      t("The page has the first {shown} of its {all} regions. The small files have them all.", {
        shown: number(shown),
        all: number(one.regions_in_all),
      }),
    ),
    one.source.errata.map((erratum) => notice(erratumInWords(erratum))),
    one.missing ? whileMissing(one) : standing(one),
    forecast(one),
    isAboutBeds(one) ? bedCharts(one) : columns(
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
    winter(one),
    columns(revisionChart(one), ageChart(one)),
    one.group === "all" && one.versions.length < 2 &&
    note(nothingToCompare(one.source)),
    one.country === "DE" && byState(one),
    note(
      t("For a chart on your own page, the newest figures and forecasts are always at"),
      " ",
      html("a", { id: "small-file", href: file }, decodeURIComponent(file)),
    ),
  ];
}
