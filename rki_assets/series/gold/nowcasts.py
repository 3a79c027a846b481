"""gold.indicator_nowcasts: where the newest values of the series will end up."""

from collections.abc import Iterator
from datetime import date
from importlib.metadata import version
from itertools import pairwise, takewhile
from typing import NamedTuple

import pandas as pd
from duckdb import DuckDBPyConnection
from pandera.pandas import DataFrameModel, Field, dataframe_check

from rki_assets.days import DAY
from rki_assets.nowcasting.estimates import OtherStrataError, continued
from rki_assets.nowcasting.versions import QUANTILES, WEEK
from rki_assets.series.rki import RKI_SERIES
from rki_assets.storage import tables
from rki_assets.storage.intervals import every_version
from rki_assets.storage.sql import has_table, literal
from rki_assets.storage.tables import Category, Day, Real, Table, optional

NAME = "gold.indicator_nowcasts"
FINAL_AFTER = {"week": 34, "day": 40}
# These are restated as whole curves, and not completed by late reports.
WITHOUT_DELAYS = ("grippeweb", "wastewater")
# gold.nowcast estimates the case file, from its daily counts.
_NOT_ESTIMATED = (*WITHOUT_DELAYS, "covid")
_OURS = ("covid", *(series.name for series in RKI_SERIES))
# With what the model has learned by the last of its versions, a new one costs next to nothing.
# A table that is lost only makes the next run start from the first version.
_PROGRESS = "meta.nowcast_progress"
# Bounds the memory of a first load.
_VERSIONS_AT_ONCE = 100


class Estimate(DataFrameModel):
    indicator: Category = Field(description="The measure; see gold.indicators.")
    region_id: Category = Field(description="00 for Germany, two digits for a state.")
    age_group: Category = Field(description="As in silver.indicators.")
    publication_date: Day = Field(description="The day of the version that the estimate is for.")
    date: Day = Field(description="As in silver.indicators.")
    reported: Real = Field(description="The value in that version.")
    q025: Real = optional("The 2.5% quantile of the final value.", ge=0)
    q10: Real = optional("The 10% quantile.")
    q25: Real = optional("The 25% quantile.")
    q50: Real = optional("The median: the best single estimate.")
    q75: Real = optional("The 75% quantile.")
    q90: Real = optional("The 90% quantile.")
    q975: Real = optional("The 97.5% quantile.")


class IndicatorNowcasts(Estimate):
    """One row is a date that was not final on a publication day, with an estimate of its final
    value. It uses versions up to that day only.

    A weekly value is final 34 days after its date, and a daily one after 40.
    """

    reason: Category = Field(description="Why there is no estimate.", nullable=True)

    @dataframe_check
    @classmethod
    def quantiles_are_ordered(cls, frame: pd.DataFrame) -> bool:
        names = list(QUANTILES)
        return not any((frame[low] > frame[high]).any() for low, high in pairwise(names))


TABLE = Table(NAME, IndicatorNowcasts)


class Renewal(NamedTuple):
    """An indicator's rows from a publication day on. Without `versions` it is gone."""

    indicator: str
    since: date
    rows: pd.DataFrame | None
    versions: list[str]
    learned: bytes | None


def lagging(db: DuckDBPyConnection) -> list[str]:
    """The indicators whose nowcasts are not those of the loaded versions."""
    loaded, done = _loaded_versions(db), _done_versions(db)
    return sorted(name for name in loaded | done if loaded.get(name) != done.get(name))


def renewals(db: DuckDBPyConnection) -> Iterator[Renewal]:
    """Those of each lagging indicator, in the model's types and in the order to write them."""
    loaded, done = _loaded_versions(db), _done_versions(db)
    for indicator in lagging(db):
        if indicator in loaded:
            yield from _renewals_of(db, indicator, loaded[indicator], done.get(indicator, []))
        else:
            yield Renewal(indicator, date.min, None, [], None)


def where_copy_differs(db: DuckDBPyConnection, copy: str) -> str:
    """A condition for the rows that an attached copy may lack, which spares comparing millions."""
    ours, theirs = _loaded_versions(db), _loaded_versions(db, f"{copy}.")
    conditions = [
        f"indicator = {literal(name)} AND publication_date >= "
        + literal(_first_difference(ours.get(name, []), theirs.get(name, []))[1])
        for name in ours | theirs
        if ours.get(name) != theirs.get(name)
    ]
    return f"({' OR '.join(conditions) or 'false'})"


