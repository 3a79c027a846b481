"""Forecasts for every version of an archive, by any model."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from rki_assets.errors import PlainError
from rki_assets.models.archive import Archive
from rki_assets.models.facts import DatedBy, UnitKind
from rki_assets.models.forecasting.ensemble import Ensemble
from rki_assets.models.history import WEEKS_AHEAD, usual_weekdays
from rki_assets.models.nowcasts import nowcasts
from rki_assets.models.quantiles import named
from rki_assets.models.rows import Rows
from rki_assets.models.snapshot import Snapshot
from rki_assets.models.stored import Nowcasts
from rki_assets.models.versions import QUANTILES, WEEK, Day, Floats, day_number_of, whole_number
from rki_assets.reasons import Reason

Model = Callable[[Snapshot], pd.DataFrame]
"""Returns the snapshot's targets with seven quantiles.

If it has a method `fit`, that gets one snapshot in 13 weeks and returns the model for those weeks.
"""
MOST_WEEKS = 8
# Such periods are counted from 1970, so that it does not matter where a run starts.
_REFIT_DAYS = 13 * WEEK
_TOWERING = 3
_NO_FIGURE = Reason.MODEL_GAVE_NO_FIGURE()


def forecast(
    versions: pd.DataFrame,
    final_after: int,
    holidays: str | None = None,
    *,
    model: Model | None = None,
    weeks: int = WEEKS_AHEAD,
    quantiles: Iterable[float] | None = None,
    unit_kind: UnitKind | None = None,
    dated_by: DatedBy | None = None,
) -> pd.DataFrame:
    """Forecasts the final values of up to eight `weeks` after each publication.

    It takes what `nowcast` takes, with a date every seven days. The older the values go back, the
    better it knows the seasons. `model` is any function of a snapshot, and by default `Ensemble()`.
    `dated_by` says whether a date is its week's `first_day` or `last_day`. Without it a Monday is
    the first, and any other weekday the last.

    Returns the strata, `publication_date`, `date`, `horizon`, `reported`, which is the newest value
    as published, and seven quantiles, or the `quantiles` asked for, as in `q01` and `q50`. Where
    these are NaN, `reason` says why. A row depends on no later publication.
    """
    weeks = whole_number(weeks, "weeks", 1, MOST_WEEKS)
    levels = QUANTILES if quantiles is None else named(quantiles)
    archive, model = _checked(versions, final_after, holidays, unit_kind, dated_by, model)
    with on_one_thread():
        return forecasts(archive, nowcasts(archive, final_after)[0], model, None, weeks, levels)


def forecast_of_a_frame(
    versions: pd.DataFrame,
    final_after: int,
    holidays: str | None,
    unit_kind: UnitKind | None,
    dated_by: DatedBy | None,
    model: Model | None,
    as_of: Day | None,
) -> tuple[Iterator[Snapshot], pd.DataFrame]:
    """Every snapshot with its nowcast, or the last up to `as_of` alone, and their forecasts."""
    archive, model = _checked(versions, final_after, holidays, unit_kind, dated_by, model)
    if as_of is not None:
        last = day_number_of(as_of, "as_of")
        archive.days = [day for day in archive.days if day <= last]
    if not archive.days:
        raise PlainError("No version up to that day has a value.")
    since = archive.days[0 if as_of is None else -1]
    with on_one_thread():
        estimates = nowcasts(archive, final_after)[0]
        rows = forecasts(archive, estimates, model, since)
    archive.days = [day for day in archive.days if day >= since]
    return map(Nowcasts(estimates).added_to, archive), rows


def _checked(
    versions: pd.DataFrame,
    final_after: int,
    holidays: str | None,
    unit_kind: UnitKind | None,
    dated_by: DatedBy | None,
    model: Model | None,
) -> tuple[Archive, Model]:
    model = Ensemble() if model is None else model
    if isinstance(model, type) or not callable(model):
        raise PlainError(f"model must be a function of a snapshot, such as Flat(), not {model!r}.")
    archive = Archive.of(versions, final_after, holidays, unit_kind, dated_by)
    if archive.days and (newest := archive.as_of(archive.days[-1])):
        _refuse_other_periods(newest)
    return archive, model


def on_one_thread() -> AbstractContextManager[object]:
    """The matrices are small, so more threads only cost time, and could change the last digits."""
    limits: AbstractContextManager[object] = threadpool_limits(1, "blas")
    return limits


def period_start(day: int) -> int:
    """The forecasts of this day need the versions from the returned one on."""
    return day // _REFIT_DAYS * _REFIT_DAYS


@dataclass
class LastFit:
    """What a model's `fit` last returned, and the day of the version that it was given."""

    model: Model | None = None
    day: int | None = None


