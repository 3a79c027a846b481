// The box that says what is under the pointer, or where the arrow keys have led.

import { fill, html } from "lib/dom.js";

export function readout(host) {
  const box = html("div", { class: "readout", role: "status" });
  host.append(box);
  const hide = () => fill(box);
  // A finger leaves as soon as it is lifted, and its result must stay.
  host.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && hide());
  host.addEventListener("focusout", hide);
  host.addEventListener("keydown", (event) => event.key === "Escape" && hide());

  function show(heading, lines, x, y = 0) {
    const line = ({ label, value, colour }) =>
      html(
        "div",
        {},
        colour && html("i", { style: `color: ${colour}` }),
        html("span", {}, label, " "),
        html("b", {}, value),
      );
    fill(box, html("strong", {}, heading), lines.map(line));
    const beside = x > host.clientWidth / 2 ? x - box.offsetWidth - 12 : x + 12;
    box.style.left = `${Math.max(0, Math.min(beside, host.clientWidth - box.offsetWidth))}px`;
    box.style.top = `${Math.max(0, Math.min(y, host.clientHeight - box.offsetHeight))}px`;
  }
  return { show, hide };
}
