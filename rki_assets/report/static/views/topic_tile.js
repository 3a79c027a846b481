// One topic's newest whole week: its figure, its trend and its level.

import { addressWith, choose } from "lib/address.js";
import { scale } from "lib/axes.js";
import { goTo, html, svg } from "lib/dom.js";
import { isKnown } from "lib/formats.js";
import { linePath } from "lib/marks.js";
import { hasEnded } from "lib/sources.js";
import { tile } from "lib/tile.js";
import { t, tn } from "lib/translate.js";
import { trend } from "lib/trend.js";

// Earlier seasons are final, so the fair match for them is the estimate.
function level({ now, earlier, write }) {
  const [value, others] = [now.estimate ?? now.value, earlier(now.date)];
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

// A handful of cases can double, which is no wave.
function trendInProportion({ now, peakOfYear }) {
  if (!now.value) return html("p", { class: "trend" }, html("b", {}, t("None reported")));
  const isLow = now.value < peakOfYear / 20;
  return [trend(now.trend, now.change), isLow && html("p", {}, t("At a very low level"))];
}

function sparkline({ points, median, now }) {
  const recent = [...points].filter(([date]) => date <= now.date).slice(-26)
    .map(([date, value]) => [date, median(date) ?? value]);
  const x = scale(now.date - 25 * 7, now.date, 2, 158);
  const y = scale(0, Math.max(...recent.map(([, value]) => value)), 34, 2);
  return svg(
    "svg",
    { class: "sparkline", viewBox: "0 0 160 36", preserveAspectRatio: "none", "aria-hidden": true },
    svg("path", { d: linePath(recent, x, y) }),
  );
}

export function topicTile(label, one) {
  const { name, now, write } = one;
  function onclick(event) {
    event.preventDefault();
    choose({ indicator: name });
    goTo("season");
  }
  const title = html("a", { href: addressWith({ indicator: name, county: null }), onclick }, label);
  const differs = isKnown(now.estimate) && write(now.estimate) !== write(now.value);
  return tile(
    { id: `tile-${name}`, title, value: write(now.value), unit: one.unit },
    trendInProportion(one),
    sparkline(one),
    html(
      "p",
      { class: "when" },
      one.when(now.date),
      hasEnded(one.source) && [" ", html("b", {}, t("Source ended"))],
    ),
    one.isElsewhere &&
      html("p", { class: "elsewhere" }, t("{place}: no figures by state", { place: one.place })),
    differs && t("About {estimate} once late reports are in", { estimate: write(now.estimate) }),
    html("p", { class: "level" }, level(one)),
  );
}
