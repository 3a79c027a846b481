// Numbers, days and elements. Data reaches the page through textContent only, so it stays text.

const DAY_MS = 86400000;
const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

const byId = (id) => document.getElementById(id);

function number(value, decimals = 0) {
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  return value.toLocaleString("en-US", digits);
}

const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

// Days are numbers since 1970-01-01.
function dayText(day) {
  const date = new Date(day * DAY_MS);
  return `${date.getUTCDate()} ${MONTHS[date.getUTCMonth()]} ${date.getUTCFullYear()}`;
}

function element(tag, text = "") {
  return Object.assign(document.createElement(tag), { textContent: text });
}

// Hides the element if there is nothing to say.
function say(id, text) {
  Object.assign(byId(id), { textContent: text ?? "", hidden: !text });
}
