// Keeps the reader's position in the address, so that a link opens where it was taken.

import { choices, remember } from "lib/address.js";
import { byId } from "lib/dom.js";

const { document } = globalThis;
const PAUSE_MILLISECONDS = 120;
// A chart whose title has just left the screen is still the one being read.
const SLACK = 120;

// An address without a position leads to what it chooses.
const implied = () =>
  (choices.county && "counties") || (choices.indicator && "season") || "overview";

// The first section or figure that starts in the screen's upper half, or else the one that fills it.
function inView() {
  const edge = document.querySelector("header").getBoundingClientRect().bottom;
  const parts = [...document.querySelectorAll("main :is(section, figure)[id]")]
    .map((node) => ({ node, box: node.getBoundingClientRect() }))
    .filter(({ box }) => box.bottom > edge && box.top < globalThis.innerHeight / 2 && box.height);
  const first = parts.find(({ box }) => box.top > edge - SLACK) ?? parts.at(-1);
  // Of two figures side by side, the one that was used or linked to keeps its place.
  const isMeant = ({ node, box }) =>
    node.id === choices.at && Math.abs(box.top - first.box.top) < 1;
  return (parts.find(isMeant) ?? first)?.node.id;
}

export function notePosition() {
  const at = inView();
  if (at) remember({ at: at !== implied() && at });
}

export function goToPosition() {
  const isOnPage = choices.at && byId(choices.at)?.matches("main :is(section, figure)");
  const at = isOnPage ? choices.at : implied();
  if (at !== inView()) byId(at).scrollIntoView();
  // On a phone the map and the table lie below the card that the link is about.
  if (choices.county && (at === "counties" || byId(at).closest(".counties"))) {
    byId("county").scrollIntoView({ block: "nearest" });
  }
}

for (const use of ["click", "focusin"]) {
  document.querySelector("main").addEventListener(use, ({ target }) => {
    const figure = target.closest(".columns > figure");
    if (figure) remember({ at: figure.id });
  }, { capture: true });
}

let pause;
addEventListener("scroll", () => {
  clearTimeout(pause);
  pause = setTimeout(notePosition, PAUSE_MILLISECONDS);
});
