"""RKI's many spellings of regions, ages and weeks, turned into ours."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from datetime import date
from functools import cache, lru_cache, partial

import numpy as np
import pandas as pd

from rki_assets.errors import BadFileError
from rki_assets.reasons import Reason
from rki_assets.reference import regions
from rki_assets.reference.ages import UNKNOWN, age_group_of
from rki_assets.reference.iso_codes import ISO_CODES
from rki_assets.reference.regions import GERMANY
from rki_assets.series.grid import labels_in

_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


def keys(region_id: object, age_group: object, date: pd.Series) -> pd.DataFrame:
    """A frame that only lacks `value`. Region and age are each a column or one text."""
    return pd.DataFrame({"region_id": region_id, "age_group": age_group, "date": date}, copy=False)


def region_ids(
    names: pd.Series, ids: pd.Series | None = None, others: Mapping[str, str] | None = None
) -> pd.Series:
    """Germany and the states, by name, number or ISO code. `others` maps further names to ids.

    `ids` counts only where the name says nothing: RKI has given states the wrong id.
    """
    known = _known_regions() | {slug(name): id_ for name, id_ in (others or {}).items()}
    if ids is not None:
        unclear = [name for name in labels_in(names)[1] if slug(name) not in known]
        if unclear or names.hasnans:
            by_id = (names.isin(unclear) | names.isna()) & ids.notna()
            names = names.astype(object).mask(by_id, ids.astype(object))
    return _respelled(names, partial(_region_id, known))


def is_region(names: pd.Series) -> pd.Series:
    """True for Germany and the states, in a column that has other groups too."""
    return names.isin([name for name in labels_in(names)[1] if slug(name) in _known_regions()])


def own_region_ids(names: pd.Series) -> pd.Series:
    """`Köln Nord` is `koeln_nord`. A name that could pass for an id of ours gets a prefix."""
    return _respelled(names, _own_region_id)


def own_regions(
    names: pd.Series, states: pd.Series | None = None, population: pd.Series | None = None
) -> pd.DataFrame:
    """What `to_regions` returns. Of a region's rows, the last that states something counts."""
    rows = pd.DataFrame(
        {"region_id": own_region_ids(names), "name": names, "population": population}
    )
    rows["state_id"] = None if states is None else region_ids(states).where(states.notna())
    return rows[names.notna()].groupby("region_id", observed=True).last().reset_index()


def age_groups(column: pd.Series) -> pd.Series:
    """`00+` and `total` are `all`, `0-4` and `<5` are `A00-A04`, `60+` is `A60+`."""
    return _respelled(column, _age_group)


def week_ends(column: pd.Series) -> pd.Series:
    """The Sundays that end ISO weeks such as `2020-W53`."""
    if column.hasnans:
        raise BadFileError(Reason.ROW_LACKS_A_CELL(column=column.name))
    places, weeks = labels_in(column)
    return pd.Series(np.array([*map(_week_end, weeks)], "datetime64[s]")[places], column.index)


def split_by(rows: pd.DataFrame, kinds: pd.Series) -> dict[str, pd.DataFrame]:
    """The rows of each virus or diagnosis, however many ways the file spells it."""
    spellings: dict[str, str] = {}
    unified = _respelled(kinds, lambda text: spellings.setdefault(slug(text), text))
    return {str(kind): part for kind, part in rows.groupby(unified, observed=True)}


@lru_cache(maxsize=1000)
def slug(text: str) -> str:
    """`Influenza A+B` is `influenza_a_plus_b`, `Thüringen` `thueringen`, and `Київ` `київ`."""
    plain = unicodedata.normalize("NFC", text).casefold().translate(_UMLAUTS)
    plain = plain.replace("+", " plus ").replace("/", " or ")
    return "_".join("".join(one if _is_in_a_word(one) else " " for one in plain).split())


@lru_cache(maxsize=10_000)
def is_name(text: str) -> bool:
    """Whether it can be that of an indicator, a region or an age group."""
    return text[:1] not in "+-" and all(one in "_+-" or _is_in_a_word(one) for one in text)


def _is_in_a_word(character: str) -> bool:
    """A letter or digit of any script, or a mark such as the vowel signs of Hindi."""
    return unicodedata.category(character)[0] in "LMN"


@cache
def state_ids() -> tuple[str, ...]:
    return tuple(sorted(set(_known_regions().values()) - {GERMANY, UNKNOWN}))


def _respelled(column: pd.Series, respell: Callable[[str], str]) -> pd.Series:
    # A null has the code -1, and so takes the last label.
    codes, texts = labels_in(column)
    labels = [*map(respell, texts)] + [UNKNOWN] * column.hasnans
    distinct, places = np.unique(np.array(labels, object), return_inverse=True)
    return pd.Series(pd.Categorical.from_codes(places[codes], distinct), column.index)


@cache
def _known_regions() -> dict[str, str]:
    known = dict.fromkeys(("bundesweit", "bundesgebiet", "germany"), GERMANY)
    for id_, name in regions.regions().query("level != 'county'")[["region_id", "name"]].values:
        code = ISO_CODES[id_]
        known |= dict.fromkeys(map(slug, (name, id_, str(int(id_)), code, code[-2:])), id_)
    return known | {"nrw": "05", "unbekannt": UNKNOWN}


def _region_id(known: Mapping[str, str], text: str) -> str:
    if slug(text) not in known:
        raise BadFileError(Reason.UNKNOWN_REGION(text=text))
    return known[slug(text)]


def _own_region_id(name: str) -> str:
    id_ = slug(name) or name.encode().hex()
    is_taken = id_ in (UNKNOWN, "north", "middle", "south", "east") or len(id_.encode()) == 2
    return f"own_{id_}" if is_taken or id_.isdigit() else id_


def _age_group(text: str) -> str:
    if band := age_group_of(text):
        return band
    raise BadFileError(Reason.UNKNOWN_AGE_GROUP(text=text))


@lru_cache(maxsize=10_000)
def _week_end(text: str) -> int:
    """In seconds since 1970, which NumPy takes far more quickly than a date."""
    match = re.fullmatch(r"(20\d\d)[- ]?K?W ?(\d\d?)", text, re.IGNORECASE)
    year, week = map(int, match.groups() if match else (0, 0))
    try:
        sunday = date.fromisocalendar(year, week, 7)
    except ValueError:
        raise BadFileError(Reason.UNKNOWN_WEEK(text=text)) from None
    return (sunday - date(1970, 1, 1)).days * 86_400