def write(db: DuckDBPyConnection, renewal: Renewal) -> None:
    """Belongs in a transaction."""
    indicator, since, rows, versions, learned = renewal
    db.execute(
        f"""CREATE TABLE IF NOT EXISTS {_PROGRESS}
        (indicator VARCHAR, versions VARCHAR[], learned BLOB)"""
    )
    db.execute(
        f"DELETE FROM {NAME} WHERE indicator = ? AND publication_date >= ?", [indicator, since]
    )
    db.execute(f"DELETE FROM {_PROGRESS} WHERE indicator = ?", [indicator])
    if rows is not None:
        tables.insert_frame(db, NAME, rows)
        db.execute(f"INSERT INTO {_PROGRESS} VALUES (?, ?, ?)", [indicator, versions, learned])


def _renewals_of(
    db: DuckDBPyConnection, indicator: str, loaded: list[str], done: list[str]
) -> Iterator[Renewal]:
    same, since = _first_difference(loaded, done)
    period = db.execute("SELECT period FROM gold.indicators WHERE indicator = ?", [indicator])
    final_after, learned = FINAL_AFTER[period.fetchall()[0][0]], None
    if done and same == len(done):
        saved = db.execute(f"SELECT learned FROM {_PROGRESS} WHERE indicator = ?", [indicator])
        learned = saved.fetchall()[0][0]

    def estimate(
        first: date, last: date, learned: bytes | None
    ) -> tuple[pd.DataFrame, bytes | None]:
        versions = _versions(db, indicator, first, last, final_after + WEEK)
        return continued(versions, final_after, learned)

    # Once even if versions were only taken away, to drop their rows.
    for start in range(same, max(len(loaded), same + 1), _VERSIONS_AT_ONCE):
        taken = loaded[: start + _VERSIONS_AT_ONCE]
        last = date.fromisoformat(taken[-1][:10])
        try:
            rows, learned = estimate(since if learned else date.min, last, learned)
        except OtherStrataError:
            rows, learned = estimate(date.min, last, None)
        rows = rows[rows["publication_date"].to_numpy().astype("datetime64[D]") >= since]
        rows = rows.assign(indicator=indicator, **_rounded(rows))
        yield Renewal(indicator, since, tables.to_frame(IndicatorNowcasts, rows), taken, learned)
        since = last + DAY


def _versions(
    db: DuckDBPyConnection, indicator: str, first: date, last: date, oldest: int
) -> pd.DataFrame:
    # A user's series may hold balances, whose negative values this model cannot estimate.
    intervals = """SELECT region_id, age_group, date, value, valid_from, valid_to
        FROM silver.indicator_history WHERE indicator = $indicator AND value >= 0
            AND valid_from <= $last AND coalesce(valid_to > $first, true)"""
    publications = """
        SELECT publication_date FROM gold.series_publications JOIN gold.indicators USING (series)
        WHERE indicator = $indicator AND status = 'loaded'
            AND publication_date BETWEEN $first AND $last"""
    query = every_version(intervals, publications, oldest)
    return db.execute(query, {"indicator": indicator, "first": first, "last": last}).df()


def _rounded(rows: pd.DataFrame) -> dict[str, pd.Series]:
    """Short decimals take a fraction of the room."""
    is_small = rows["reported"] < 1
    return {name: rows[name].round(2).mask(is_small, rows[name].round(4)) for name in QUANTILES}


def _first_difference(ours: list[str], theirs: list[str]) -> tuple[int, date]:
    """How many versions are the same, and the day after those."""
    same = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(ours, theirs, strict=False))))
    return same, date.fromisoformat(ours[same - 1][:10]) + DAY if same else date.min


def _loaded_versions(db: DuckDBPyConnection, database: str = "") -> dict[str, list[str]]:
    """Each is named by its day, its bytes, and the release whose model estimates it.

    A user's series also by the sum of its new values, as its code may change between runs.
    """
    query = f"""
        SELECT indicator,
            list(concat_ws(' ', publication_date, sha256, total, ?) ORDER BY publication_date)
        FROM {database}gold.indicators JOIN {database}gold.series_publications USING (series)
        LEFT JOIN (
            SELECT indicator, valid_from AS publication_date,
                sum(try_cast(value AS DECIMAL(30, 8))) AS total
            FROM {database}silver.indicator_history SEMI JOIN (
                FROM {database}gold.indicators WHERE series NOT IN {_OURS}
            ) USING (indicator) GROUP BY ALL
        ) USING (indicator, publication_date)
        WHERE status = 'loaded' AND series NOT IN {_NOT_ESTIMATED} GROUP BY indicator"""
    return dict(db.execute(query, [version("rki-assets")]).fetchall())


def _done_versions(db: DuckDBPyConnection) -> dict[str, list[str]]:
    if not has_table(db, _PROGRESS):
        return {}
    return dict(db.execute(f"SELECT indicator, versions FROM {_PROGRESS}").fetchall())
