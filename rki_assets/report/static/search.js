// The county search.

const ENGLISH_NAMES = { München: "Munich", Köln: "Cologne", Nürnberg: "Nuremberg", Hannover: "Hanover" };

function plainWords(text) {
  const plain = text.toLowerCase().replaceAll("ß", "ss").normalize("NFD").replace(/\p{M}/gu, "");
  return plain.split(/[^\p{L}\p{N}]+/u).filter(Boolean);
}

// München is found as munchen, muenchen, Munich, 09162 and 9162.
function searchEntry(county) {
  const place = county.name.replace(/^(SK|LK|Region) /, "");
  const spelledOut = place.replace(/[äöü]/gi, "$&e");
  const spellings = [place, spelledOut, ENGLISH_NAMES[place] ?? "", county.id, String(Number(county.id))];
  const kind = kindOf(county) === "District" ? "district landkreis" : `${kindOf(county)} stadt`;
  return {
    county,
    wholes: spellings.map((spelling) => plainWords(spelling).join(" ")),
    words: plainWords([county.name, kind, ...spellings].join(" ")),
  };
}

// Whole names first, then beginnings of words, then any part. The larger county wins a tie.
function matching(entries, query) {
  const typed = plainWords(query);
  if (!typed.length) return [];
  const rank = ({ wholes, words }) =>
    [
      wholes.includes(typed.join(" ")),
      typed.every((part) => words.includes(part)),
      typed.every((part) => words.some((word) => word.startsWith(part))),
      typed.every((part) => words.some((word) => word.includes(part))),
    ].indexOf(true);
  return entries
    .map((entry) => ({ county: entry.county, rank: rank(entry) }))
    .filter((match) => match.rank >= 0)
    .sort((a, b) => a.rank - b.rank || b.county.population - a.county.population)
    .map((match) => match.county);
}

function offerSearch(counties, onChoose) {
  const [input, list] = [byId("county-search"), byId("county-matches")];
  const entries = counties.map(searchEntry);
  let matches = [];
  let active = 0;

  function activate(index) {
    active = (index + matches.length) % matches.length;
    [...list.children].forEach((option, at) => option.setAttribute("aria-selected", at === active));
    input.setAttribute("aria-activedescendant", list.children[active].id);
    list.children[active].scrollIntoView({ block: "nearest" });
  }

  function offer(found) {
    matches = found;
    list.replaceChildren(...matches.map(option));
    list.hidden = !matches.length;
    input.setAttribute("aria-expanded", !list.hidden);
    if (matches.length) activate(0);
    else input.removeAttribute("aria-activedescendant");
  }

  function option(county) {
    const item = Object.assign(element("li", county.name), { id: `match-${county.id}` });
    item.setAttribute("role", "option");
    item.append(element("small", `${kindOf(county)}, ${county.state} · ${county.id}`));
    item.onclick = () => choose(county);
    return item;
  }

  function choose(county) {
    input.value = county.name;
    input.select();
    offer([]);
    onChoose(county);
  }

  function search() {
    offer(matching(entries, input.value));
    byId("no-match").textContent = input.value.trim() && !matches.length ? "No county matches." : "";
  }

  input.oninput = search;
  input.onblur = () => offer([]);
  // Otherwise the input would lose focus, and the list close, before the click lands.
  list.onmousedown = (event) => event.preventDefault();
  input.onkeydown = (event) => {
    const whileOpen = {
      ArrowDown: () => activate(active + 1),
      ArrowUp: () => activate(active - 1),
      Enter: () => choose(matches[active]),
      Escape: () => offer([]),
    };
    const action = (matches.length ? whileOpen : { ArrowDown: search, Enter: search })[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  };
}
