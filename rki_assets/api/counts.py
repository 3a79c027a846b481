"""Incidences as counts, and regions as the RESPINOW hub has them."""

from collections.abc import Collection
from dataclasses import replace

from duckdb import DuckDBPyConnection

from rki_assets.api import places
from rki_assets.api.choice import ALL, is_foreign
from rki_assets.api.measures import CASE_MEASURES, Measure
from rki_assets.api.own_regions import own_regions
from rki_assets.errors import PlainError
from rki_assets.reference import respinow
from rki_assets.reference.iso_codes import ISO_CODES
from rki_assets.storage.sql import first_row, literal

Stratum = tuple[str, str]
COUNT_DIGITS = 6
"""Converted values are rounded so. A bound that equals an outcome then still does afterwards."""


def in_counts(db: DuckDBPyConnection, measure: Measure) -> Measure:
    """With whole numbers for its values."""
    factors = hub_strata(db, measure.name, measure.intervals)
    fractions = f"SELECT count(*) FROM ({measure.intervals}) WHERE value <> round(value)"
    if not is_incidence(db, measure.name) and first_row(db, fractions)[0]:
        raise PlainError(
            f"This shape takes counts, and {measure.name} is neither a count nor an incidence. "
            "The shape epiprocess keeps its unit, and so does `triangle` in Python."
        )
    intervals = f"""SELECT * EXCLUDE (location, factor) REPLACE (round(value * factor) AS value)
        FROM ({measure.intervals}) JOIN {factors} USING (region_id, age_group)"""
    return replace(measure, intervals=intervals)


def hub_strata(db: DuckDBPyConnection, indicator: str, rows: str) -> str:
    """A relation of the rows' strata, each with its `location` and the `factor` to a count.

    Two states that the hub has as one share a location, if the rows have both.
    """
    strata = db.execute(f"SELECT DISTINCT region_id, age_group FROM ({rows})").fetchall()
    is_german = not is_foreign(db, [indicator])
    listed = ["(NULL::VARCHAR, NULL::VARCHAR, NULL::VARCHAR, NULL::DOUBLE)"]
    for (region, age), factor in count_factors(db, indicator, strata).items():
        location = respinow.location_of(region)
        if not location or any((one, age) not in strata for one in respinow.STATES_IN[location]):
            location = ISO_CODES.get(region, region)
        if not factor:
            named = places.label(region) if is_german else region
            raise PlainError(
                f"This shape takes counts, and the population of {named}, age group {age}, is not "
                "known. Leave it out, or export silver.indicator_history."
            )
        labels = map(literal, (region, age, location if is_german else region))
        listed.append(f"({', '.join(labels)}, {factor})")
    return f"(VALUES {', '.join(listed)}) AS hub (region_id, age_group, location, factor)"


def count_factors(
    db: DuckDBPyConnection, indicator: str, strata: Collection[Stratum]
) -> dict[Stratum, float]:
    """What turns each stratum's values into counts. It is 0 if the population is not known."""
    if not is_incidence(db, indicator):
        return dict.fromkeys(strata, 1)
    own = {(one.region_id, ALL): one.population for one in own_regions(db, [indicator])}
    is_german = not is_foreign(db, [indicator])
    return {
        stratum: (own.get(stratum) or (respinow.people(*stratum) if is_german else 0)) / 100_000
        for stratum in strata
    }


def is_incidence(db: DuckDBPyConnection, indicator: str) -> bool:
    unit = f"SELECT unit FROM gold.indicators WHERE indicator = {literal(indicator)}"
    return indicator not in CASE_MEASURES and "100,000" in first_row(db, unit)[0]
