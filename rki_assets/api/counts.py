"""Incidences as counts, and regions as the RESPINOW hub has them."""

import re
from dataclasses import replace
from functools import cache

from duckdb import DuckDBPyConnection

from rki_assets.api import places
from rki_assets.api.choice import ALL, is_foreign
from rki_assets.api.measures import CASE_MEASURES, Measure
from rki_assets.api.own_regions import own_regions
from rki_assets.errors import PlainError
from rki_assets.reference.iso_codes import ISO_CODES
from rki_assets.report.places import GERMANY
from rki_assets.storage.sql import first_row, literal

# The populations of the RESPINOW hub (KITmetricslab/RESPINOW-Hub, MIT licence).
_GERMANY = 83_138_368
_BY_AGE = {
    (0, 4): 3_954_455,
    (5, 14): 7_504_156,
    (15, 34): 18_915_114,
    (35, 59): 28_676_427,
    (60, 79): 18_150_355,
    (80, 99): 5_934_038,
}
_BY_LOCATION = {
    "DE-BB-BE": 6_185_976,
    "DE-BW": 11_097_559,
    "DE-BY": 13_143_271,
    "DE-HE": 6_289_594,
    "DE-MV": 1_617_005,
    "DE-NI-HB": 8_700_286,
    "DE-NW": 17_933_411,
    "DE-RP-SL": 5_100_554,
    "DE-SH-HH": 4_784_977,
    "DE-SN": 4_088_171,
    "DE-ST": 2_179_946,
    "DE-TH": 2_120_909,
}
_STATE_IDS = {code.removeprefix("DE-"): id_ for id_, code in ISO_CODES.items()}
_STATES_IN = {name: [_STATE_IDS[code] for code in name.split("-")[1:]] for name in _BY_LOCATION}
_GRIPPEWEB_PARTS = {
    "north": "DE-NI-HB DE-SH-HH",
    "middle": "DE-HE DE-NW DE-RP-SL",
    "south": "DE-BW DE-BY",
    "east": "DE-BB-BE DE-MV DE-SN DE-ST DE-TH",
}


def in_counts(db: DuckDBPyConnection, measure: Measure) -> Measure:
    """With whole numbers for its values."""
    factors = hub_strata(db, measure.name, measure.intervals)
    fractions = f"SELECT count(*) FROM ({measure.intervals}) WHERE value <> round(value)"
    if not _is_incidence(db, measure.name) and first_row(db, fractions)[0]:
        raise PlainError(
            f"This shape takes counts, and {measure.name} is neither a count nor an incidence. "
            "The shape epinowcast keeps its unit."
        )
    intervals = f"""SELECT * EXCLUDE (location, factor) REPLACE (round(value * factor) AS value)
        FROM ({measure.intervals}) JOIN {factors} USING (region_id, age_group)"""
    return replace(measure, intervals=intervals)


def hub_strata(db: DuckDBPyConnection, indicator: str, rows: str) -> str:
    """A relation of the rows' strata, each with its `location` and the `factor` to a count.

    Two states that the hub has as one share a location, if the rows have both.
    """
    strata = db.execute(f"SELECT DISTINCT region_id, age_group FROM ({rows})").fetchall()
    is_incidence = _is_incidence(db, indicator)
    own = {(one.region_id, ALL): one.population for one in own_regions(db, [indicator])}
    is_german = not is_foreign(db, [indicator])
    listed = ["(NULL::VARCHAR, NULL::VARCHAR, NULL::VARCHAR, NULL::DOUBLE)"]
    for region, age in strata:
        location = _hub_location(region)
        if not location or any((state, age) not in strata for state in _STATES_IN[location]):
            location = ISO_CODES.get(region, region)
        people = own.get((region, age)) or (
            _people(region, age) if is_incidence and is_german else 0
        )
        if is_incidence and not people:
            named = places.label(region) if is_german else region
            raise PlainError(
                f"This shape takes counts, and the population of {named}, age group {age}, is not "
                "known. Leave it out, or export silver.indicator_history."
            )
        labels = map(literal, (region, age, location if is_german else region))
        listed.append(f"({', '.join(labels)}, {people / 100_000 if is_incidence else 1})")
    return f"(VALUES {', '.join(listed)}) AS hub (region_id, age_group, location, factor)"


def _is_incidence(db: DuckDBPyConnection, indicator: str) -> bool:
    unit = f"SELECT unit FROM gold.indicators WHERE indicator = {literal(indicator)}"
    return indicator not in CASE_MEASURES and "100,000" in first_row(db, unit)[0]


def _hub_location(region: str) -> str | None:
    return next((name for name, states in _STATES_IN.items() if region in states), None)


def _people(region: str, age: str) -> float:
    """0 if unknown. Where the hub has no figure, its larger one is split as the official one is."""
    bands, location = _bands(age), _hub_location(region)
    if region == GERMANY and bands:
        return _GERMANY if age == ALL else sum(_BY_AGE[band] for band in bands)
    if region in _GRIPPEWEB_PARTS and age == ALL:
        return sum(_BY_LOCATION[name] for name in _GRIPPEWEB_PARTS[region].split())
    if not (location and bands):
        return 0
    official = _official()
    whole = sum(official[state, band] for state in _STATES_IN[location] for band in _BY_AGE)
    return _BY_LOCATION[location] * sum(official[region, band] for band in bands) / whole


def _bands(age: str) -> list[tuple[int, int]]:
    """The hub's bands that make up an age group. Empty if they do not."""
    if not (match := re.fullmatch(r"A(\d\d)(?:-A(\d\d)|\+)", "A00+" if age == ALL else age)):
        return []
    low, high = int(match[1]), int(match[2] or 99)
    bands = [band for band in _BY_AGE if low <= band[0] and band[1] <= high]
    return bands if bands and (bands[0][0], bands[-1][1]) == (low, high) else []


@cache
def _official() -> dict[tuple[str, tuple[int, int]], int]:
    # Imported here, as it needs pandas.
    from rki_assets.reference.regions import population

    rows = population().sort_values("used_from")[["region_id", "age_group", "population"]]
    return {(region, _bands(age)[0]): people for region, age, people in rows.values if age != ALL}
