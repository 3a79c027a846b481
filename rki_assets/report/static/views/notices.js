// What a reader must know before trusting the figures: refused, late and ended sources.

import { data } from "lib/data.js";
import { goTo, html, note, notice } from "lib/dom.js";
import { day, number } from "lib/formats.js";
import { daysOutOfDate, hasEnded, isStale } from "lib/sources.js";
import { t } from "lib/translate.js";

// The table of publications keeps the note for good.
const NEW_NORMAL_DAYS = 70;

const sources = Object.values(data.sources);
const named = (source) => html("strong", {}, t(source.label), ": ");

function trouble(source) {
  const { published, last_refused: refused, last_failed: failed } = source;
  return [
    refused > published && t("The publication of {day} was refused.", { day: day(refused) }),
    failed > published && t("The publication of {day} could not be loaded.", { day: day(failed) }),
    source.accepted_implausible &&
    t("The newest publication looked implausible and was loaded on request."),
    isStale(source) && !hasEnded(source) &&
    t("Nothing newer than {day} is loaded, though more was due.", { day: day(source.last_news) }),
    source.new_normal && published - source.new_normal <= NEW_NORMAL_DAYS &&
    t("On {day} the source changed, and later publications confirm it.", {
      day: day(source.new_normal),
    }),
  ].filter(Boolean).join(" ");
}

export function notices() {
  const days = daysOutOfDate();
  const details = () =>
    html("button", { class: "link", onclick: () => goTo("quality") }, t("Details"));
  const old = t(
    "The newest figures here are {days} days old. Their source has ended, or this page is no longer updated.",
    { days: number(days) },
  );
  return [
    days > 0 && notice(old),
    sources.filter(trouble).map((source) => notice(named(source), trouble(source), " ", details())),
  ];
}

// An end is for good, so it is said quietly.
export const endings = () =>
  sources.filter(hasEnded).map((source) =>
    note(
      named(source),
      t("Nothing newer than {day} is loaded, so this source counts as ended.", {
        day: day(source.last_news),
      }),
    )
  );
