// What a reader must know before trusting the figures: sources in trouble, and missing reports.

import { data } from "lib/data.js";
import { goTo, html, note, notice } from "lib/dom.js";
import { day, number } from "lib/formats.js";
import { indicatorIn } from "lib/indicator.js";
import { missingInWords } from "lib/missing.js";
import { daysOutOfDate, erratumInWords } from "lib/sources.js";
import { t } from "lib/translate.js";

// The table of publications keeps the note for good.
const NEW_NORMAL_DAYS = 70;

const sources = Object.values(data.sources);
const named = (source) => html("strong", {}, t(source.label), ": ");

function trouble(source) {
  const { published, last_refused: refused, last_failed: failed } = source;
  const known = [
    source.is_unreadable && t("The source could not be read."),
    refused > published && t("The publication of {day} was refused.", { day: day(refused) }),
    failed > published && t("The publication of {day} could not be loaded.", { day: day(failed) }),
    source.accepted_implausible &&
    t("The newest publication looked implausible and was loaded on request."),
    source.state === "late" &&
    t("Nothing newer than {day} is loaded, though more was due.", { day: day(source.last_news) }),
    source.new_normal && published - source.new_normal <= NEW_NORMAL_DAYS &&
    t("On {day} the source changed, and later publications confirm it.", {
      day: day(source.new_normal),
    }),
  ].filter(Boolean).join(" ");
  return known || (source.state === "failing" && t("Its newest publication is not loaded."));
}

// An incidence speaks for its cases.
function doubts() {
  const counts = Object.values(data.indicators).map(({ cases }) => cases);
  return Object.keys(data.indicators).filter((name) => !counts.includes(name))
    .map((name) => indicatorIn(name))
    .filter((one) => (one.missing || one.isUnconfirmed) && !one.ended_on)
    .map((one) =>
      notice(
        html("strong", {}, one.title, ": "),
        one.missing ? missingInWords(one) : unconfirmedInWords(one),
      )
    );
}

const unconfirmedInWords = ({ now }) =>
  t(
    "The total for {day} is far from all that came before. It is shown as reported, and gets no trend, level or forecast until newer figures come.",
    { day: day(now.date) },
  );

export function ageNotice() {
  const days = daysOutOfDate();
  return days > 0 && notice(t(
    "The newest figures here are {days} days old. Nothing newer could be loaded, or this page is no longer updated.",
    { days: number(days) },
  ));
}

export function notices() {
  const details = () =>
    html("button", { class: "link", onclick: () => goTo("quality") }, t("Details"));
  return [
    doubts(),
    sources.map((source) => source.errata.map((one) => notice(named(source), erratumInWords(one)))),
    sources.filter(trouble).map((source) => notice(named(source), trouble(source), " ", details())),
  ];
}

// An end is for good, so it is said quietly.
export const endings = () => [endedSources(), endedIndicators()];

const endedIndicators = () =>
  Object.values(data.indicators).filter((one) => one.ended_on).map((one) =>
    note(
      html("strong", {}, t(one.title), ": "),
      t("The source has not had this figure since {day}. Its earlier values stay.", {
        day: day(one.ended_on),
      }),
    )
  );

const endedSources = () =>
  sources.filter(({ state }) => state === "ended").map((source) =>
    note(
      named(source),
      t("Nothing newer than {day} is loaded, so this source counts as ended.", {
        day: day(source.last_news),
      }),
    )
  );
