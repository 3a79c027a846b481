"""Any order of loading, with gaps and replacements, equals a clean load."""

import random
import tempfile
from collections import Counter
from datetime import date, timedelta
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from rki_assets_tests.support import DAYS, Project, cleaned, fetch, files_of


def reclassified(rows, seed):
    """Another version of a publication: cases move and rows repeat, and the totals stay."""
    rng, rows = random.Random(seed), [dict(row) for row in rows]
    for row in rng.sample(rows, 25):
        row["Altersgruppe"] = rng.choice(["A80+", "A15-A34", "unbekannt"])
    twins = [row for row in rows if (row["AnzahlFall"], row["AnzahlGenesen"]) == ("2", "2")]
    for row in twins[: seed % 4]:
        row.update(AnzahlFall="1", AnzahlGenesen="1")
        rows.append(dict(row))
    return rows


@pytest.mark.slow
@settings(
    max_examples=3,
    phases=[Phase.generate],
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(seed=st.integers(0, 10_000))
def test_random_orders_gaps_and_replacements_equal_a_clean_load(project, seed):
    rng = random.Random(seed)
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        (root / "source").mkdir()
        shuffled, clean = (Project(root / part, root / "source") for part in ("shuffled", "clean"))
        days = rng.sample(DAYS, 3)
        for day in [*days, rng.choice(days)]:
            shuffled.publish(day, reclassified(project.rows(day), rng.randrange(100)))
            shuffled.cli("run", day, "--force")
        clean.cli("run", min(days), max(days))

        ours, expected = shuffled.tables(), clean.tables()
        # The range also tried the gaps, and lists them as missing.
        loaded = "FROM gold.publications WHERE status = 'loaded' ORDER BY 1"
        assert shuffled.sql(loaded) == clean.sql(loaded)
        del ours["gold.publications"], expected["gold.publications"]
        assert ours == expected
        for day in days:
            assert shuffled.silver(day) == cleaned(shuffled.rows(day))


@pytest.mark.slow
def test_a_gap_shows_the_publication_before_and_an_old_day_leaves_the_newest(project):
    project.cli("run", DAYS[4])
    newest = project.sql("FROM gold.incidence ORDER BY ALL")
    assert f"the newest loaded is {DAYS[4]}" in project.cli("run", DAYS[1])

    assert project.sql("FROM gold.incidence ORDER BY ALL") == newest
    assert Counter(project.sql("FROM silver.infections")) == cleaned(project.rows(DAYS[4]))
    assert project.silver(DAYS[3]) == cleaned(project.rows(DAYS[1]))
    assert project.sql(f"SELECT max(reporting_date) FROM gold.incidence_as_of('{DAYS[3]}')") == [
        (DAYS[0],)
    ]
    assert project.sql(
        "SELECT DISTINCT publication_date, previous_publication_date FROM gold.revisions ORDER BY 1"
    ) == [(DAYS[1], None), (DAYS[4], DAYS[1])]


@pytest.mark.parametrize(
    "query",
    [
        "FROM silver.infections_as_of({})",
        "SELECT count(*) FROM silver.infections_as_of({}) WHERE county_id = '99999'",
        "FROM gold.incidence_as_of({})",
        "FROM gold.incidence_as_of({}) WHERE region_id = '09162'",
        "FROM gold.weekly_as_of({})",
    ],
)
def test_a_day_before_the_first_is_an_error(clean_load, query):
    with pytest.raises(duckdb.Error, match="No publication is loaded on or before 2020-05-31"):
        fetch(clean_load.folder.published_database, query.format("'2020-05-31'"))


@pytest.mark.slow
def test_a_replacement_keeps_the_earlier_raw_file_and_renews_later_days(loaded, clean_load):
    original = loaded.file(DAYS[2]).read_bytes()
    replaced = loaded.publish(DAYS[2], reclassified(loaded.rows(DAYS[2]), 3)).read_bytes()
    assert "loaded already" in loaded.cli("run", DAYS[2])
    assert loaded.tables() == clean_load.tables()

    loaded.cli("run", DAYS[2], "--force")
    kept = {path.read_bytes() for path in loaded.folder.raw_day(DAYS[2]).glob("*.csv")}
    assert kept == {original, replaced}
    for day in DAYS[1:4]:
        assert loaded.silver(day) == cleaned(loaded.rows(day))

    loaded.file(DAYS[2]).write_bytes(original)
    loaded.cli("run", DAYS[2], "--force")
    assert loaded.tables() == clean_load.tables()


@pytest.mark.slow
def test_nowcasts_ignore_later_days_and_follow_an_inserted_one(tmp_path, demo_folder):
    project = Project(tmp_path / "data", demo_folder.root / "source")
    first = date.fromisoformat(min(project.source.glob("*.csv")).name[:10])
    inserted, last = first + timedelta(9), first + timedelta(22)
    project.cli("run", first, inserted - timedelta(1))
    project.cli("run", inserted + timedelta(1), last)
    query = f"FROM gold.nowcast WHERE publication_date <= '{last}' ORDER BY ALL"
    estimates = f"FROM gold.nowcast WHERE publication_date = '{last}' AND q50 > 0 ORDER BY ALL"
    with_gap = project.sql(estimates)
    assert len(with_gap) == 17

    project.cli("run", inserted)
    assert project.sql(estimates) != with_gap
    # The demo has two more weeks loaded.
    assert project.sql(query) == fetch(demo_folder.published_database, query)


@pytest.mark.slow
@pytest.mark.usefixtures("after_first_day")
def test_a_backfill_skips_resumes_and_sums_up(project):
    project.file(DAYS[2]).unlink()
    project.file(DAYS[3]).write_text("<html>502</html>")
    output = project.error("run", DAYS[0], DAYS[5])
    for line in (
        f"Loaded: 3 ({DAYS[1]}, {DAYS[4]} to {DAYS[5]})",
        f"Loaded already: 1 ({DAYS[0]})",
        f"Not published: 1 ({DAYS[2]})",
        f"Looked in {project.source}.",
        f"Refused: 1 ({DAYS[3]})",
    ):
        assert line in output
    assert fetch(
        project.folder.published_database,
        "SELECT status FROM gold.publications ORDER BY publication_date",
    ) == [("loaded",), ("loaded",), ("missing",), ("refused",), ("loaded",), ("loaded",)]
    status = project.cli("status")
    assert "HTML page" in status
    assert f"{DAYS[2]}: Not published" in status
    assert "warehouse.duckdb" in status

    assert "Not published: 1" in project.cli("run", DAYS[0], DAYS[2])
    assert "has none of these days" in project.error("run", "2023-01-01", "2023-01-02")


@pytest.mark.slow
def test_pruning_keeps_history_sources_and_what_it_cannot_verify(loaded, clean_load):
    sources = files_of(loaded.source)
    # The file claims to be this day's, but one of its values is not what silver holds.
    path = loaded.folder.bronze_file(DAYS[1])
    file = pq.ParquetFile(path)
    table, footer = file.read(), file.metadata.metadata
    ages = table["Altersgruppe"].to_pylist()
    table = table.set_column(1, "Altersgruppe", pa.array(["A80+", *ages[1:]]))
    pq.write_table(table.replace_schema_metadata(footer), path)
    own_source = next(loaded.folder.raw_day(DAYS[2]).glob("*.csv"))
    loaded.cli("run", DAYS[2], "--force", "--source", own_source)

    assert f"The files of {DAYS[1]} were kept" in loaded.error("prune", "--keep", 2)
    days_in = "SELECT DISTINCT publication_date FROM bronze.infections ORDER BY 1"
    assert loaded.sql(days_in) == [(DAYS[1],), (DAYS[4],), (DAYS[5],)]
    raw_days = {path.parent.name for path in loaded.folder.raw.glob("*/*.csv")}
    assert raw_days == {str(DAYS[index]) for index in (1, 2, 4, 5)}
    assert files_of(loaded.source) == sources
    for day in DAYS:
        assert loaded.silver(day) == cleaned(loaded.rows(day))
    assert "Loaded already: 6" in loaded.cli("run", DAYS[0], DAYS[5])
    assert loaded.tables() == clean_load.tables()


@pytest.mark.slow
def test_everything_works_with_every_file_pruned(project, clean_load):
    project.cli("run", DAYS[0], DAYS[5], "--prune-keep", 0)
    assert project.sql("SELECT count(*) FROM bronze.infections") == [(0,)]
    assert project.tables() == clean_load.tables()
    parquet = project.folder.published / "silver" / "infections.parquet"
    assert Counter(project.sql(f"FROM '{parquet}'")) == cleaned(project.rows(DAYS[5]))
