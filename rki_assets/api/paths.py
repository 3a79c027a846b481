"""Paths and chances, drawn on request from what was stored for a publication day."""

from dataclasses import dataclass, replace
from datetime import date
from numbers import Real

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from rki_assets.api.choice import Choice, indicators_of
from rki_assets.api.measures import measure
from rki_assets.errors import PlainError
from rki_assets.models.paths import frame_of
from rki_assets.models.sampling.course import AHEAD
from rki_assets.models.versions import WHOLE, whole_number
from rki_assets.series.gold import forecasts, outlook
from rki_assets.series.gold.nowcasts import modelled
from rki_assets.series.gold.stored import forecast_snapshots, per_case
from rki_assets.series.grid import numbered_day
from rki_assets.storage.sql import first_row, has_table


@dataclass(frozen=True)
class Drawn:
    rows: pd.DataFrame
    day: date
    """That of the version."""
    is_count: bool


def paths(
    db: DuckDBPyConnection,
    name: str,
    choice: Choice,
    samples: int,
    seed: int,
    weeks: int | None = None,
) -> Drawn:
    """A rate's paths are those of its cases, in the other unit. `weeks` stands in for `until`."""
    day, (name,) = measure(db, name, replace(choice, until=None)).day, indicators_of(db, name)
    if not has_table(db, outlook.NAME):
        raise PlainError("This folder is from an earlier release. `rki-assets series` upgrades it.")
    source = _source(db, name, day)
    snapshots, stored = forecast_snapshots(db, source, day, day)
    if (snapshot := next(snapshots, None)) is None:
        raise PlainError(f"{name} had ended by {day}, and so has no paths.")
    found, reasons = stored.paths(snapshot)
    strata = pd.DataFrame(snapshot.labels(snapshot.history.strata)).assign(per_case=1.0)
    if source != name:
        strata = strata[[*WHOLE]].merge(per_case(db, name, source, day, day), "left")
    is_chosen = strata["per_case"].notna() | ~found.has_paths
    for column, chosen in zip(WHOLE, (choice.regions, choice.ages), strict=True):
        is_chosen &= strata[column].isin(strata[column] if chosen is None else chosen)

    past, chosen_rows, until = snapshot.history, np.flatnonzero(is_chosen), choice.until
    if weeks and len(chosen_rows):
        until = numbered_day(
            int(past.dates(chosen_rows, past.newest_whole[chosen_rows] + weeks)[0])
        )
    rows = frame_of(found, reasons, chosen_rows, until, samples, seed)
    if rows.empty:
        why = next(iter(rows.attrs["left_out"].values()), "These rows ended long before.")
        raise PlainError(f"The version of {day} has no paths of {name}. {why}")
    if source != name:
        rows["value"] *= rows[[*WHOLE]].merge(strata, "left")["per_case"].to_numpy()
    return Drawn(rows, day, snapshot.facts.unit_kind == "count" and source == name)


def _source(db: DuckDBPyConnection, name: str, day: date) -> str:
    """The indicator whose model answered for this one on that day."""
    on_the_day = pd.DataFrame({"publication_date": [pd.Timestamp(day)]})
    for one in modelled(db, forecasts.IS_FORECAST):
        if name in (one.name, *one.rates) and len(one.answers_for(name, on_the_day)):
            return one.name
    (known,) = first_row(
        db, f"SELECT string_agg(DISTINCT indicator, ', ' ORDER BY indicator) FROM {forecasts.NAME}"
    )
    raise PlainError(f"{name} gets no forecast, and so has no paths. These do: {known or 'none'}.")


def chance(
    db: DuckDBPyConnection,
    name: str,
    choice: Choice,
    above: float,
    weeks: int,
    total: bool,
    samples: int,
    seed: int,
) -> float:
    weeks = whole_number(weeks, "weeks", 1, AHEAD)
    if isinstance(above, bool) or not (isinstance(above, Real) and np.isfinite(above)):
        raise PlainError(f"above must be a number, not {above!r}.")
    if len(choice.regions or ()) != 1 or len(choice.ages or ()) != 1:
        raise PlainError("A chance is for one region and one age group. `paths` takes several.")
    drawn = paths(db, name, choice, samples, seed, weeks)
    # Weeks that are over, but not yet reported, come first.
    values = drawn.rows["value"].to_numpy().reshape(samples, -1)[:, -weeks:]
    # A path of 0.3 cases is not above 0.
    values = values.round() if drawn.is_count else values
    return float(((values.sum(axis=1) if total else values.max(axis=1)) > above).mean())
