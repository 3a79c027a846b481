// One indicator's newest whole week in every state, as a map and a table.

import { choices, chooseRegion } from "lib/address.js";
import { classes, UNKNOWN } from "lib/colours.js";
import * as column from "lib/columns.js";
import { GERMANY } from "lib/data.js";
import { columns } from "lib/dom.js";
import { figure } from "lib/figure.js";
import { isKnown } from "lib/formats.js";
import { indicatorIn } from "lib/indicator.js";
import { map, markOnMap } from "lib/map.js";
import { nameOf, STATES } from "lib/places.js";
import { markRow, ranking } from "lib/ranking.js";
import { t } from "lib/translate.js";

export function byState(one) {
  const newest = Math.max(...STATES.map((id) => one.regions[id]?.now?.date ?? 0));
  if (!newest) return null;
  // A state that did not report this week has no figure, rather than an old one.
  const now = (id) => (one.regions[id]?.now?.date === newest ? one.regions[id].now : {});
  const values = STATES.map((id) => now(id).value);
  // Or the highest of a few summer cases would be as dark as a winter’s peak.
  const { colourOf, keys } = classes([...values, indicatorIn(one.name, GERMANY).peakOfYear / 4]);
  const table = {
    columns: [
      column.savedOnly(column.text(t("Id"))),
      { ...column.text(t("State")), key: "name" },
      { ...column.number(t("Reported"), one.decimals), key: "value" },
      { ...column.wideOnly(column.number(t("Estimate"), one.decimals)), key: "estimate" },
      { ...column.change(t("Change in a week")), key: "change" },
    ],
    rows: STATES.map((id) => [id, nameOf(id), now(id).value, now(id).estimate, now(id).change]),
  };
  const onChoose = (id) => chooseRegion(id === choices.region ? GERMANY : id);
  const title = t("{title} by state", { title: one.title });
  const frame = { unit: `${one.when(newest)}: ${one.unit}`, source: one.source };
  const node = map({
    label: title,
    ids: STATES,
    colourOf: (id) => colourOf(now(id).value),
    linesOf: (id) => [{ label: t("Reported"), value: one.write(now(id).value) }],
    onChoose,
  });
  const unknown = values.every(isKnown) ? [] : [{ label: t("No figure"), colour: UNKNOWN }];
  const both = columns(
    figure({
      ...frame,
      id: "season-map",
      title,
      content: { ...table, node, keys: [...keys, ...unknown] },
    }),
    figure({
      ...frame,
      id: "season-states",
      title: t("The states compared"),
      content: {
        ...table,
        node: ranking({ ...table, id: "sort_states", order: "-value", onChoose }),
      },
    }),
  );
  markOnMap(both, choices.region);
  markRow(both, choices.region);
  return both;
}
