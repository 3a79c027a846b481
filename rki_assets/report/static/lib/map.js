// A map of regions, shaded by value. The table beside it serves the keyboard.

import { isDark } from "lib/colours.js";
import { data } from "lib/data.js";
import { fill, html, svg } from "lib/dom.js";
import { nameOf, STATES } from "lib/places.js";
import { readout } from "lib/readout.js";

const outline = (id, attributes) => svg("path", { d: data.places[id].path, ...attributes });

function frame(ids) {
  const [left, top, right, bottom] = [Math.min, Math.min, Math.max, Math.max]
    .map((outermost, side) => outermost(...ids.map((id) => data.places[id].box[side])));
  const margin = (bottom - top) / 100;
  return [left - margin, top - margin, right - left + 2 * margin, bottom - top + 2 * margin].join(
    " ",
  );
}

export function map({ label, ids, colourOf, linesOf, onChoose }) {
  const states = STATES.filter((state) => ids.some((id) => id.startsWith(state) && id !== state));
  const picture = svg(
    "svg",
    { viewBox: frame(ids), role: "img", "aria-label": label },
    ids.map((id) =>
      outline(id, {
        class: isDark(colourOf(id)) ? "region dark" : "region",
        fill: colourOf(id),
        "data-region": id,
      })
    ),
    ["border halo", "border"].map((kind) => states.map((id) => outline(id, { class: kind }))),
    svg("g", { class: "chosen" }),
  );
  const host = html("div", { class: "map" }, picture);
  const { show, hide } = readout(host);
  picture.addEventListener("pointermove", ({ target, clientX, clientY, pointerType }) => {
    const [id, { left, top }] = [target.dataset.region, host.getBoundingClientRect()];
    if (id && pointerType === "mouse") {
      show(nameOf(id), linesOf(id), clientX - left, clientY - top + 12);
    } else hide();
  });
  picture.addEventListener(
    "click",
    ({ target }) => target.dataset.region && onChoose(target.dataset.region),
  );
  return host;
}

export function markOnMap(within, id) {
  const drawn = data.places[id].within ?? id;
  fill(
    within.querySelector(".map .chosen"),
    data.places[drawn].path && [outline(drawn, { class: "halo" }), outline(drawn, {})],
  );
}
