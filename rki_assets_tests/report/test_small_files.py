"""`latest/`, against the database."""

from collections import defaultdict
from datetime import timedelta

import pandas as pd
import pytest

from rki_assets.publishing import latest
from rki_assets_tests import made_up
from rki_assets_tests.support import fetch, read_rows

QUANTILES = ["q025", "q10", "q25", "q50", "q75", "q90", "q975"]


@pytest.mark.slow
def test_each_small_file_equals_the_database(demo_folder):
    database, expected = demo_folder.published_database, defaultdict(dict)
    key = "indicator, region_id, age_group, date"
    for *path, ages, day, value in fetch(database, f"SELECT {key}, value FROM silver.indicators"):
        expected[*path][ages, str(day)] = {"value": value}
    for table in ("forecasts", "nowcasts"):
        query = f"""SELECT {key}, [{", ".join(QUANTILES)}] FROM gold.indicator_{table}
            SEMI JOIN gold.season USING (indicator, publication_date) WHERE q50 IS NOT NULL"""
        for *path, ages, day, quantiles in fetch(database, query):
            row = expected[*path].setdefault((ages, str(day)), {})
            row.update(zip(QUANTILES, quantiles, strict=True))

    files = {
        (path.parent.name, path.stem): path for path in demo_folder.published.glob("latest/*/*")
    }
    assert files.keys() == expected.keys() and len(files) > 200
    for name, path in files.items():
        rows = read_rows(path)
        assert list(rows[0]) == ["age_group", "date", "value", *QUANTILES, "simulated"]
        found = {
            (row["age_group"], row["date"]): {
                column: float(row[column]) for column in ["value", *QUANTILES] if row[column]
            }
            for row in rows
        }
        first = min(day for _, day in found)
        assert found == {key: row for key, row in expected[name].items() if key[1] >= first}, name
        assert len(found) == len(rows) and path.stat().st_size < 100_000
        dates = [len({day for _, day in some}) for some in (found, expected[name])]
        assert dates[0] >= min(dates[1], 150), name


def test_a_file_of_many_age_groups_keeps_the_newest_weeks_that_fit(tmp_path):
    db, weeks = made_up.empty_warehouse(), pd.date_range(end="2024-06-30", periods=200, freq="7D")
    rows = [("київ", f"A{age:02}", week, 1234.5) for age in range(90) for week in weeks]
    rows.append(("x" * 300, "all", weeks[-1], 1))
    versions = pd.DataFrame(rows, columns=["region_id", "age_group", "date", "value"])
    made_up.store(db, "own", versions.assign(publication_date=weeks[-1] + timedelta(4)))
    latest.write(db, tmp_path, simulated=False)
    path = tmp_path / "latest" / "own" / "київ.csv"
    found = pd.read_csv(path, parse_dates=["date"])
    assert 90_000 < path.stat().st_size < 100_000
    assert list(found) == ["age_group", "date", "value", *QUANTILES]
    per_week = found.groupby("date").size()
    assert set(per_week) == {90} and list(per_week.index) == list(weeks[-len(per_week) :])
