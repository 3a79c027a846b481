// Looks texts up in the gettext catalogues. The English text is the key.

import { choices } from "lib/address.js";
import { data } from "lib/data.js";

function lookUp(text) {
  const catalogue = data.catalogues[choices.lang];
  return Object.hasOwn(catalogue, text) ? catalogue[text] : undefined;
}

const filled = (text, values) => text.replace(/\{(\w+)\}/g, (whole, name) => values[name] ?? whole);

export function t(text, values = {}) {
  return filled(lookUp(text) ?? text, values);
}

export function tn(one, many, count, values = {}) {
  const forms = lookUp(one) ?? [one, many];
  const text = forms[count === 1 ? 0 : 1];
  return filled(text, { count: count.toLocaleString(choices.lang), ...values });
}
