"""Ranks other teams' estimates of an indicator with ours."""

import logging
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from rki_assets.api.choice import ALL, Day, foreign_countries
from rki_assets.api.matching import SCORED, Matching
from rki_assets.api.reading import reading
from rki_assets.api.track_record import BASELINES, Kind, scored_indicator
from rki_assets.errors import PlainError
from rki_assets.hubs.entries import read_entries
from rki_assets.hubs.league import League, league
from rki_assets.hubs.wording import listed
from rki_assets.models.scores import measured
from rki_assets.report.places import GERMANY

_log = logging.getLogger(__name__)


class Group(NamedTuple):
    """Rows that can be averaged. Those of a whole and of its parts differ too much in size."""

    kind: Kind
    record: str
    regions: str
    ages: str


def leagues(
    folder: Path,
    indicator: str,
    path: Path,
    target: str | None = None,
    since: Day = None,
    until: Day = None,
    max_age: int | None = None,
    forecasts_only: bool = False,
) -> dict[Group, League]:
    """Logs how many rows cannot be scored, and why. If none can, that is the error."""
    with reading(folder) as db:
        chosen = scored_indicator(db, indicator)
        match = Matching(db, chosen, _of_target(db, read_entries(path), chosen.name, target))
        match.find_strata()
        match.find_versions()
        match.choose(since, until, max_age, forecasts_only)
        ours = match.find_ours()
        is_abroad = chosen.name in foreign_countries(db)
    for note in match.notes:
        _log.warning(note)

    theirs = match.rows[["model", "row", "horizon"]].join(measured(match.rows[SCORED]))
    ours = ours[ours["row"].isin(theirs["row"])]
    ours = ours.join(measured(ours[SCORED]))
    whole, parts = ("total", "regions") if is_abroad else ("Germany", "states")
    ours["regions"] = np.where(ours["place"] == GERMANY, whole, parts)
    ours["ages"] = np.where(ours["age_group"] == ALL, ALL, "groups")
    groups = {Group(*key): rows for key, rows in ours.groupby(list(Group._fields))}
    order = sorted(groups, key=lambda g: (g.kind, g.record != "live", g.ages, g.regions != whole))
    return {
        group: league(
            theirs[theirs["row"].isin(groups[group]["row"])], groups[group], BASELINES[group.kind]
        )
        for group in order
    }


def _of_target(
    db: DuckDBPyConnection, entries: pd.DataFrame, indicator: str, target: str | None
) -> pd.DataFrame:
    """A hub's files may hold several diseases. Rows that name no target belong to any."""
    named = sorted(set(entries["target"].unique()) - {""})
    ours = {name for (name,) in db.execute("SELECT indicator FROM gold.indicators").fetchall()}
    wanted = (target or indicator).casefold()
    chosen = [name for name in named if name.casefold() == wanted]
    if not chosen and (target or named):
        is_another = entries["names_indicator"].any() or ours.intersection(named)
        if target or is_another or len(named) > 1:
            there = f"They are of {listed(named)}" if named else "They name no target"
            advice = ". Choose with --target" * bool(named and not target)
            raise PlainError(f"No estimate is of {target or indicator}. {there}{advice}.")
        chosen = named
    return entries[entries["target"].isin([*chosen, ""])]
