"""Loads the series and publishes them. With nothing to do, it does not even import Dagster."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from itertools import compress
from typing import NamedTuple

from rki_assets import days
from rki_assets.errors import PlainError
from rki_assets.runs import planner
from rki_assets.runs.launcher import Launcher
from rki_assets.series.declaration import Series
from rki_assets.series.own import known_series
from rki_assets.series.raw import fetching
from rki_assets.series.raw.origins import Origin
from rki_assets.series.raw.shelf import Shelf
from rki_assets.series.silver import shared_tables
from rki_assets.series.silver.shared_tables import TriedVersion
from rki_assets.series.status import SeriesStatus, status_of
from rki_assets.settings import Settings
from rki_assets.warehouse.opening import Warehouse


class SeriesOptions(NamedTuple):
    since: date | None = None
    force: bool = False
    accept_implausible: bool = False


@dataclass
class SeriesSummary:
    standings: list[SeriesStatus] = field(default_factory=list)
    """Of the series that were asked for and that the source has."""
    changed: dict[str, list[TriedVersion]] = field(default_factory=dict)
    """By series, the versions that are new or have a new verdict."""
    failures: dict[str, str] = field(default_factory=dict)
    """By series, or under `publishing`."""


def update_series(
    settings: Settings, names: Sequence[str], options: SeriesOptions, publish: bool = True
) -> SeriesSummary:
    """All that the source has, or the named ones. A failing series holds back no other."""
    summary = SeriesSummary()
    with Launcher(settings) as launcher:
        if (origin := launcher.origin.get()) is None:
            raise PlainError(
                "RKI_SOURCE is set, so nothing is asked of RKI. Name a source of the series with "
                "--source or RKI_SERIES_SOURCE."
            )
        chosen = _chosen(settings, origin, names)
        with ThreadPoolExecutor() as pool:
            is_due = list(pool.map(lambda one: _is_due(settings, origin, one, options), chosen))
        before, failed = _tried_versions(settings, chosen), {}
        if due := [series.name for series in compress(chosen, is_due)]:
            config = options._asdict() | {"since": options.since and str(options.since)}
            steps = launcher.launch(planner.series_run(due, planner.LAYERS, **config)).failures
            failed = {
                str(step or "__series").partition("__")[2]: why for step, why in steps.items()
            }
        if publish and (failure := launcher.finish()):
            failed["publishing"] = failure
    for series, tried in zip(chosen, _tried_versions(settings, chosen).values(), strict=True):
        look = Shelf(settings.folder, series.name).last_look()
        summary.standings.append(status_of(series, tried, look, days.today()))
        old = before[series.name]
        summary.changed[series.name] = [one for day, one in tried.items() if one != old.get(day)]
    summary.failures = {
        one.series: one.problem for one in summary.standings if one.problem
    } | failed
    return summary


def _tried_versions(
    settings: Settings, chosen: list[Series]
) -> dict[str, dict[date, TriedVersion]]:
    with Warehouse(settings.folder) as warehouse:
        return {one.name: shared_tables.verdicts(warehouse.connection, one.name) for one in chosen}


def _chosen(settings: Settings, origin: Origin, names: Sequence[str]) -> list[Series]:
    known = {series.name: series for series in known_series(settings.own_series)}
    asked = dict.fromkeys(name.lower() for name in names)
    if unknown := [name for name in asked if name not in known]:
        raise PlainError(f"There is no series {unknown[0]}. There are: {', '.join(known)}.")
    chosen = [known[name] for name in asked] or list(filter(origin.has, known.values()))
    lacking = [series.name for series in chosen if not origin.has(series)]
    if lacking or not chosen:
        example = next(iter(lacking or known))
        raise PlainError(
            f"{origin.describe(known[example])} has no {lacking[0] if lacking else 'series'}. "
            f"Versions lie in it as {example}/2025-02-06.tsv, or in {example}.tar.xz."
        )
    return chosen


def _is_due(settings: Settings, origin: Origin, series: Series, options: SeriesOptions) -> bool:
    """A source that fails is due too: the run records that, and the alert comes from there."""
    with suppress(PlainError):
        shelf = Shelf(settings.folder, series.name)
        news = fetching.look(series, shelf, origin, options.since)
        return bool(news or options.force or options.accept_implausible)
    return True
