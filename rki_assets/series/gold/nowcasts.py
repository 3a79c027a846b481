"""gold.indicator_nowcasts: where the newest values of the series will end up."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from importlib.metadata import version
from itertools import pairwise, takewhile
from typing import Any, NamedTuple

import duckdb
import pandas as pd
from duckdb import DuckDBPyConnection
from pandera.pandas import DataFrameModel, Field, dataframe_check

from rki_assets.days import DAY
from rki_assets.nowcasting.estimates import OtherStrataError, continued
from rki_assets.nowcasting.versions import QUANTILES, WEEK
from rki_assets.storage import tables
from rki_assets.storage.intervals import every_version
from rki_assets.storage.tables import Category, Day, Real

NAME = "gold.indicator_nowcasts"
FINAL_AFTER = {"week": 34, "day": 40}
# These are restated as whole curves, and not completed by late reports.
WITHOUT_DELAYS = ("grippeweb", "wastewater")
# gold.nowcast estimates the case file, from its daily counts.
_NOT_ESTIMATED = (*WITHOUT_DELAYS, "covid")
# With what the model has learned by the last of its versions, a new one costs next to nothing.
# A table that is lost only makes the next run start from the first version.
_PROGRESS = "meta.nowcast_progress"


def _quantile(description: str, **rules: Any) -> Any:
    return Field(description=description, nullable=True, **rules)


class Estimate(DataFrameModel):
    indicator: Category = Field(description="The measure; see gold.indicators.")
    region_id: Category = Field(description="00 for Germany, two digits for a state.")
    age_group: Category = Field(description="As in silver.indicators.")
    publication_date: Day = Field(description="The day of the version that the estimate is for.")
    date: Day = Field(description="As in silver.indicators.")
    reported: Real = Field(description="The value in that version.")
    q025: Real = _quantile("The 2.5% quantile of the final value.", ge=0)
    q10: Real = _quantile("The 10% quantile.")
    q25: Real = _quantile("The 25% quantile.")
    q50: Real = _quantile("The median: the best single estimate.")
    q75: Real = _quantile("The 75% quantile.")
    q90: Real = _quantile("The 90% quantile.")
    q975: Real = _quantile("The 97.5% quantile.")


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
    """One for each lagging indicator, in the model's types and not yet written."""
    loaded, done = _loaded_versions(db), _done_versions(db)
    for indicator in lagging(db):
        if indicator in loaded:
            yield _renewal(db, indicator, loaded[indicator], done.get(indicator, []))
        else:
            yield Renewal(indicator, date.min, None, [], None)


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


def _renewal(db: DuckDBPyConnection, indicator: str, loaded: list[str], done: list[str]) -> Renewal:
    same = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(loaded, done, strict=False))))
    since = date.fromisoformat(loaded[same - 1][:10]) + DAY if same else date.min
    period = db.execute("SELECT period FROM gold.indicators WHERE indicator = ?", [indicator])
    final_after = FINAL_AFTER[period.fetchall()[0][0]]

    def estimate(first: date, learned: bytes | None) -> Renewal:
        versions = _versions(db, indicator, first, final_after + WEEK)
        rows, learned = continued(versions, final_after, learned)
        rows = rows[rows["publication_date"].to_numpy().astype("datetime64[D]") >= since]
        rows = rows.assign(indicator=indicator, **_rounded(rows))
        return Renewal(indicator, since, tables.to_frame(IndicatorNowcasts, rows), loaded, learned)

    if done and same == len(done):
        saved = db.execute(f"SELECT learned FROM {_PROGRESS} WHERE indicator = ?", [indicator])
        with suppress(OtherStrataError):
            return estimate(since, saved.fetchall()[0][0])
    return estimate(date.min, None)


def _versions(db: DuckDBPyConnection, indicator: str, first: date, oldest: int) -> pd.DataFrame:
    # A user's series may hold balances, whose negative values this model cannot estimate.
    intervals = """SELECT region_id, age_group, date, value, valid_from, valid_to
        FROM silver.indicator_history WHERE indicator = $indicator AND value >= 0"""
    publications = """
        SELECT publication_date FROM gold.series_publications JOIN gold.indicators USING (series)
        WHERE indicator = $indicator AND status = 'loaded' AND publication_date >= $first"""
    query = every_version(intervals, publications, oldest)
    return db.execute(query, {"indicator": indicator, "first": first}).df()


def _rounded(rows: pd.DataFrame) -> dict[str, pd.Series]:
    """Short decimals take a fraction of the room."""
    is_small = rows["reported"] < 1
    return {name: rows[name].round(2).mask(is_small, rows[name].round(4)) for name in QUANTILES}


def _loaded_versions(db: DuckDBPyConnection) -> dict[str, list[str]]:
    """Each is named by its day, its bytes, and the release whose model estimates it."""
    query = f"""
        SELECT indicator,
            list(concat_ws(' ', publication_date, sha256, ?) ORDER BY publication_date)
        FROM gold.indicators JOIN gold.series_publications USING (series)
        WHERE status = 'loaded' AND series NOT IN {_NOT_ESTIMATED} GROUP BY indicator"""
    return dict(db.execute(query, [version("rki-assets")]).fetchall())


def _done_versions(db: DuckDBPyConnection) -> dict[str, list[str]]:
    with suppress(duckdb.CatalogException):
        return dict(db.execute(f"SELECT indicator, versions FROM {_PROGRESS}").fetchall())
    return {}
