import json
from collections import Counter
from unittest.mock import patch

import duckdb
import frictionless
import pyarrow.parquet as pq
import pytest

from rki_assets.infections.gold.incidence import DAILY
from rki_assets.publishing import files
from rki_assets.series.silver.shared_tables import VALUES
from rki_assets.storage import swap
from rki_assets.storage.derived import Update
from rki_assets_tests import made_up
from rki_assets_tests.series.versions import DAYS as THURSDAYS
from rki_assets_tests.series.versions import Store, notified
from rki_assets_tests.support import DAYS, cleaned, fetch, files_of, read_rows, tables_of, total


def version(folder):
    return json.loads((folder / "datapackage.json").read_text())["version"]


@pytest.mark.slow
def test_the_package_is_valid_and_a_changed_file_is_noticed(loaded):
    descriptor = loaded.folder.published / "datapackage.json"
    report = frictionless.validate(str(descriptor))
    assert report.valid, report.flatten(["type", "note"])
    assert len(report.tasks) == len(files_of(loaded.folder.published)) - 1
    with (loaded.folder.published / "gold" / "regions.csv").open("a") as file:
        file.write("99,state,Atlantis,99,,\n")
    assert not frictionless.validate(str(descriptor)).valid

    loaded.cli("run")
    assert frictionless.validate(str(descriptor)).valid


@pytest.mark.slow
def test_a_new_week_copies_the_files_of_the_case_tables_unless_they_were_edited(loaded, tmp_path):
    published, store = loaded.folder.published, Store(tmp_path / "series", simulated=True)
    before, edited = files_of(published), published / "gold" / "regions.csv"
    edited.write_text(edited.read_text().replace("Bayern", "Baiern"))
    store.serve("rsv", THURSDAYS[0], notified(0))
    with (
        patch.object(files, "write_table", wraps=files.write_table) as write,
        patch.object(files, "silver_from_bronze", side_effect=AssertionError),
    ):
        loaded.cli("series", "--source", store.source)
    written = {call.args[1].name for call in write.call_args_list}
    assert "gold.regions" in written and "gold.incidence" not in written
    for name in ("gold/regions.csv", "gold/incidence.parquet", "silver/infections.parquet"):
        assert files_of(published)[name] == before[name]
    for path in published.glob("gold/*.parquet"):
        sides = f"FROM '{path}'", f"FROM gold.{path.stem}"
        assert Counter(loaded.sql(sides[0])) == Counter(loaded.sql(sides[1])), path.name
    assert tables_of(loaded.folder.published_database) == loaded.tables()

    # The database before cannot be patched, so the unchanged tables must be written too.
    loaded.folder.published_database.write_text("damaged")
    store.serve("rsv", THURSDAYS[1], notified(1))
    loaded.cli("series", "--source", store.source)
    assert tables_of(loaded.folder.published_database) == loaded.tables()


def test_the_files_hold_the_tables(clean_load):
    published = clean_load.folder.published
    assert tables_of(clean_load.folder.published_database) == clean_load.tables()
    silver = clean_load.sql(f"FROM '{published}/silver/infections.parquet'")
    assert Counter(silver) == cleaned(clean_load.rows(DAYS[5]))
    assert clean_load.sql(f"FROM '{published}/gold/incidence.parquet'") == clean_load.sql(
        "FROM gold.incidence ORDER BY region_id, age_group, reporting_date"
    )
    assert read_rows(published / "gold" / "regions.csv")[2]["region_id"] == "01001"


def test_each_data_file_of_a_simulated_folder_says_so(clean_load):
    published = clean_load.folder.published
    delimited, parquet = list(published.rglob("*.csv")), list(published.rglob("*.parquet"))
    assert len(parquet) > 10 and len(delimited) > 10
    for path in delimited:
        assert path.read_text().partition("\n")[0].split(",").count("simulated") == 1
        assert {row["simulated"] for row in read_rows(path)} <= {"true"}, path
    for path in parquet:
        assert b"SIMULATED" in pq.read_metadata(path).metadata[b"simulated"], path
    assert fetch(clean_load.folder.published_database, "SHOW TABLES") == [("SIMULATED_DATA",)]


