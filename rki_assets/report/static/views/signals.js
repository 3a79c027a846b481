// The newest signals of the chosen region and of the sources.

import { choices } from "lib/address.js";
import { isoDate } from "lib/calendar.js";
import { data, GERMANY } from "lib/data.js";
import { html, note, sentences } from "lib/dom.js";
import { day, isKnown, locale, number } from "lib/formats.js";
import { chosenRegion, indicatorIn, placeIn } from "lib/indicator.js";
import { causeInWords } from "lib/missing.js";
import { nameOf, STATES } from "lib/places.js";
import { regionsOf } from "lib/regions.js";
import { t } from "lib/translate.js";

const MOST_SHOWN = 10;

// Germany's list has every region. A state's has the region whose figures it is shown.
function concerned({ indicator, regions }) {
  if (!regions[0].region_id) return regions;
  const shown = regions.filter(({ region_id }) => Object.hasOwn(regionsOf[indicator], region_id));
  if (choices.region === GERMANY) return shown;
  return shown.filter(({ region_id }) => region_id === chosenRegion(indicator));
}

function ofSource({ kind, regions: [{ date, value }] }) {
  const values = { days: number(value), day: day(date) };
  const silence = t("No new figures had come for {days} days, since those of {day}.", values);
  return {
    source_late: silence,
    source_ended: silence,
    indicator_ended: t("The source no longer has this figure. Its last is that of {day}.", values),
  }[kind];
}

function listed(indicator, ids) {
  const nameOf = (id) => placeIn(indicator, id);
  const names =
    data.indicators[indicator].country === "DE" && STATES.every((id) => ids.includes(id))
      ? [...ids.filter((id) => !STATES.includes(id)).map(nameOf), t("all states")]
      : ids.map(nameOf);
  return new Intl.ListFormat(locale()).format(names);
}

// The figures are those of the one region, or of Germany among several.
function ofIndicator({ kind, indicator, regions }) {
  const places = listed(indicator, regions.map(({ region_id }) => region_id));
  const event = {
    wave_started: t("A wave started in {places}.", { places }),
    wave_ended: t("The wave ended in {places}.", { places }),
    large_revision: t("Earlier figures were revised widely for {places}.", { places }),
    reports_missing: t("Reports went missing for {places}.", { places }),
    reports_resumed: t("Reports came again for {places}.", { places }),
  }[kind];
  const [{ region_id, date, value, compared_with, cause }] = regions;
  if (regions.length > 1 && region_id !== GERMANY) return event;
  const { write, unit, place } = indicatorIn(indicator, region_id);
  const values = { day: day(date), value: write(value), unit, other: write(compared_with) };
  const wave = t(
    "The figure for {day} was {value} {unit}, against a threshold of {other}.",
    values,
  );
  const figures = {
    wave_started: wave,
    wave_ended: wave,
    large_revision: t("From {day} on, they average {value} {unit} instead of {other}.", values),
    reports_missing: causeInWords(cause),
    reports_resumed: isKnown(value) && t("The figure for {day} was {value} {unit}.", values),
  }[kind];
  return sentences(event, regions.length > 1 && `${place}:`, figures);
}

// An earlier gap of the same region began before the one that lasts.
const isOngoing = ({ kind, indicator, publication_date, regions }) =>
  kind === "reports_missing" && !data.indicators[indicator].ended_on &&
  regions.some(({ region_id }) =>
    publication_date >= indicatorIn(indicator, region_id).missing?.first_date
  );

function entry(signal) {
  const { publication_date, series, indicator } = signal;
  const subject = indicator ? data.indicators[indicator].title : data.sources[series].label;
  return html(
    "li",
    {},
    html("time", { datetime: isoDate(publication_date) }, day(publication_date)),
    html(
      "span",
      {},
      html("b", {}, t(subject), ": "),
      signal.regions[0].region_id ? ofIndicator(signal) : ofSource(signal),
      isOngoing(signal) && [" ", html("b", { class: "badge bad" }, t("Ongoing"))],
    ),
  );
}

export function signals() {
  if (!data.signals.length) return null;
  const all = data.signals.map((signal) => ({ ...signal, regions: concerned(signal) }))
    .filter(({ regions }) => regions.length);
  const news = all.filter((one) => one.indicator && !isOngoing(one)).slice(0, MOST_SHOWN);
  // Of a source, only a silence that still lasts is news.
  const silences = all.filter((one) =>
    one === all.find(({ series, indicator }) => series === one.series && !indicator) &&
    one.kind !== "source_resumed"
  );
  const shown = [...all.filter(isOngoing), ...news, ...silences];
  return [
    html("h2", {}, t("Newest signals for {place}", { place: nameOf(choices.region) })),
    shown.length
      ? html("ul", { class: "signals" }, shown.map(entry))
      : html("p", {}, t("There was none in the past year.")),
    note(
      t("Each is dated to the publication on which it could first be known."),
      " ",
      html("a", { href: data.feeds[choices.lang] }, t("Follow all signals in a feed reader")),
    ),
  ];
}
