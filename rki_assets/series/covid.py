"""COVID-19 by week, from the case history, with a version for each loaded publication."""

from collections.abc import Iterator
from datetime import date

import numpy as np
from duckdb import DuckDBPyConnection

from rki_assets.days import DAY, FIRST_REPORTING_DAY
from rki_assets.reference.regions import GERMANY
from rki_assets.series import warehouse
from rki_assets.series.declaration import RKI_ON_GITHUB, Indicator
from rki_assets.series.grid import Integers, Reals, day_number
from rki_assets.series.history import Rewrite
from rki_assets.series.judging import newest_date
from rki_assets.series.spellings import ALL, UNKNOWN, state_ids
from rki_assets.series.version import DAY_BITS, Version
from rki_assets.series.warehouse import SIMULATED_CREDIT, Credit, Verdict
from rki_assets.storage.builds import Snapshot

NAME = "covid"
CASES = Indicator("covid_cases", "Confirmed COVID-19 cases", "cases a week")
INCIDENCE = Indicator("covid_incidence", "Confirmed COVID-19 cases", "per 100,000 a week")
CREDIT = Credit(
    "Robert Koch-Institut, SARS-CoV-2 Infektionen in Deutschland",
    "CC-BY-4.0",
    "10.5281/zenodo.4681153",
    f"{RKI_ON_GITHUB}/SARS-CoV-2-Infektionen_in_Deutschland",
)
_AGES = [ALL, "A00-A04", "A05-A14", "A15-A34", "A35-A59", "A60-A79", "A80+", UNKNOWN]
_FIRST_MONDAY = FIRST_REPORTING_DAY - FIRST_REPORTING_DAY.weekday() * DAY


def changed_days(db: DuckDBPyConnection, loaded: Snapshot) -> set[date]:
    held = {day: one.sha256 for day, one in warehouse.verdicts(db, NAME).items()}
    return {day for day, _ in held.items() ^ loaded.items()}


def derive(db: DuckDBPyConnection, loaded: Snapshot, simulated: bool) -> None:
    """Catches up with the publications in gold.revisions, from the first that changed."""
    since = min(changed_days(db, loaded))
    days = [day for day in loaded if day >= since]
    history = Rewrite(db, [CASES.name, INCIDENCE.name], since, weekly=True)
    verdicts = []
    for day, version in _versions(db, history, days) if days else ():
        history.add(day, version)
        verdicts.append(
            Verdict(
                series=NAME,
                publication_date=day,
                status="loaded",
                sha256=loaded[day],
                tried_sha256=loaded[day],
                newest_date=newest_date(version),
                simulated=simulated,
            )
        )
    history.write()
    warehouse.replace_verdicts(db, NAME, since, verdicts)
    credit = SIMULATED_CREDIT if simulated else CREDIT
    warehouse.describe_indicators(db, NAME, "week", credit, [CASES, INCIDENCE])


def _versions(
    db: DuckDBPyConnection, history: Rewrite, days: list[date]
) -> Iterator[tuple[date, Version]]:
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
        yield day, Version(keys[order], values[order])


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
