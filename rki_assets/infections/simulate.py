"""Small simulated publications, for trying the pipeline without a network. None of it is real."""

from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from rki_assets import days
from rki_assets.infections.schemas import AGE_GROUPS, ALL, GENDERS, UNBEKANNT
from rki_assets.reference import regions
from rki_assets.storage.realness import SIMULATED

FIRST_DAY = date(2020, 6, 1)
_LEAD_DAYS = 42
_NEVER = 10_000
_AGE_SHARES = [0.04, 0.08, 0.25, 0.35, 0.18, 0.09, 0.01]
_FATALITY = np.array([0, 0, 0.0002, 0.002, 0.03, 0.12, 0.01])
_WEEKDAY_REPORTS = np.array([1.3, 1.3, 1.2, 1.1, 1.0, 0.6, 0.5])
_RECOVERY_DAYS = 14


def simulate(
    folder: Path, count: int, cases_a_day: int = 600, first: date = FIRST_DAY
) -> list[Path]:
    """Writes `count` consecutive publications. The same arguments give the same bytes."""
    start = first - _LEAD_DAYS * days.DAY
    cases = _cases(start, _LEAD_DAYS + count, cases_a_day, np.random.default_rng(0))
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for number in range(_LEAD_DAYS, _LEAD_DAYS + count):
        paths.append(folder / f"{start + number * days.DAY}_{SIMULATED}.csv")
        _publication(cases, number).to_csv(paths[-1], index=False, encoding="utf-8-sig")
    return paths


def _cases(start: date, length: int, cases_a_day: int, rng: np.random.Generator) -> pd.DataFrame:
    """One row per case. Times are day numbers from `start`."""
    people = (
        regions.population().query(f"age_group == '{ALL}'").groupby("region_id").population.last()
    )
    people = people[sorted(regions.county_ids())]
    weights = people.to_numpy(float) * rng.lognormal(0, 0.35, len(people))

    numbers = np.arange(length)
    wave = 0.15 + 1.6 * np.exp(-(((numbers - _LEAD_DAYS - 22) / 20) ** 2))
    per_day = rng.poisson(cases_a_day * wave * _WEEKDAY_REPORTS[(start.weekday() + numbers) % 7])
    # One early case per county, never retracted: a file that lacks a county is refused.
    seeded = len(people)
    reported = np.concatenate([rng.integers(0, 14, seeded), np.repeat(numbers, per_day)])
    size = len(reported)
    drawn = rng.choice(people.index, size - seeded, p=weights / weights.sum())

    published = reported + np.minimum(rng.geometric(0.55, size), 20)
    is_retracted = (rng.random(size) < 0.01) & (np.arange(size) >= seeded)
    age = rng.choice(len(_AGE_SHARES), size, p=_AGE_SHARES)
    dies = rng.random(size) < _FATALITY[age]
    onset_known = rng.random(size) < 0.4
    calendar = np.datetime64(start)
    return pd.DataFrame(
        {
            "IdLandkreis": np.concatenate([people.index, drawn]).astype(int),
            "Altersgruppe": np.array([*AGE_GROUPS, UNBEKANNT])[age],
            "Geschlecht": rng.choice([*GENDERS, UNBEKANNT], size, p=[0.48, 0.51, 0.01]),
            "Meldedatum": (calendar + reported).astype(str),
            "Refdatum": (calendar + reported - onset_known * rng.poisson(3, size)).astype(str),
            "IstErkrankungsbeginn": onset_known.astype(int),
            "published": published,
            "retracted": np.where(is_retracted, published + rng.integers(1, 10, size), _NEVER),
            "died": np.where(dies, published + rng.integers(0, 14, size), _NEVER),
            "recovered": np.where(dies, _NEVER, np.maximum(published, reported + _RECOVERY_DAYS)),
        }
    )


def _publication(cases: pd.DataFrame, number: int) -> pd.DataFrame:
    rows = cases.loc[:, :"IstErkrankungsbeginn"].copy()
    counts = {}
    for since, flag, count in (
        ("published", "NeuerFall", "AnzahlFall"),
        ("died", "NeuerTodesfall", "AnzahlTodesfall"),
        ("recovered", "NeuGenesen", "AnzahlGenesen"),
    ):
        yesterday, today = (
            ((cases[since] <= day) & (cases.retracted > day)).astype(int)
            for day in (number - 1, number)
        )
        rows[flag] = (today - yesterday).where(today + yesterday > 0, -9)
        counts[count] = today.where(today == 1, -yesterday)
    groups = list(rows.columns)
    return rows.assign(**counts)[rows.NeuerFall != -9].groupby(groups, as_index=False).sum()
