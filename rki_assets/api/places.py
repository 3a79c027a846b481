"""Regions by id, or by name as people type it."""

import re
import unicodedata
from collections import defaultdict
from difflib import get_close_matches
from functools import cache
from typing import NamedTuple

from rki_assets.errors import PlainError
from rki_assets.reference.iso_codes import ISO_CODES
from rki_assets.report.places import GERMANY, reference_rows

_LEVELS = {"states": "state", "counties": "county"}
# Ids that regions.csv lacks: GrippeWeb's four regions, unknown, and the former county Eisenach.
_NOT_LISTED = ("north", "middle", "south", "east", "unknown", "16056")
_ALSO_CALLED = {"bundesweit": GERMANY, "bundesgebiet": GERMANY, "nrw": "05", "11000": "11"}
_KINDS = {
    "SK": ("SK", "Stadt", "Stadtkreis", "kreisfreie Stadt"),
    "LK": ("LK", "Landkreis", "Kreis"),
}
_MOST_CANDIDATES = 12
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


class _Index(NamedTuple):
    names: dict[str, str]
    levels: dict[str, str]
    spellings: dict[str, set[str]]
    parts: dict[str, str]


def region_ids(typed: str | int) -> list[str]:
    """One id, or all for `states` or `counties`."""
    index, key = _index(), plain(str(typed))
    if key in _LEVELS:
        return [id_ for id_, level in index.levels.items() if level == _LEVELS[key]]
    if key.isdigit():
        key = key.zfill(2 if len(key) <= 2 else 5)
    if key in _NOT_LISTED:
        return [key]
    if key in index.parts:
        raise PlainError(f"{typed} is now part of {_listed({index.parts[key]})}. Ask for that.")
    found = index.spellings.get(key) or _ids([s for s in index.spellings if f" {key} " in f" {s} "])
    # An exact name wins, so that Hamburg and Bremen mean the states and not the cities.
    found = {id_ for id_ in found if plain(index.names[id_]) == key} or found
    if len(found) == 1:
        return list(found)
    if found:
        raise PlainError(f"{typed} could be {_listed(found)}. Give the full name or the id.")
    near = [s for s in index.spellings if len(key) > 2 and key in s and not s.isdigit()]
    if near := near or get_close_matches(key, index.spellings, cutoff=0.75):
        raise PlainError(f"There is no region {typed}. Did you mean {_listed(_ids(near))}?")
    states = ", ".join(index.names[id_] for id_ in region_ids("states"))
    raise PlainError(f"There is no region {typed}. The states are {states}; see gold.regions.")


def label(region_id: str) -> str:
    name = _index().names.get(region_id)
    return f"{name} ({region_id})" if name else region_id


def _ids(spellings: list[str]) -> set[str]:
    return {id_ for spelling in spellings for id_ in _index().spellings[spelling]}


def _listed(ids: set[str]) -> str:
    more = f" or {len(ids) - _MOST_CANDIDATES} more" if len(ids) > _MOST_CANDIDATES else ""
    return " or ".join(map(label, sorted(ids)[:_MOST_CANDIDATES])) + more


@cache
def _index() -> _Index:
    regions, others = reference_rows("regions.csv"), reference_rows("place_names.csv")
    names = {row["region_id"]: row["name"] for row in regions}
    spellings = defaultdict(set, {spelling: {id_} for spelling, id_ in _ALSO_CALLED.items()})
    for row in [*regions, *(row for row in others if row["kind"] != "part")]:
        id_, name = row["region_id"], re.sub("^[SL]K ", "", row["name"])
        kinds = _KINDS.get(names[id_][:2], ())
        code = ISO_CODES.get(id_, id_)
        typed = [id_, code, code.removeprefix("DE-"), name, name.removeprefix("Berlin ")]
        typed += [form for kind in kinds for form in (f"{kind} {name}", f"{name} {kind}")]
        for text in typed:
            # Thüringen is also typed Thuringen.
            bare = unicodedata.normalize("NFD", text.casefold()).encode("ascii", "ignore").decode()
            spellings[plain(text)].add(id_)
            spellings[plain(bare)].add(id_)
    return _Index(
        names,
        {row["region_id"]: row["level"] for row in regions},
        dict(spellings),
        {plain(row["name"]): row["region_id"] for row in others if row["kind"] == "part"},
    )


def plain(text: str) -> str:
    spelled = unicodedata.normalize("NFC", text).casefold()
    return " ".join(re.findall(r"\w+", spelled.translate(_UMLAUTS)))
