// Finds places by what people type.

import { data } from "lib/data.js";

function plainWords(text) {
  const plain = text.toLowerCase().replaceAll("ß", "ss").normalize("NFD").replace(/\p{M}/gu, "");
  return plain.split(/[^\p{L}\p{N}]+/u).filter(Boolean);
}

// München is found as munchen, muenchen, Munich, Stadt München, 09162 and 9162.
function entry(id) {
  const { name, others } = data.places[id];
  const names = [
    name.replace(/^(SK Berlin|SK|LK|Region) /, ""),
    name,
    ...others.map((other) => other.name),
  ];
  const spelledOut = names.map((one) => one.replace(/[äöü]/gi, "$&e"));
  const formerIds = others.map((other) => other.former_id).filter(Boolean);
  const spellings = [...names, ...spelledOut, id, String(Number(id)), ...formerIds];
  const county = name.startsWith("SK ")
    ? "city kreisfreie stadt stadtkreis"
    : "district kreis landkreis";
  return {
    id,
    wholes: spellings.map((spelling) => plainWords(spelling).join(" ")),
    words: plainWords([id.length > 2 ? county : "state land bundesland", ...spellings].join(" ")),
  };
}

// Whole names first, then whole words, beginnings of words, and any part. Ties keep their order.
export function matcher(ids) {
  const entries = ids.map(entry);
  return (query) => {
    const typed = plainWords(query.normalize());
    const rank = ({ wholes, words }) =>
      [
        wholes.includes(typed.join(" ")),
        typed.every((part) => words.includes(part)),
        typed.every((part) => words.some((word) => word.startsWith(part))),
        typed.every((part) => words.some((word) => word.includes(part))),
      ].indexOf(true);
    return (typed.length ? entries : [])
      .map((one) => ({ id: one.id, rank: rank(one) }))
      .filter((match) => match.rank >= 0)
      .sort((a, b) => a.rank - b.rank)
      .map((match) => match.id);
  };
}
