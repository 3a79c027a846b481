// This winter's peak as we expect it, and this season beside earlier ones.

import * as column from "lib/columns.js";
import { data } from "lib/data.js";
import { columns, html, note, sentences } from "lib/dom.js";
import { figure } from "lib/figure.js";
import { day, isKnown, percent } from "lib/formats.js";
import { reasonText } from "lib/reasons.js";
import { t, tn } from "lib/translate.js";

// So few winters cannot make anything certain.
function chanceInWords(chance) {
  if (chance > 0.95) return t("over {value}", { value: percent(0.95, 0) });
  return chance < 0.05 ? t("under {value}", { value: percent(0.05, 0) }) : percent(chance, 0);
}

function verdict({ chance_peak_passed: chance, is_live }, { is_past, published }) {
  const values = { chance: chanceInWords(chance), day: day(published) };
  if (is_past && is_live) {
    return t("On {day} we put the chance that the peak had passed at {chance}.", values);
  }
  if (is_past) {
    return t("In a backtest for {day}, the chance that the peak had passed was {chance}.", values);
  }
  const words = chance >= data.probably
    ? t("The peak has probably passed.")
    : chance <= 1 - data.probably
    ? t("The peak is probably still to come.")
    : t("It is open whether the peak has passed.");
  return sentences(words, t("The chance that it lies behind us is {chance}.", values));
}

// How often the peak had passed when we gave about this chance: as published, and in the backtest.
function record(bands, chance) {
  const holds = ({ low, high }) => low <= chance && (chance < high || high === 1);
  return bands.filter(holds).map(({ is_live, low, high, seasons, came_true }) => {
    const [from, to, share] = [low, high, came_true].map((value) => percent(value, 0));
    return is_live
      ? tn(
        "Where we published a chance of {from} to {to}, the peak had passed {share} of the time (one winter, all regions and ages).",
        "Where we published a chance of {from} to {to}, the peak had passed {share} of the time ({count} winters, all regions and ages).",
        seasons,
        { from, to, share },
      )
      : tn(
        "Where a backtest gave a chance of {from} to {to}, the peak had passed {share} of the time (one winter, all regions and ages).",
        "Where a backtest gave a chance of {from} to {to}, the peak had passed {share} of the time ({count} winters, all regions and ages).",
        seasons,
        { from, to, share },
      );
  });
}

function peak({ outlook, chance_record, place, title, unit, source, write }) {
  const { dates, heights, chance_peak_passed, chance_above_last_season, last_season_peak } =
    outlook;
  const held = record(chance_record, chance_peak_passed);
  const node = html(
    "div",
    {},
    html("p", {}, verdict(outlook, source)),
    html(
      "ul",
      { class: "facts" },
      [
        t("When: around the week to {median} ({low} to {high})", {
          low: day(dates[0]),
          median: day(dates[1]),
          high: day(dates[2]),
        }),
        t("How high: about {median} ({low} to {high})", {
          low: write(heights[0]),
          median: write(heights[1]),
          high: write(heights[2]),
        }),
        isKnown(chance_above_last_season) &&
        t("Chance of a higher peak than last season’s {peak}: {chance}", {
          peak: write(last_season_peak),
          chance: chanceInWords(chance_above_last_season),
        }),
      ].filter(Boolean).map((fact) => html("li", {}, fact)),
    ),
    held.length > 0 && html("p", { id: "outlook-record" }, sentences(...held)),
  );
  const range = (kind, label) =>
    [t("{label}, from", { label }), label, t("{label}, to", { label })].map((one) => kind(one));
  return figure({
    id: "outlook",
    subject: title,
    title: t("The winter’s peak, {place}", { place }),
    unit: `${title}: ${unit}`,
    source,
    remark: t(
      "The ranges are meant to hold in four of five winters. This is our outlook, not an official one, and it rests on few earlier winters.",
    ),
    content: {
      node,
      columns: [
        column.text(t("Season")),
        column.percent(t("Chance that the peak has passed")),
        column.percent(t("Chance of a higher peak than last season")),
        ...range(column.day, t("Week of the peak")),
        ...range(column.number, t("Peak")),
      ],
      rows: [[outlook.season, chance_peak_passed, chance_above_last_season, ...dates, ...heights]],
    },
  });
}

function earlierSeasons({ seasons, place, title, unit, source, decimals }) {
  const remark = ({ is_complete }, at) => {
    if (is_complete) return null;
    return at ? t("Incomplete") : t("So far");
  };
  return figure({
    id: "seasons",
    subject: title,
    title: t("This season and earlier ones, {place}", { place }),
    unit: `${title}: ${unit}`,
    source,
    remark: t(
      "The figures are as reported. A wave begins with two weeks above today’s epidemic threshold.",
    ),
    content: {
      columns: [
        column.text(t("Season")),
        column.wideOnly(column.day(t("Wave began"))),
        column.day(t("Week of the peak")),
        column.number(t("Peak"), decimals),
        column.wideOnly(column.number(t("Sum of the weeks"), decimals)),
        column.text(t("Remark")),
      ],
      rows: seasons.map((one, at) => [
        ...[one.season, one.onset_date, one.peak > 0 ? one.peak_date : null, one.peak, one.total],
        remark(one, at),
      ]),
    },
  });
}

// A season that lacks reports would look mild beside the others.
export function winter(one) {
  if (one.missing) return null;
  const { outlook, seasons } = one;
  return [
    columns(outlook && !outlook.reason && peak(one), seasons?.length > 1 && earlierSeasons(one)),
    outlook?.reason &&
    note(t("There is no outlook for the peak."), " ", reasonText(outlook.reason)),
  ];
}
