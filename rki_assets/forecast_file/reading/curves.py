"""Reads a file into weekly curves, and notes what was understood."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import pandas as pd

from rki_assets import days
from rki_assets.errors import BadFileError, PlainError
from rki_assets.forecast_file.notes import Note, listed, note
from rki_assets.forecast_file.reading import columns, names, times
from rki_assets.forecast_file.reading.opening import open_table
from rki_assets.forecast_file.reading.options import Options
from rki_assets.forecast_file.reading.rows import dated, long_rows, without_repeats
from rki_assets.forecast_file.reading.table import Table
from rki_assets.forecast_file.reading.weekly import CURVE, Dating, as_day, weekly, with_zeros
from rki_assets.models.facts import UnitKind
from rki_assets.models.snapshot import Stratum
from rki_assets.models.versions import WEEK, as_days, strata_of, stratum_of_each

_EPOCH = as_day(0)
# RKI publishes a week on the Thursday after it.
_TO_PUBLICATION = 4
# A running total rises at least so often, and falls only for corrections.
_RISES, _HARDLY_EVER = 15, 0.03


@dataclass(frozen=True)
class FileCurves:
    rows: pd.DataFrame
    """The strata that the file has, `date`, `value`, and with versions `publication_date`."""
    day: int
    """That of the forecast, counted from 1970."""
    title: str
    """What the values are."""
    diseases: dict[Stratum, str]
    """That of each curve, if the file names any."""
    unit_kind: UnitKind | None
    notes: list[Note]


def read_curves(path: Path, options: Options, has_companion: bool = False) -> FileCurves:
    table = open_table(path, options)
    header = " ".join(table.names).lower()
    if "mmwr" in header and "iso" not in header and not options.weeks:
        options = replace(options, weeks="mmwr")
    time, published, spent = times.find_times(table, options)
    found = columns.measures(table, spent, options)
    labels = columns.labels(
        table, [*time.columns, *filter(None, [published])], spent | {*found}, options
    )
    stamp = None
    if published and not options.published and not _has_versions(table, time, labels, published):
        stamp, published = published, None
    for name in labels:
        table.cells = table.cells.assign(**{name: columns.as_labels(table.cells[name])})
    is_long = any(table.cells[name].nunique() > 1 for name in labels)
    values = columns.chosen_values(table, found, is_long, options)
    title = values[0] if len(values) == 1 else ""
    notes = [*table.notes, *_about_columns(time.columns, values, labels, published)]
    table.notes = notes

    day = dated(table, time, labels, values, options)
    rows, strata = long_rows(table, day, labels, values, published, options)
    rows = without_repeats(table, rows, strata, options)
    if stamp and not options.as_of:
        options = replace(options, as_of=_stamped_day(table, stamp, rows["day"].max(), options))
    today = (days.today() - _EPOCH).days
    known_on = (options.as_of - _EPOCH).days if options.as_of else today
    if options.as_of:
        rows = rows[rows["version" if published else "day"] <= known_on]
        if rows.empty:
            raise PlainError(f"The file has nothing from {options.as_of} or before.")
    rows = _not_cumulative(rows, values, options, notes)
    dating = Dating(
        time.columns[0],
        are_weeks=time.kind in ("week", "week number"),
        are_spans=times.has_spans(table, time.columns[0]),
        known_on=known_on,
        must_be_exact=bool(published) or has_companion,
    )
    rows = weekly(rows, values, dating, options, notes)
    if len(rows) and (options.gaps == "zero" or options.rows == "count"):
        rows = with_zeros(rows)
    rows = _whole_weeks(rows, bool(published), known_on, options, notes)

    frame = strata[strata_of(strata)].iloc[rows["curve"].to_numpy(int)].reset_index(drop=True)
    frame["date"], frame["value"] = as_days(rows["day"].to_numpy(int)), rows["value"].to_numpy()
    newest = int(rows["day"].max())
    if published:
        frame["publication_date"] = as_days(rows["version"].to_numpy(int))
        day_of_forecast = int(rows["version"].max())
    elif options.as_of:
        day_of_forecast = known_on
    else:
        day_of_forecast = max(newest, min(newest + _TO_PUBLICATION, today))
    diseases = dict(zip(stratum_of_each(strata), strata["disease"], strict=True))
    is_share = bool(values) and all(
        names.SHARE.are_in(name) or table.cells[name].str.endswith("%").any() for name in values
    )
    return FileCurves(frame, day_of_forecast, title, diseases, "share" if is_share else None, notes)


def _has_versions(table: Table, time: times.Time, labels: list[str], published: str) -> bool:
    """A column that only says when each row was entered repeats no date."""
    key = [*time.columns, *labels]
    return bool(table.cells.duplicated(key).sum() > table.cells.duplicated([*key, published]).sum())


def _stamped_day(table: Table, name: str, newest: int, options: Options) -> date | None:
    """The day of the file's one version, if that came soon after its newest date."""
    day = times.read_days(table, name, options).max()
    if not -WEEK < day - newest < 3 * WEEK:
        return None
    table.notes.append(note("The file's own day is in {name}.", name=repr(name)))
    return as_day(day)


def _about_columns(
    time: list[str], values: list[str], labels: list[str], published: str | None
) -> list[Note]:
    said = [
        note(
            "The dates are in {dates}, and the values in {values}.",
            dates=listed(time),
            values=listed(values),
        )
        if values
        else note("The dates are in {dates}, and each row counts as one.", dates=listed(time))
    ]
    if labels:
        said.append(note("The curves are named by {names}.", names=listed(labels)))
    if published:
        said.append(note("The versions are dated by {name}.", name=repr(published)))
    return said


def _not_cumulative(
    rows: pd.DataFrame, values: list[str], options: Options, notes: list[Note]
) -> pd.DataFrame:
    steps = rows.groupby(CURVE)[["day", "value"]].diff()
    if options.cumulative:
        notes.append(note("The values are running totals, so their increases are forecast."))
        # After a gap, the increase is that of several weeks.
        return rows.assign(value=steps["value"])[steps["day"] < 2 * WEEK]
    rising = []
    for at, name in enumerate(values if options.cumulative is None else ()):
        own = steps["value"][rows["curve"] % len(values) == at]
        if (rises := (own > 0).sum()) >= _RISES and (own < 0).sum() < _HARDLY_EVER * rises:
            rising.append(name)
    for name in filter(names.RUNNING_TOTAL.are_in, rising):
        raise PlainError(
            f"{name!r} hardly ever falls, and seems to be a running total. Give --cumulative to "
            "forecast its increases, or --no-cumulative to take it as it is. --value chooses "
            "another column."
        )
    if rising:
        notes.append(
            note("The values hardly ever fall. If they are running totals, give --cumulative.")
        )
    return rows


def _whole_weeks(
    rows: pd.DataFrame, has_versions: bool, known_on: int, options: Options, notes: list[Note]
) -> pd.DataFrame:
    """Leaves out a week that was still running, and the zeros of a sheet's weeks to come."""
    is_early = rows["day"] > (rows["version"] if has_versions else known_on)
    is_later = rows["day"] >= known_on + WEEK
    if not (has_versions or options.as_of) and rows["value"][is_later].any():
        notes.append(note("The file has values for weeks that are still to come. Check its dates."))
    elif is_early.any():
        if rows["value"][is_early].any():
            notes.append(note("A week that was not over yet is left out."))
        else:
            notes.append(note("The zeros of the weeks to come are left out."))
        rows = rows[~is_early]
    if rows.empty:
        raise BadFileError("The file has no whole week.")
    return rows
