// One topic's newest whole week: its figure, its trend and its level.

import { addressWith, choose } from "lib/address.js";
import { scale } from "lib/axes.js";
import { INK } from "lib/colours.js";
import { goTo, html, svg } from "lib/dom.js";
import { forecastSeries } from "lib/estimate.js";
import { MARKS } from "lib/marks.js";
import { tile } from "lib/tile.js";
import { t, tn } from "lib/translate.js";
import { levelLine, trendLine } from "lib/trend.js";

// Earlier seasons are final, so the fair match for them is the estimate.
function againstEarlier({ now, earlier, write }) {
  const [value, others] = [now.figure, earlier(now.date)];
  if (!others.length) return t("No earlier season to compare with");
  const [low, high] = [Math.min(...others), Math.max(...others)];
  const ends = { low: write(low), high: write(high) };
  const range = ends.low === ends.high ? ends.low : t("{low} to {high}", ends);
  // A difference that rounding hides is none.
  if (value > high && write(value) !== write(high)) {
    return tn(
      "Higher than this week a season earlier ({range})",
      "Higher than this week in the {count} earlier seasons ({range})",
      others.length,
      { range },
    );
  }
  if (value < low && write(value) !== write(low)) {
    return tn(
      "Lower than this week a season earlier ({range})",
      "Lower than this week in the {count} earlier seasons ({range})",
      others.length,
      { range },
    );
  }
  return tn(
    "The same as this week a season earlier ({range})",
    "Within this week’s range in {count} earlier seasons ({range})",
    others.length,
    { range },
  );
}

function sparkline(one) {
  const { points, median, now, forecast } = one;
  // The last step is the one that the trend speaks of.
  const compared = { [now.date - 7]: now.week_before };
  const recent = [...points].filter(([date]) => date <= now.date).slice(-26)
    .map(([date, value]) => [date, compared[date] ?? median(date) ?? value]);
  const ahead = forecast.size && !now.is_scarce ? forecastSeries(one).toReversed() : [];
  const series = [...ahead, { kind: "line", colour: INK, drawn: recent }];
  const values = series.flatMap(({ drawn }) => [...drawn].flatMap(([, value]) => value));
  const x = scale(now.date - 25 * 7, Math.max(now.date, ...forecast.keys()), 2, 158);
  const y = scale(0, Math.max(...values), 34, 2);
  return svg(
    "svg",
    { class: "sparkline", viewBox: "0 0 160 36", preserveAspectRatio: "none", "aria-hidden": true },
    series.map(({ kind, colour, drawn }) =>
      svg("g", { class: kind, style: `color: ${colour}` }, MARKS[kind](drawn, x, y))
    ),
  );
}

function estimateInWords({ now, write, source }) {
  const values = { value: write(now.value) };
  if (write(now.figure) === values.value) return null;
  return source.is_past
    ? t("Estimated in a backtest, from {value} reported", values)
    : t("Our estimate of the final figure, from {value} reported so far", values);
}

// Without an estimate, the newest week can be rising and still lie below the week before.
export const likeWithLike = ({ now, write }) =>
  now.basis === "same age" && now.trend && !now.is_scarce &&
  t("The trend compares it with the week before as first published ({value})", {
    value: write(now.week_before),
  });

export function topicTile({ label, one, insteadOf }) {
  const { name, now, write, source } = one;
  function onclick(event) {
    event.preventDefault();
    choose({ indicator: name });
    goTo("season");
  }
  const href = addressWith({ indicator: name, at: "season" });
  const about = { id: `tile-${name}`, title: html("a", { href, onclick }, label) };
  if (one.missing) {
    return tile({ ...about, value: t("Reports missing"), isWords: true });
  }
  return tile(
    { ...about, value: write(now.figure), unit: one.unit },
    estimateInWords(one),
    trendLine(now, source),
    levelLine(one),
    sparkline(one),
    html(
      "p",
      { class: "when" },
      one.when(now.date),
      source.state === "ended" && [" ", html("b", {}, t("Source ended"))],
    ),
    insteadOf && html(
      "p",
      { class: "instead" },
      insteadOf.missing
        ? t("Shown instead of “{title}”, whose reports are missing", { title: insteadOf.title })
        : t("Shown instead of “{title}”, which has no current figures", { title: insteadOf.title }),
    ),
    one.isElsewhere &&
      html("p", { class: "elsewhere" }, t("{place}: no figures by state", { place: one.place })),
    likeWithLike(one),
    !one.isUnconfirmed && !now.is_scarce && html("p", { class: "earlier" }, againstEarlier(one)),
  );
}
