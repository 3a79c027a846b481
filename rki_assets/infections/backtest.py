"""Print how past nowcasts compare with the counts that came later."""

import argparse
from datetime import date
from pathlib import Path

import duckdb
import pandas as pd

from rki_assets.models.case_nowcast import nowcast, score, with_measures
from rki_assets.reference.regions import GERMANY


def read_national_changes(path: Path) -> pd.DataFrame:
    """Read a Parquet file of publication_date, reporting_date and cases as Germany's changes."""
    changes = pd.read_parquet(path, columns=["publication_date", "reporting_date", "cases"])
    return changes.assign(
        region_id=GERMANY,
        publication_date=pd.to_datetime(changes["publication_date"]),
        reporting_date=pd.to_datetime(changes["reporting_date"]),
    )


def backtest(
    changes: pd.DataFrame, first: date, last: date, history_from: date = date.min
) -> pd.DataFrame:
    """Nowcast and score the publications from `first` to `last`, for the regions in `changes`.

    A day without rows counts as not observed, and so does every day before `history_from`.
    """
    published = sorted(changes["publication_date"].drop_duplicates().dt.date)
    loaded = [day for day in published if day >= history_from]
    if loaded:
        # As in a warehouse that starts there, the first publication appears whole.
        start = pd.Timestamp(loaded[0])
        changes = changes.assign(publication_date=changes["publication_date"].clip(lower=start))
    days = [day for day in loaded if first <= day <= last]
    scores = score(nowcast(changes, loaded, days), changes, loaded)
    return scores[scores["region_id"].isin(changes["region_id"].unique())]


def summarise(scores: pd.DataFrame) -> dict[str, float]:
    """Return the measures as fractions. Errors and widths leave out weeks without cases."""
    final = scores["final_7d"].where(scores["final_7d"] > 0)
    return {
        "error as published": scores["reported_error"].abs().mean(),
        "error of the median": scores["error"].abs().mean(),
        "bias of the median": scores["error"].mean(),
        "WIS / that as published": scores["wis"].sum() / scores["reported_wis"].sum(),
        "50% interval covers": scores["within_50"].mean(),
        "95% interval covers": scores["within_95"].mean(),
        "95% interval's width": ((scores["q975"] - scores["q025"]) / final).dropna().median(),
    }


def _read_scores(warehouse: Path, first: date, last: date) -> pd.DataFrame:
    with duckdb.connect(warehouse, read_only=True) as connection:
        query = "FROM gold.nowcast_scores WHERE publication_date::DATE BETWEEN ? AND ?"
        # A database of an earlier format has no stored WIS.
        return with_measures(connection.execute(query, [first, last]).df())


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m rki_assets.infections.backtest", description=__doc__
    )
    parser.add_argument("path", type=Path, help="national changes (.parquet) or a .duckdb file")
    for option, default, meaning in [
        ("--first", date.min, "first publication day to score"),
        ("--last", date.max, "last publication day to score"),
        ("--history-from", date.min, "treat earlier publications as not loaded (.parquet only)"),
    ]:
        parser.add_argument(
            option, type=date.fromisoformat, default=default, metavar="DAY", help=meaning
        )
    options = parser.parse_args(arguments)
    is_warehouse = options.path.suffix == ".duckdb"
    if is_warehouse and options.history_from != date.min:
        parser.error("--history-from does not apply to the scores stored in a warehouse")

    try:
        if is_warehouse:
            scores = _read_scores(options.path, options.first, options.last)
        else:
            changes = read_national_changes(options.path)
            scores = backtest(changes, options.first, options.last, options.history_from)
    except (OSError, ValueError, duckdb.Error) as error:
        raise SystemExit(f"Cannot read {options.path}: {error}") from error
    if scores.empty:
        raise SystemExit("No nowcast in this period has a known outcome.")

    levels = scores["region_id"].eq(GERMANY).map({True: "Germany", False: "States"})
    for level, rows in scores.groupby(levels):
        days = rows["publication_date"]
        span = f"{days.min():%Y-%m-%d} to {days.max():%Y-%m-%d}"
        print(f"{level}: {len(rows)} nowcasts, {span}, in a backtest")
        for measure, value in summarise(rows).items():
            print(f"  {measure:<24}{value:7.2%}")


if __name__ == "__main__":
    main()
