"""Sample paths as a frame."""

import logging

import numpy as np
import pandas as pd

from rki_assets.errors import PlainError
from rki_assets.models.facts import DatedBy, UnitKind
from rki_assets.models.forecasts import Model, forecast_of_a_frame, on_one_thread
from rki_assets.models.sampling.course import AHEAD
from rki_assets.models.sampling.paths import RECENT, Paths
from rki_assets.models.sampling.waves import Waves
from rki_assets.models.stored import Forecasts
from rki_assets.models.versions import WEEK, Day, Integers, as_days, day_number_of, whole_number

SAMPLES, MOST_SAMPLES = 1000, 100_000
MOST_ROWS = 20_000_000
_NEVER = "2200-01-01"
_log = logging.getLogger(__name__)


def paths(
    versions: pd.DataFrame,
    final_after: int,
    holidays: str | None = None,
    *,
    as_of: Day | None = None,
    until: Day | None = None,
    samples: int = SAMPLES,
    seed: int = 0,
    model: Model | None = None,
    waves: Waves | None = None,
    unit_kind: UnitKind | None = None,
    dated_by: DatedBy | None = None,
) -> pd.DataFrame:
    """Draws ways in which the final values may go on, as seen in the last version up to `as_of`.

    It takes what `forecast` takes. The four weeks that `model` forecasts have its quantiles, and
    later ones follow `waves`. They end on `until`, and at most 30 weeks ahead.

    Returns the strata, `publication_date`, `sample`, `date` and `value`, from the first week
    without a value on. Strata that cannot be forecast have no rows, and `attrs["left_out"]` has
    their reasons. The same `seed` gives the same paths.
    """
    snapshots, rows = forecast_of_a_frame(
        versions, final_after, holidays, unit_kind, dated_by, model, as_of or _NEVER
    )
    (snapshot,) = snapshots
    found, reasons = Forecasts(rows).paths(snapshot, waves)
    frame = frame_of(found, reasons, np.arange(len(reasons)), until, samples, seed)
    if left_out := frame.attrs["left_out"]:
        why = " ".join(sorted(set(left_out.values())))
        _log.warning(f"{len(left_out)} of {len(reasons)} strata have no paths. {why}")
    return frame


def frame_of(
    found: Paths, reasons: np.ndarray, rows: Integers, until: Day | None, samples: int, seed: int
) -> pd.DataFrame:
    """The paths of these rows of the snapshot's history."""
    samples, seed = whole_number(samples, "samples", 1, MOST_SAMPLES), whole_number(seed, "seed")
    snapshot, past = found.snapshot, found.snapshot.history
    left_out = {
        " ".join(labels[0] for labels in snapshot.labels(past.strata[[row]]).values()): reasons[row]
        for row in rows[~found.has_paths[rows]]
    }
    rows, last, weeks = rows[found.has_paths[rows]], day_number_of(until or _NEVER, "until"), AHEAD
    if until and len(rows):
        weeks = _weeks_until(last, int(past.dates(rows, past.newest_whole[rows]).min()))
    if len(rows) * samples * weeks > MOST_ROWS:
        raise PlainError(
            f"{samples:,} samples of {weeks} weeks in {len(rows):,} strata pass the limit of "
            f"{MOST_ROWS:,} rows. Ask for fewer samples, or an earlier `until`."
        )

    with on_one_thread():
        drawn = list(found.in_turn(rows, weeks, samples, seed))
    parts: list[tuple[np.ndarray, ...]] = [(np.empty(0, int),) * 4]
    for some, values in drawn:
        numbers = past.newest_whole[some, None] + np.arange(1 - RECENT, weeks + 1)
        dates = past.dates(some[:, None], numbers)
        is_due = ((numbers > past.last[some, None]) & (dates <= last))[:, None].repeat(samples, 1)
        row, sample, week = np.nonzero(is_due)
        parts.append((past.strata[some][row], sample, dates[row, week], values[week, row, sample]))
    strata, sample, dates, values = map(np.concatenate, zip(*parts, strict=True))
    frame = pd.DataFrame(
        snapshot.labels(strata)
        | {"publication_date": snapshot.publication_date.as_unit("ns"), "sample": sample}
        | {"date": as_days(dates), "value": values.astype(float)}
    )
    frame.attrs["left_out"] = left_out
    return frame


def _weeks_until(last: int, newest: int) -> int:
    if not 1 <= (weeks := (last - newest) // WEEK) <= AHEAD:
        first, furthest = (np.datetime64(newest + count * WEEK, "D") for count in (1, AHEAD))
        raise PlainError(f"until must be from {first} to {furthest}, which is {AHEAD} weeks ahead.")
    return weeks
