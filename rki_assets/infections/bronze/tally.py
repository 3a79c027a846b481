"""Counts what the audit needs while a publication streams past, so it is read only once."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, timedelta
from zlib import crc32

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from rki_assets.days import FIRST_REPORTING_DAY
from rki_assets.infections.bronze import counties
from rki_assets.infections.bronze.file_stats import Figures
from rki_assets.infections.schemas import NO_COUNTY, UNBEKANNT

MEASURES = {
    "NeuerFall": "AnzahlFall",
    "NeuerTodesfall": "AnzahlTodesfall",
    "NeuGenesen": "AnzahlGenesen",
}
_EPOCH = date(1970, 1, 1)
_WORD = 2**64
# Small enough for the arrays of one slice to stay in the processor's cache.
_SLICE_ROWS = 1 << 15
# Fingerprints are stored, so these constants are part of the warehouse's format.
_MIXERS = [np.uint64(pow(0x9E3779B97F4A7C15, 2 * power + 1, _WORD)) for power in range(14)]

Numbers = NDArray[np.int64]


@dataclass
class Tally:
    sums: Counter[str] = field(default_factory=Counter)
    county_parts: list[pd.DataFrame] = field(default_factory=list)
    fingerprint_sums: Counter[date] = field(default_factory=Counter)

    def add(self, other: "Tally") -> None:
        self.sums.update(other.sums)
        self.county_parts += other.county_parts
        self.fingerprint_sums.update(other.fingerprint_sums)

    @property
    def counties(self) -> pd.DataFrame:
        """`counties.COLUMNS` for each county id that has a row."""
        return pd.concat(self.county_parts).groupby(level=0).sum()

    @property
    def fingerprints(self) -> dict[date, int]:
        """For each reporting day, a sum of row hashes: it changes when any of its rows does."""
        return {day: total % _WORD for day, total in sorted(self.fingerprint_sums.items())}

    @property
    def figures(self) -> Figures:
        counted = {name: self.sums[name] for name in Figures.model_fields}
        return Figures(**counted | {"fingerprint": self.fingerprint_sums.total() % _WORD})


def tally(table: pa.Table, day: date) -> Tally:
    """`table` is a piece of the bronze rows of the publication of `day`."""
    arrays = {name: table[name].combine_chunks() for name in table.column_names}
    labels = {
        name: array.dictionary.to_pylist()
        for name, array in arrays.items()
        if pa.types.is_dictionary(array.type)
    }
    numbers = {name: _numbers(array) for name, array in arrays.items()}
    return Tally(
        Counter(_sums(numbers, labels, day)),
        [_by_county(numbers, labels["IdLandkreis"], day)],
        Counter(_fingerprints(numbers, labels)),
    )


def _numbers(array: pa.Array) -> Numbers:
    if pa.types.is_dictionary(array.type):
        array = array.indices
    numbers: Numbers = (array.view(pa.int32()) if array.type == pa.date32() else array).to_numpy()
    return numbers


def _sums(columns: dict[str, Numbers], labels: dict[str, list[str]], day: date) -> dict[str, int]:
    sums: dict[str, int | np.integer] = {"row_count": len(columns["AnzahlFall"])}
    news = np.zeros(sums["row_count"], bool)
    for (flag_name, count_name), measure in zip(
        MEASURES.items(), ("cases", "deaths", "recovered"), strict=True
    ):
        flag, count = columns[flag_name], columns[count_name]
        counted, is_news = flag >= 0, np.abs(flag) == 1
        news |= is_news
        sums[f"{measure}_total"] = (count * counted).sum(dtype=np.int64)
        sums[f"new_{measure}"] = count[is_news].sum(dtype=np.int64)
        sums[f"contradicting {flag_name}"] = np.count_nonzero(
            (counted & (count < 0)) | ((flag == -1) & (count > 0))
        )
        sums[f"unflagged {count_name}"] = np.count_nonzero((flag == -9) & (count != 0))
    sums["rows_flagged_as_news"] = np.count_nonzero(news)

    counted = columns["NeuerFall"] >= 0
    for name, label in (("Altersgruppe", "age"), ("Geschlecht", "gender")):
        if UNBEKANNT in labels[name]:
            unknown = counted & (columns[name] == labels[name].index(UNBEKANNT))
            sums[f"unknown_{label}_cases"] = columns["AnzahlFall"][unknown].sum(dtype=np.int64)

    first, published = (FIRST_REPORTING_DAY - _EPOCH).days, (day - _EPOCH).days
    reported, reference = columns["Meldedatum"], columns["Refdatum"]
    sums["reported_too_late"] = np.count_nonzero(reported >= published)
    sums["reported_too_early"] = np.count_nonzero(reported < first)
    sums["odd_onsets"] = np.count_nonzero((reference < first) | (reference > published))
    return {name: int(value) for name, value in sums.items()}


def _by_county(columns: dict[str, Numbers], ids: list[str], day: date) -> pd.DataFrame:
    county, flag, cases = columns["IdLandkreis"], columns["NeuerFall"], columns["AnzahlFall"]
    age = np.clip((day - _EPOCH).days - columns["Meldedatum"], 0, counties.AGES[-1] + 1)
    width = counties.AGES[-1] + 2
    by_age = np.bincount(county * width + age, cases * (flag >= 0), len(ids) * width)
    by_age = by_age.reshape(len(ids), width)
    dead = np.flatnonzero(columns["NeuerTodesfall"] >= 0)
    figures = [
        by_age.sum(axis=1),
        np.bincount(county[dead], columns["AnzahlTodesfall"][dead], len(ids)),
        by_age[:, 1:8].sum(axis=1),
        *(by_age[:, days + 1 :].sum(axis=1) for days in counties.AGES),
    ]
    return pd.DataFrame(np.column_stack(figures).astype(np.int64), ids, counties.COLUMNS)


def _fingerprints(columns: dict[str, Numbers], labels: dict[str, list[str]]) -> dict[date, int]:
    codes = {name: np.array(list(map(_code, texts)), np.int64) for name, texts in labels.items()}
    reported = columns["Meldedatum"]
    first = int(reported.min())
    sums = np.zeros(int(reported.max()) - first + 1, np.uint64)
    for start in range(0, len(reported), _SLICE_ROWS):
        rows = slice(start, start + _SLICE_ROWS)
        hashes = np.zeros(len(reported[rows]), np.uint64)
        for mixer, name in zip(_MIXERS, sorted(columns), strict=False):
            values = columns[name][rows]
            word = (codes[name][values] if name in codes else values).astype(np.uint64)
            word *= mixer
            hashes += word
        # Without scrambling, two rows that swap a value would leave the sum unchanged.
        for mixer in _MIXERS[-2:]:
            hashes ^= hashes >> np.uint64(31)
            hashes *= mixer
        hashes ^= hashes >> np.uint64(31)
        np.add.at(sums, reported[rows] - first, hashes)
    return {_EPOCH + timedelta(first + int(at)): int(sums[at]) for at in np.flatnonzero(sums)}


def _code(label: str) -> int:
    """A number for a label that does not depend on the order of rows."""
    return int(label) if label.isdecimal() else -1 if label == NO_COUNTY else crc32(label.encode())