def forecasts(
    archive: Archive,
    nowcast_rows: pd.DataFrame,
    model: Model,
    since: int | None = None,
    weeks: int = WEEKS_AHEAD,
    levels: Mapping[str, float] = QUANTILES,
    last: LastFit | None = None,
) -> pd.DataFrame:
    """For the archive's days, or those from `since` on. It goes on from `last`, and renews it."""
    found, estimates = Rows(archive.columns, "horizon", levels=levels), Nowcasts(nowcast_rows)
    fit, last = getattr(model, "fit", None), last or LastFit()
    fitted_on = None if last.day is None else archive.as_of(last.day)
    for snapshot in archive:
        is_wanted = since is None or snapshot.day >= since
        is_outdated = fit and (fitted_on is None or _outdates(snapshot, fitted_on))
        if not (is_wanted or is_outdated):
            continue
        now = replace(estimates.added_to(snapshot), weeks=weeks)
        past = now.history
        if fit and is_outdated and past.is_usable.any():
            last.model, last.day, fitted_on = fit(now), snapshot.day, snapshot
        if is_wanted:
            rows, targets, horizons, reasons = past.ahead
            quantiles = np.full((len(rows), len(QUANTILES)), np.nan)
            if (is_due := ~reasons.astype(bool)).any():
                reasons = reasons.copy()
                quantiles[is_due], reasons[is_due] = _answer(last.model or model, now)
            where = past.strata[rows], past.dates(rows, targets)
            found.add(now, *where, past.reported[rows], quantiles, reasons, horizon=horizons)
    return found.frame()


def _outdates(snapshot: Snapshot, fitted_on: Snapshot) -> bool:
    """A fit lasts for its period, unless a value that towered over its curve is taken back."""
    if period_start(snapshot.day) != period_start(fitted_on.day):
        return True
    now = snapshot.at(fitted_on.strata, snapshot.dates)
    highest, highest_then = (np.fmax.reduce(one, axis=1) for one in (now, fitted_on.reported))
    return bool((highest_then > _TOWERING * highest.clip(0)).any())


def _answer(model: Model, snapshot: Snapshot) -> tuple[Floats, np.ndarray]:
    """The quantiles and the reason of each target. A model may give a `reason` of its own."""
    key = [*snapshot.columns, "date"]
    targets = {name: snapshot.target_columns[name] for name in key}
    answer = model(snapshot)
    of_day = f"The model's answer for {snapshot.publication_date:%Y-%m-%d}"
    if not isinstance(answer, pd.DataFrame):
        raise PlainError(f"{of_day} must be a DataFrame, not {type(answer).__name__}.")
    if lacking := [name for name in [*key, *QUANTILES] if name not in answer]:
        raise PlainError(f"{of_day} lacks {', '.join(lacking)}. Add them to snapshot.targets.")
    try:
        if not all(np.array_equal(answer[name].to_numpy(), targets[name]) for name in key):
            answer = pd.DataFrame(targets).merge(answer, "left", key, validate="1:1")
        quantiles = np.column_stack(
            [answer[name].to_numpy(float, na_value=np.nan) for name in QUANTILES]
        )
    except (TypeError, ValueError) as error:
        raise PlainError(f"{of_day} must have one row of numbers a target: {error}") from None
    if (np.diff(quantiles) < 0).any():
        raise PlainError(f"{of_day} has quantiles that fall from q025 to q975.")
    reasons = np.full(len(quantiles), _NO_FIGURE, object)
    if "reason" in answer:
        reasons = (
            answer["reason"]
            .astype(object)
            .where(answer["reason"].notna(), reasons)
            .to_numpy(object)
        )
    reasons[np.isfinite(quantiles).all(axis=1)] = None
    return quantiles, reasons


def _refuse_other_periods(snapshot: Snapshot) -> None:
    has_value = ~np.isnan(snapshot.reported)
    is_weekly = snapshot.dates % WEEK == usual_weekdays(snapshot.dates, has_value)[:, None]
    if (has_value & is_weekly).sum() < has_value.sum() / 2:
        raise PlainError(
            "A forecast needs weekly values, each stratum's all dated on the same weekday. "
            "Sum daily values up to weeks first."
        )