def test_a_csv_file_guards_formulas_and_not_numbers_and_real_data_has_no_label(tmp_path):
    db = made_up.empty_warehouse()
    made_up.store(db, "excess", made_up.weekly(1, level=-5, shares=[1], region_id="=1+1"))
    files.write_table(db, VALUES, tmp_path, simulated=False)
    rows = read_rows(tmp_path / "silver" / "indicators.csv")
    assert {(row["region_id"], row["value"]) for row in rows} == {("'=1+1", "-5.0")}
    assert "simulated" not in rows[0]
    saved = pq.ParquetFile(tmp_path / "silver" / "indicators.parquet")
    assert set(saved.read()["region_id"].to_pylist()) == {"=1+1"}
    assert b"simulated" not in (saved.metadata.metadata or {})


@pytest.mark.parametrize("can_exchange", [True, False], ids=["exchange", "renames"])
@pytest.mark.slow
@pytest.mark.usefixtures("after_first_day")
def test_only_changed_rows_make_a_version(project, monkeypatch, can_exchange):
    if not can_exchange:
        monkeypatch.setattr(swap, "_exchange", lambda *_: False)
    folder = project.folder
    first = files_of(folder.published)
    project.cli("run", DAYS[1])
    assert files_of(folder.previously_published) == first

    project.publish(DAYS[1], project.rows(DAYS[1])[::-1])
    project.cli("run", DAYS[1], "--force")
    assert (version(folder.published), version(folder.previously_published)) == ("2.0.0", "1.0.0")
    log = (folder.published / "CHANGELOG.md").read_text()
    before, after = (cleaned(project.rows(day)) for day in DAYS[:2])
    new_cases = total(project.rows(DAYS[1])) - total(project.rows(DAYS[0]))
    line = next(line for line in log.splitlines() if line.startswith(f"| {DAYS[1]}"))
    assert [int(cell.replace(",", "")) for cell in line.split("|")[2:5]] == [
        (after - before).total(),
        (before - after).total(),
        new_cases,
    ]
    assert log.count("## Version") == 2


@pytest.mark.slow
@pytest.mark.usefixtures("after_first_day")
def test_a_table_that_fails_its_audit_is_not_written_and_nothing_is_published(project, monkeypatch):
    published, incidence = files_of(project.folder.published), project.tables()["gold.incidence"]
    with monkeypatch.context() as patch:
        patch.setitem(vars(DAILY), "compute", lambda *_: Update([]))
        assert "Nothing was written" in project.error("run", DAYS[1])
    assert project.tables()["gold.incidence"] == incidence
    code, output = project.materialize(None, "published/folder")
    assert code != 0
    assert "Stale: gold.incidence" in output
    assert files_of(project.folder.published) == published

    project.cli("run", DAYS[1])
    assert version(project.folder.published) == "2.0.0"


@pytest.mark.slow
def test_a_users_files_stay_and_their_tables_and_paths_stay_out(loaded):
    folder, secret = loaded.folder, "a patient's name"
    mine = {"index.html": "mine", "gold/notes.txt": "mine too", ".git/HEAD": "ref"}
    for name, text in mine.items():
        (folder.published / name).parent.mkdir(exist_ok=True)
        (folder.published / name).write_text(text)
    with duckdb.connect(str(folder.warehouse)) as db:
        for table in ("gold.mine", "dropped"):
            db.execute(f"CREATE TABLE {table} AS SELECT ? AS name", [secret])
        db.execute("CHECKPOINT; DROP TABLE dropped")
    assert "no-such" in loaded.error("run", "2020-05-20", "--source", folder.root / "no-such")
    for gender in ("M", "W"):
        loaded.publish(DAYS[5], [row | {"Geschlecht": gender} for row in loaded.rows(DAYS[5])])
        loaded.cli("run", DAYS[5], "--force")
        if gender == "M":
            (folder.previously_published / "misplaced.txt").write_text("mine")

    assert {name: (folder.published / name).read_text() for name in mine} == mine
    assert [path.name for path in folder.kept.iterdir()] == ["misplaced.txt"]
    assert loaded.sql("FROM gold.mine") == [(secret,)]
    assert "gold.mine" not in tables_of(folder.published_database)
    assert "could not be reached" in (folder.published / "gold" / "publications.csv").read_text()
    assert "no-such" in loaded.cli("status")
    for name in files_of(folder.published):
        content = (folder.published / name).read_bytes()
        for private in (secret, "no-such", str(folder.root.parent.parent)):
            assert private.encode() not in content, (name, private)
