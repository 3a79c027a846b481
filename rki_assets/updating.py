"""Loads the series and publishes them. With nothing to do, it does not even import Dagster."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from rki_assets import days
from rki_assets.errors import PlainError
from rki_assets.importing import without_collecting
from rki_assets.publishing.state import what_is_left
from rki_assets.series import updating, warehouse
from rki_assets.series.declaration import Series
from rki_assets.series.origins import ChosenOrigin, Origin
from rki_assets.series.own import known_series
from rki_assets.series.raw import Shelf
from rki_assets.series.standing import Standing, standing
from rki_assets.series.updating import Options, Outcome
from rki_assets.settings import Settings
from rki_assets.warehouse.opening import Warehouse


@dataclass
class SeriesSummary:
    standings: list[Standing] = field(default_factory=list)
    """Of the series that were asked for and that the source has."""
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    """By series, or under `publishing`."""


def update_series(
    settings: Settings,
    names: Sequence[str] = (),
    options: Options | None = None,
    publish: bool = True,
) -> SeriesSummary:
    """All that the source has, or the named ones. A failing series holds back no other."""
    options, summary, folder = options or Options(), SeriesSummary(), settings.folder
    chosen_origin = ChosenOrigin(settings)
    if (origin := chosen_origin.get()) is None:
        raise PlainError(
            "RKI_SOURCE is set, so nothing is asked of RKI. Name a source of the series with "
            "--source or RKI_SERIES_SOURCE."
        )
    chosen = _chosen(settings, origin, names)
    with ThreadPoolExecutor() as pool:
        has_news = list(pool.map(lambda one: _has_news(settings, origin, one, options), chosen))
    with Warehouse(folder) as database:
        left = what_is_left(settings, database.connection)
    due = [
        series
        for series, news in zip(chosen, has_news, strict=True)
        if news or series.name in left.series or options.force or options.accept_implausible
    ]
    if due or (publish and left):
        _launch(settings, chosen_origin, due, options, summary, publish)
    with Warehouse(folder) as database:
        for series in chosen:
            verdicts = warehouse.verdicts(database.connection, series.name)
            look = Shelf(folder, series.name).last_look()
            summary.standings.append(standing(series, verdicts, look, days.today()))
    summary.failures = {
        s.series: s.problem for s in summary.standings if s.problem
    } | summary.failures
    return summary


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


def _has_news(settings: Settings, origin: Origin, series: Series, options: Options) -> bool:
    """A failure is news too: the run records it, and the alert comes from there."""
    with suppress(PlainError):
        return bool(updating.look(series, Shelf(settings.folder, series.name), origin, options))
    return True


def _launch(
    settings: Settings,
    origin: ChosenOrigin,
    due: list[Series],
    options: Options,
    summary: SeriesSummary,
    publish: bool,
) -> None:
    with without_collecting():
        from rki_assets.defs.series.layers import LAYERS, step_name
        from rki_assets.launching import Launcher

    def hear(outcome: Any) -> None:
        if isinstance(outcome, Outcome):
            summary.outcomes[outcome.series] = outcome

    config = vars(options) | {"since": options.since and str(options.since)}
    with Launcher(settings, hear, series_origin=origin) as launcher:
        if due:
            ops = {step_name(series): {"config": config} for series in due}
            keys = [[layer, series.name] for series in due for layer in LAYERS]
            failure = launcher.run("load_series", ops=ops, only=keys)
            for series in due:
                if series.name not in summary.outcomes:
                    reason = launcher.step_failures.get(step_name(series), failure)
                    summary.failures[series.name] = str(reason)
        if publish and (failure := launcher.finish()):
            summary.failures["publishing"] = failure
