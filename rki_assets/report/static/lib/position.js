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
  const isInUse = ({ node, box }) =>
    box.top === first.box.top && node.matches("figure:focus-within");
  return (parts.find(isInUse) ?? first)?.node.id;
}

export function notePosition() {
  const at = inView();
  if (at) remember({ at: at !== implied() && at });
}

export function goToPosition() {
  const isOnPage = choices.at && byId(choices.at)?.matches("main :is(section, figure)");
  const at = isOnPage ? choices.at : implied();
  if (at !== inView()) byId(at).scrollIntoView();
}

let pause;
addEventListener("scroll", () => {
  clearTimeout(pause);
  pause = setTimeout(notePosition, PAUSE_MILLISECONDS);
});
