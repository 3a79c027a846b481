"""COVID-19 by week, from the case history, with a version for each loaded publication."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date

import numpy as np
from duckdb import DuckDBPyConnection

from rki_assets.days import DAY, ENDED_AFTER_DAYS, FIRST_REPORTING_DAY
from rki_assets.reference import case_file
from rki_assets.reference.ages import ALL, UNKNOWN
from rki_assets.reference.regions import GERMANY
from rki_assets.series.declaration import RKI_ON_GITHUB, Indicator
from rki_assets.series.grid import Integers, Reals, day_number
from rki_assets.series.silver import shared_tables
from rki_assets.series.silver.history import Rewrite
from rki_assets.series.silver.judging import newest_date
from rki_assets.series.silver.merging import SeriesMerge
from rki_assets.series.silver.shared_tables import (
    HISTORY,
    SIMULATED_CREDIT,
    Credit,
    Traits,
    TriedVersion,
)
from rki_assets.series.silver.version import DAY_BITS, KeyedValues
from rki_assets.series.spellings import state_ids
from rki_assets.storage import builds
from rki_assets.storage.builds import CASE_FILE, Build, Builds, Slice
from rki_assets.storage.code import code_version

# gold.nowcast estimates the case file, from its daily counts.
CASES = Indicator(
    "covid_cases",
    "Confirmed COVID-19 cases",
    "cases a week",
    gets_nowcast=False,
    gets_forecast=False,
    has_seasons=False,
)
INCIDENCE = replace(
    CASES, name="covid_incidence", unit="per 100,000 a week", cases=CASES.name, unit_kind="rate"
)
CREDIT = Credit(
    case_file.CREDIT,
    case_file.LICENCE,
    case_file.DOI,
    f"{RKI_ON_GITHUB}/SARS-CoV-2-Infektionen_in_Deutschland",
)
_AGES = [ALL, "A00-A04", "A05-A14", "A15-A34", "A35-A59", "A60-A79", "A80+", UNKNOWN]
_FIRST_MONDAY = FIRST_REPORTING_DAY - FIRST_REPORTING_DAY.weekday() * DAY


def stale(db: DuckDBPyConnection) -> set[Slice]:
    return builds.stale(builds.read(db, HISTORY.name, CASE_FILE), _wanted(db))


def derive(
    db: DuckDBPyConnection, files: Mapping[date, str], simulated: bool
) -> SeriesMerge | None:
    """Catches up with gold.revisions from the first stale day. `files` are the loaded sha256s."""
    if not (due := stale(db)):
        return None
    since, wanted = min(due).day, _wanted(db)
    days = [at.day for at in wanted if at.day >= since]
    history = Rewrite(db, list(shared_tables.indicators(db, CASE_FILE)), since, weekly=True)
    versions = []
    for day, values in _versions(db, history, days) if days else ():
        history.add(day, values, day_number(day))
        versions.append(
            TriedVersion(
                series=CASE_FILE,
                publication_date=day,
                status="loaded",
                sha256=files.get(day),
                tried_sha256=files.get(day),
                newest_date=newest_date(values),
                simulated=simulated,
            )
        )
    credit, built = SIMULATED_CREDIT if simulated else CREDIT, {at: wanted.get(at) for at in due}
    indicators = [CASES, INCIDENCE]
    return SeriesMerge(
        Traits(CASE_FILE, ended_after_days=ENDED_AFTER_DAYS),
        credit,
        indicators,
        history.intervals(),
        versions,
        built,
    )


def _wanted(db: DuckDBPyConnection) -> Builds:
    code = code_version(__name__)
    revised = builds.read(db, "gold.revisions", CASE_FILE)
    return {at: Build.of(build.output_digest, code) for at, build in revised.items()}


def _versions(
    db: DuckDBPyConnection, history: Rewrite, days: list[date]
) -> Iterator[tuple[date, KeyedValues]]:
    regions = [GERMANY, *state_ids()]
    numbers = np.array(
        [
            [
                history.strata.number(indicator.name, region, age)
                for region in regions
                for age in _AGES
            ]
            for indicator in (CASES, INCIDENCE)
        ]
    )
    population = _population(db, regions)
    for day, daily in _daily_cases(db, regions, days):
        mondays = np.arange(0, (day - _FIRST_MONDAY).days, 7)
        cases = np.add.reduceat(daily[..., : (day - _FIRST_MONDAY).days], mondays, axis=-1)
        cases[0] = cases.sum(axis=0)
        cases[:, 0] = cases.sum(axis=1)
        people = population[max(used for used in population if used <= day)]
        values = np.stack([cases, np.round(cases * 100_000 / people[..., None], 2)]).ravel()
        keys = (numbers[..., None] << DAY_BITS | day_number(_FIRST_MONDAY) + mondays + 6).ravel()
        order = np.argsort(keys, kind="stable")
        order = order[~np.isnan(values[order])]
        yield day, KeyedValues(keys[order], values[order], np.zeros(len(order), bool))


def _daily_cases(
    db: DuckDBPyConnection, regions: list[str], days: list[date]
) -> Iterator[tuple[date, Integers]]:
    """By region, age and reporting day. Germany's place holds only the cases of no state."""
    changes = db.execute(
        """SELECT greatest(publication_date, $first) - DATE '1970-01-01' AS published,
            coalesce(list_position($regions, state_id) - 1, 0) AS region,
            list_position($ages, age_group) - 1 AS age,
            reporting_date - $monday AS reported, sum(cases)::BIGINT AS cases
        FROM (
            SELECT publication_date, reporting_date, age_group, sum(cases) AS cases,
                CASE WHEN strlen(county_id) = 5 THEN county_id[:2] END AS state_id
            FROM gold.revisions WHERE reporting_date >= $earliest AND reporting_date < $last
            GROUP BY ALL
        ) GROUP BY ALL ORDER BY published""",
        {
            "first": days[0],
            "last": days[-1],
            "earliest": FIRST_REPORTING_DAY,
            "monday": _FIRST_MONDAY,
            "regions": regions,
            "ages": _AGES,
        },
    ).fetchnumpy()
    daily = np.zeros((len(regions), len(_AGES), (days[-1] - _FIRST_MONDAY).days), np.int64)
    ends = np.searchsorted(changes["published"], list(map(day_number, days)), side="right")
    for day, start, end in zip(days, [0, *ends], ends, strict=False):
        region, age, reported, cases = (
            changes[name][start:end] for name in ("region", "age", "reported", "cases")
        )
        np.add.at(daily, (region, age, reported), cases)
        yield day, daily


def _population(db: DuckDBPyConnection, regions: list[str]) -> dict[date, Reals]:
    """By the first day on which it is in force, then region and age. NaN for unknown age."""
    figures: dict[date, Reals] = {}
    for used_from, region_id, age_group, people in db.execute(
        "SELECT used_from, region_id, age_group, population FROM gold.population "
        "WHERE strlen(region_id) = 2"
    ).fetchall():
        table = figures.setdefault(used_from, np.full((len(regions), len(_AGES)), np.nan))
        table[regions.index(region_id), _AGES.index(age_group)] = people
    return figures
