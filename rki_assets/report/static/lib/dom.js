// Builds elements. Strings become text nodes, so no text from the data is ever read as markup.

const { document } = globalThis;
const isShown = (child) => ![false, null, undefined, ""].includes(child);

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(isShown));
  return node;
}

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== null) node.setAttribute(name, value);
  }
  return fill(node, children);
}

export const html = (tag, attributes = {}, ...children) =>
  build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const byId = (id) => document.getElementById(id);
export const note = (...children) => html("p", { class: "note" }, children);
export const notice = (...children) => html("p", { class: "notice" }, children);
export const columns = (...children) => html("div", { class: "columns" }, children);
export const sentences = (...parts) => parts.filter(Boolean).join(" ");

export function goTo(id) {
  byId(id).scrollIntoView();
  byId(id).focus({ preventScroll: true });
}
