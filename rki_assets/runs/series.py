"""Loads the series and publishes them. With nothing to do, it does not even import Dagster."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import partial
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
from rki_assets.series.silver.decisions import Request, default_day
from rki_assets.series.silver.shared_tables import TriedVersion
from rki_assets.series.status import SeriesStatus, last_look, status_of
from rki_assets.settings import Settings
from rki_assets.warehouse.opening import Warehouse


class SeriesOptions(NamedTuple):
    """The names are those of a series' run config."""

    since: date | None = None
    force: bool = False
    accept_implausible: bool = False
    withdraw: bool = False
    undo: bool = False
    days: Sequence[date] = ()

    @property
    def request(self) -> Request | None:
        return Request.of(self.accept_implausible, self.withdraw, self.undo, self.days)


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
    summary, request = SeriesSummary(), options.request
    if request and (request.days or not options.accept_implausible) and len(names) != 1:
        raise PlainError("Name one series, as in `rki-assets series rsv --withdraw`.")
    with Launcher(settings) as launcher:
        is_offline = bool(request and request.is_about_the_past)
        origin = None if is_offline else _origin(launcher)
        chosen = _chosen(settings, origin, names)
        before, failed = _tried_versions(settings, chosen), {}
        if origin:
            failed = _load(launcher, origin, chosen, options, is_deciding=len(chosen) == 1)
        if request and (is_offline or len(chosen) > 1):
            meant = list(before) if names else _with_newest_refusal(settings, chosen)
            failed = {name: why for name, why in failed.items() if name not in meant}
            failed |= _launch(launcher, meant, planner.LAYERS[1:], options._replace(force=False))
        if publish and (failure := launcher.finish()):
            failed["publishing"] = failure
    for series, tried in zip(chosen, _tried_versions(settings, chosen).values(), strict=True):
        look = last_look(settings, series)
        summary.standings.append(status_of(series, tried, look, days.today()))
        old = before[series.name]
        summary.changed[series.name] = [one for day, one in tried.items() if one != old.get(day)]
    summary.failures = {
        one.series: one.problem for one in summary.standings if one.problem
    } | failed
    return summary


def _origin(launcher: Launcher) -> Origin:
    if origin := launcher.origin.get():
        return origin
    raise PlainError(
        "RKI_SOURCE is set, so nothing is asked of RKI. Name a source of the series with "
        "--source or RKI_SERIES_SOURCE."
    )


def _load(
    launcher: Launcher,
    origin: Origin,
    chosen: list[Series],
    options: SeriesOptions,
    is_deciding: bool,
) -> dict[str, str]:
    options = options if is_deciding else SeriesOptions(options.since, options.force)
    with ThreadPoolExecutor() as pool:
        is_due = list(pool.map(partial(_is_due, launcher.settings, origin, options), chosen))
    due = [series.name for series in compress(chosen, is_due)]
    return _launch(launcher, due, planner.LAYERS, options)


def _launch(
    launcher: Launcher, names: list[str], layers: Sequence[str], options: SeriesOptions
) -> dict[str, str]:
    """Returns why a step failed, by series."""
    if not names:
        return {}
    days_as_text = {
        "since": options.since and str(options.since),
        "days": [*map(str, options.days)],
    }
    steps = launcher.launch(planner.series_run(names, layers, **options._asdict() | days_as_text))
    return {str(step or "__series").partition("__")[2]: why for step, why in steps.failures.items()}


def _with_newest_refusal(settings: Settings, chosen: list[Series]) -> list[str]:
    """The series that `--accept-implausible` means where none is named."""
    tried = _tried_versions(settings, chosen)
    refused = {name: default_day("accept_implausible", tried[name]) for name in tried}
    newest = max(filter(None, refused.values()), default=date.min)
    meant = [name for name, day in refused.items() if day == newest]
    if len(meant) > 1:
        raise PlainError(
            f"{' and '.join(meant)} each have a refused version of {newest}. Name one."
        )
    return meant


def _tried_versions(
    settings: Settings, chosen: list[Series]
) -> dict[str, dict[date, TriedVersion]]:
    with Warehouse(settings.folder) as warehouse:
        return {one.name: shared_tables.verdicts(warehouse.connection, one.name) for one in chosen}


def _chosen(settings: Settings, origin: Origin | None, names: Sequence[str]) -> list[Series]:
    known = {series.name: series for series in known_series(settings.own_series)}
    asked = dict.fromkeys(name.lower() for name in names)
    if unknown := [name for name in asked if name not in known]:
        raise PlainError(f"There is no series {unknown[0]}. There are: {', '.join(known)}.")
    chosen = [known[name] for name in asked]
    if origin is None:
        return chosen
    offered = [series for series in known.values() if series.fault or origin.has(series)]
    chosen = chosen or offered
    lacking = [series.name for series in chosen if series not in offered]
    if lacking or not chosen:
        example = next(iter(lacking or known))
        raise PlainError(
            f"{origin.describe(known[example])} has no {lacking[0] if lacking else 'series'}. "
            f"Versions lie in it as {example}/2025-02-06.tsv, or in {example}.tar.xz."
        )
    return chosen


def _is_due(settings: Settings, origin: Origin, options: SeriesOptions, series: Series) -> bool:
    """A source that fails is due too: the run records that, and the alert comes from there."""
    with suppress(PlainError):
        shelf = Shelf(settings.folder, series.name)
        news = fetching.look(series, shelf, origin, options.since)
        return bool(news or options.force or options.accept_implausible)
    return True
