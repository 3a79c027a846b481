// A search box that offers places as one types.

import { data } from "lib/data.js";
import { fill, html } from "lib/dom.js";
import { matcher } from "lib/matching.js";
import { describe, nameOf } from "lib/places.js";
import { t } from "lib/translate.js";

const MOST_OFFERED = 30;

function about(id) {
  const parts = data.places[id].others.filter(({ kind }) => kind === "part");
  return [describe(id), ...parts.map(({ name }) => t("includes {name}", { name })), id].join(" · ");
}

export function search(ids, onChoose) {
  const matching = matcher(ids);
  const input = html("input", {
    id: "search",
    type: "search",
    role: "combobox",
    placeholder: t("Name or id, such as München"),
    autocomplete: "off",
    spellcheck: false,
    "aria-autocomplete": "list",
    "aria-controls": "matches",
    oninput: look,
    onblur: () => offer([]),
    onkeydown,
  });
  // Otherwise the input would lose focus, and the list close, before a click lands.
  const onmousedown = (event) => event.preventDefault();
  const list = html("ul", {
    id: "matches",
    role: "listbox",
    "aria-label": t("Matching places"),
    onmousedown,
  });
  const status = html("p", { role: "status", class: "note" });
  let [matches, active] = [[], 0];

  function activate(index) {
    active = (index + matches.length) % matches.length;
    [...list.children].forEach((item, at) => item.setAttribute("aria-selected", at === active));
    input.setAttribute("aria-activedescendant", list.children[active].id);
    list.children[active].scrollIntoView({ block: "nearest" });
  }

  function offer(found) {
    matches = found.slice(0, MOST_OFFERED);
    const option = (id) =>
      html(
        "li",
        { id: `match-${id}`, role: "option", onclick: () => take(id) },
        nameOf(id),
        html("small", {}, about(id)),
      );
    fill(list, matches.map(option)).hidden = !matches.length;
    fill(status);
    input.setAttribute("aria-expanded", !list.hidden);
    if (matches.length) activate(0);
    else input.removeAttribute("aria-activedescendant");
  }

  function take(id) {
    offer([]);
    onChoose(id);
    input.select();
  }

  function look() {
    offer(matching(input.value));
    if (input.value.trim() && !matches.length) fill(status, t("No place matches."));
  }

  function onkeydown(event) {
    const whileOpen = {
      ArrowDown: () => activate(active + 1),
      ArrowUp: () => activate(active - 1),
      Enter: () => take(matches[active]),
      Escape: () => offer([]),
    };
    const action = (matches.length ? whileOpen : { ArrowDown: look, Enter: look })[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  offer([]);
  return html(
    "div",
    { class: "search" },
    html("label", { for: "search" }, t("Find a county")),
    input,
    list,
    status,
  );
}
