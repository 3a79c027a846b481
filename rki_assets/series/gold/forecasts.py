"""gold.indicator_forecasts: the four weeks after each publication of a weekly series."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection
from pandera.pandas import Field

from rki_assets.models import rates
from rki_assets.models.forecasting.ensemble import Ensemble, FittedEnsemble, Parameters
from rki_assets.models.forecasting.members import has_openmp
from rki_assets.models.forecasts import LastFit, Model, forecasts, on_one_thread, period_start
from rki_assets.models.snapshot import Snapshot
from rki_assets.models.versions import QUANTILES
from rki_assets.reasons import Reason
from rki_assets.series.gold import missing_reports, nowcasts
from rki_assets.series.gold.nowcasts import IndicatorNowcasts, Modelled, modelled
from rki_assets.series.gold.reading import archive, first_stale_days, rows_of, stale_rows
from rki_assets.series.grid import day_number, numbered_day
from rki_assets.series.silver.shared_tables import HISTORY
from rki_assets.sources.progress import progress_bar
from rki_assets.storage import builds
from rki_assets.storage.derived import Changes, Derived, Update, model_states
from rki_assets.storage.tables import Count, Day, Real, Table

NAME = "gold.indicator_forecasts"
IS_FORECAST = "period = 'week' AND gets_forecast"
_log = logging.getLogger(__name__)


class IndicatorForecasts(IndicatorNowcasts):
    """One row is a week to come, as seen on a publication day, with a forecast of its final value.

    It uses versions up to that day only.
    """

    date: Day = Field(description="The week that is forecast, dated as in silver.indicators.")
    reported: Real = Field(description="The newest whole week's value in that version.")
    horizon: Count = Field(
        description="1 for the first week that ends after the publication, up to 4.", ge=1, le=4
    )


TABLE = Table(NAME, IndicatorForecasts)


def _update(db: DuckDBPyConnection, changes: Changes) -> Update:
    first_days, models = first_stale_days(changes.stale), modelled(db, IS_FORECAST)
    due, stored = [one for one in models if one.series in first_days], model_states(db, NAME)
    # A model that comes back must not go on from a fit on versions that were withdrawn.
    states: dict[str, bytes | None] = dict.fromkeys(stored.keys() - {one.name for one in models})
    model: Model = Ensemble()
    if due and not has_openmp():
        _log.warning(f"No forecasts were made. {Reason.NO_OPENMP()}")
        model, stored = _without_openmp, {}
    fits = {
        one.name: _last_fit(stored.get(one.name) if changes.appended_to(one.series) else None)
        for one in due
    }

    def pieces() -> Iterator[pd.DataFrame]:
        # LightGBM and NumPy release the interpreter's lock, so indicators are worked on in pairs.
        with on_one_thread(), ThreadPoolExecutor(2) as pool:
            tasks = (_task(db, one, first_days[one.series], model, fits[one.name]) for one in due)
            started = [*map(pool.submit, tasks)]
            for one in progress_bar(iterable=due, desc="Forecasting", unit=" indicators"):
                for name, rows in started.pop(0).result().items():
                    yield nowcasts.rounded(rows).assign(indicator=name)
                if (state := _state(fits.pop(one.name))) is None or state != stored.get(one.name):
                    states[one.name] = state

    return Update(pieces(), stale_rows(first_days), states)


def _state(fit: LastFit) -> bytes | None:
    if not isinstance(fit.model, FittedEnsemble):
        return None
    return f"{fit.day} {fit.model.parameters.to_json()}".encode()


def _last_fit(state: bytes | None) -> LastFit:
    if not state:
        return LastFit()
    day, parameters = state.decode().split(" ", 1)
    return LastFit(FittedEnsemble(Parameters.from_json(parameters), Ensemble()), int(day))


def _task(
    db: DuckDBPyConnection, one: Modelled, since: date, model: Model, last: LastFit
) -> Callable[[], dict[str, pd.DataFrame]]:
    """Reads all that it needs now, as the connection belongs to this thread."""
    first = numbered_day(last.day or period_start(day_number(since)))
    versions = archive(db, one.name, first, gaps=missing_reports.of(db, one.name))
    if last.day:
        # The versions between the stored fit and the new ones gave no cause for another fit.
        first, versions.days = since, [day for day in versions.days if day >= day_number(since)]
    of_rates = {name: archive(db, name, since) for name in one.rates}
    estimates = rows_of(db, nowcasts.NAME, one.name, first)

    def task() -> dict[str, pd.DataFrame]:
        rows = forecasts(versions, estimates, model, day_number(since), last=last)
        converted = {
            name: rates.of_forecasts(rows, versions, own) for name, own in of_rates.items()
        }
        found = {one.name: rows, **converted}
        return {name: one.answers_for(name, rows) for name, rows in found.items()}

    return task


def _without_openmp(snapshot: Snapshot) -> pd.DataFrame:
    return snapshot.targets.assign(**dict.fromkeys(QUANTILES, np.nan), reason=Reason.NO_OPENMP())


class _Forecasts(Derived):
    def wanted(self, db: DuckDBPyConnection) -> builds.Builds:
        """A version that is built without OpenMP is noted so, and is stale once OpenMP is there."""
        wanted, series = super().wanted(db), {one.series for one in modelled(db, IS_FORECAST)}
        stale = builds.stale(builds.read(db, NAME), wanted) & wanted.keys()
        due = [at for at in stale if at.source in series]
        if not due or has_openmp():
            return wanted
        return {**wanted, **{at: builds.Build.of(wanted[at], "without OpenMP") for at in due}}


FORECASTS = _Forecasts(TABLE, [HISTORY, nowcasts.TABLE], _update)
