// The page of a user's file: the chart of one curve, and the answer as the command worded it.

import { choices, choose, onChoice, remember } from "lib/address.js";
import { INK } from "lib/colours.js";
import * as column from "lib/columns.js";
import { data } from "lib/data.js";
import { byId, fill, html, notice } from "lib/dom.js";
import { forecastSeries } from "lib/estimate.js";
import { figure, timeRange } from "lib/figure.js";
import { sevenDays } from "lib/formats.js";
import { drawPlots } from "lib/plot.js";
import { scrolling, table } from "lib/table.js";
import { timeChart } from "lib/timechart.js";
import { t } from "lib/translate.js";
import { languageSwitch } from "views/bar.js";

const { document } = globalThis;
const chosen = () => data.curves[Number(choices.curve)] ?? data.curves[0];

function curveMenu() {
  const option = (curve, value) =>
    html("option", { value, selected: curve === chosen() ? "" : null }, curve.name);
  const onchange = (event) => choose({ curve: event.target.value });
  return data.curves.length > 1 && [
    html("label", { for: "curve" }, t("Curve")),
    html("select", { id: "curve", autocomplete: "off", onchange }, data.curves.map(option)),
  ];
}

function chart({ name, decimals, values, forecast }) {
  const [span, controls] = timeRange("span", "1y");
  const [[first], [date, value]] = [values[0], values.at(-1)];
  const [known, points] = [new Map(values), new Map()];
  // A week without a value breaks the line.
  for (let day = first; day <= date; day += 7) {
    if (day >= date - span) points.set(day, known.get(day) ?? null);
  }
  const series = [
    { label: t("Reported"), kind: "line", colour: INK, points },
    ...forecastSeries({ forecast: new Map(forecast), estimates: new Map(), now: { date, value } }),
  ];
  const labels = { heading: sevenDays, dayLabel: t("Week to") };
  return figure({
    id: "forecast",
    title: name || t("Forecast"),
    unit: name !== data.title && data.title,
    source: data.source,
    controls,
    content: timeChart({ series, decimals, isTall: true, start: date, ...labels }),
  });
}

function section([title, sentences, [head, ...rows]]) {
  const columns = head?.map((label, at) => ({ ...column.text(label), isText: !at }));
  return html(
    "section",
    {},
    html("h2", {}, title),
    sentences.map((sentence) => html("p", {}, sentence)),
    rows.length > 0 && scrolling(title, table({ columns, rows })),
  );
}

function show() {
  const focused = document.activeElement.id;
  const [understood, ...others] = data.sections[choices.lang];
  document.documentElement.lang = choices.lang;
  document.title = t("Forecast for {file}", { file: data.source.credit });
  fill(byId("region-menu"), curveMenu());
  fill(byId("languages"), languageSwitch());
  fill(
    byId("answer-page"),
    html(
      "section",
      {},
      html("h1", {}, document.title),
      data.cautions[choices.lang].map((caution) => notice(caution)),
      chart(chosen()),
    ),
    [...others, understood].map(section),
  );
  fill(
    byId("credits"),
    html(
      "p",
      {},
      t("Made with rki-assets. This page holds the file's figures, and sends nothing."),
    ),
  );
  drawPlots();
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

if (data.language && !location.hash.includes("lang=")) remember({ lang: data.language });
show();
onChoice(show);
