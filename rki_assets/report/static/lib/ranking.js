// A sortable table of regions. Each row starts with the region's id, then its name.

import { choices, choose } from "lib/address.js";
import { html } from "lib/dom.js";
import { isKnown } from "lib/formats.js";
import { tableHead, tableRow } from "lib/table.js";

const STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: 999, Home: -999 };

// The address has the column's key, with a minus for falling order. Missing figures come last.
function sorted(rows, at, direction) {
  const compare = (a, b) => (typeof a === "string" ? a.localeCompare(b, "de") : a - b);
  const plain = (value) => (typeof value === "string" ? value.replace(/^[SL]K /, "") : value);
  return rows.sort((a, b) =>
    isKnown(b[at]) - isKnown(a[at]) || direction * compare(plain(a[at]), plain(b[at]))
  );
}

// The rows are one tab stop, and the arrow keys move within them.
function makeTabStop(body, button) {
  body.querySelector("[tabindex='0']")?.setAttribute("tabindex", -1);
  button?.setAttribute("tabindex", 0);
}

function moveByKey(event) {
  if (!(event.key in STEPS)) return;
  event.preventDefault();
  const buttons = [...event.currentTarget.querySelectorAll("button")];
  const to = buttons.indexOf(event.target) + STEPS[event.key];
  const next = buttons[Math.max(0, Math.min(buttons.length - 1, to))];
  makeTabStop(event.currentTarget, next);
  next.focus();
}

// Sorts `rows` in place, so that a saved file has the same order. Empty columns are left out.
export function ranking({ id, columns: all, rows, order, onChoose }) {
  const isEmpty = (at) => !rows.some((row) => isKnown(row[at]));
  const isNeeded = (column, at) => !isEmpty(at) || column.key === order.replace("-", "");
  const columns = all.map((column, at) => (isNeeded(column, at) ? column : { isSavedOnly: true }));
  const indexOf = (choice) =>
    columns.findIndex(({ key }) => key && key === choice?.replace("-", ""));
  const chosen = indexOf(choices[id]) < 0 ? order : choices[id];
  const [sortedAt, isFalling] = [indexOf(chosen), chosen.startsWith("-")];

  function heading({ key, label, isText }, at) {
    if (!key) return label;
    const falls = at === sortedAt ? !isFalling : !isText;
    const onclick = () => choose({ [id]: falls ? `-${key}` : key });
    return html("button", { id: `${id}-${key}`, class: "sorts", onclick }, label);
  }

  const choosing = ([region, name]) =>
    html("button", {
      id: `${id}-${region}`,
      class: "link",
      tabindex: -1,
      "data-region": region,
      onclick: () => onChoose(region),
    }, name);

  const linked = columns.with(1, { ...columns[1], cell: choosing });
  const head = tableHead(linked, heading);
  head.querySelector(`#${id}-${columns[sortedAt].key}`).parentNode
    .setAttribute("aria-sort", isFalling ? "descending" : "ascending");
  const lines = sorted(rows, sortedAt, isFalling ? -1 : 1).map((row) => tableRow(linked, row));
  const body = html("tbody", { onkeydown: moveByKey }, lines);
  makeTabStop(body, body.querySelector("button"));
  return html("div", { class: "scrolls ranking" }, html("table", {}, head, body));
}

export function markRow(within, region) {
  within.querySelector("tr[aria-current]")?.removeAttribute("aria-current");
  const button = within.querySelector(`.ranking [data-region="${region}"]`);
  if (!button) return;
  button.closest("tr").setAttribute("aria-current", true);
  makeTabStop(button.closest("tbody"), button);
}

// Scrolls the table alone, and not the page.
export function revealMarkedRow(within) {
  const [row, box] = ["tr[aria-current]", ".ranking"].map((part) => within.querySelector(part));
  const below = row?.offsetTop - box.scrollTop;
  if (below < 25 || below > box.clientHeight - 25) box.scrollTop += below - box.clientHeight / 2;
}
