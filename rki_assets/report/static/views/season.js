// The chosen indicator: this season over earlier ones, its estimate, ages, revisions and states.

import { choices, choose } from "lib/address.js";
import { seasonOf } from "lib/calendar.js";
import { caseFile, data } from "lib/data.js";
import { columns, html, note, sentences, verbatim } from "lib/dom.js";
import { indicatorIn } from "lib/indicator.js";
import { t } from "lib/translate.js";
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
    html("h2", {}, t("This season against earlier ones")),
    html(
      "select",
      { id: "indicator", "aria-label": t("Indicator"), autocomplete: "off", onchange },
      groups.map(group),
    ),
  );
}

function inPlainWords({ now, estimates, write, when, partial, source }) {
  const [low, median, high] = estimates.get(now?.date)?.map(write) ?? [];
  return sentences(
    now && t("{when}: {value} reported so far.", { when: when(now.date), value: write(now.value) }),
    median
      ? t(
        "Going by how earlier weeks were revised, it will probably end up at about {median}. In 19 of 20 such weeks the final figure should lie between {low} and {high}: that is the 95% interval. This is our estimate, not an official figure.",
        { low, median, high },
      )
      : t(
        "There is no estimate of late reports for it, and the newest weeks may still be revised.",
      ),
    source === caseFile &&
      t("The day-by-day section has the estimate for the newest seven days."),
    partial.length > 0 &&
      t("The week after it was not over when it was published, so it is too low."),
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
    html("p", { id: "season-words" }, inPlainWords(one), one.reason && [" ", verbatim(one.reason)]),
    columns(
      seasonChart("season-chart", one),
      beside && seasonChart("season-beside", beside, one.dates.at(-1)),
    ),
    beside &&
    note(
      t("Wastewater shows how much virus is shed, whoever gets tested. Compare the shapes of the curves, not their heights."),
    ),
    columns(revisionChart(one), ageChart(one)),
    one.versions.length < 2 &&
    note(t("Only one publication is loaded, so there is nothing to compare it with.")),
    byState(one),
  ];
}
