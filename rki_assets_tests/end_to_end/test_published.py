import json
from collections import Counter

import frictionless
import pytest

from rki_assets.infections import aggregates
from rki_assets.storage import swap
from rki_assets_tests.support import DAYS, cleaned, files_of, read_rows, tables_of, total


def version(folder):
    return json.loads((folder / "datapackage.json").read_text())["version"]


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


def test_the_files_hold_the_tables(clean_load):
    published = clean_load.folder.published
    assert tables_of(clean_load.folder.published_database) == clean_load.tables()
    silver = clean_load.sql(f"FROM '{published}/silver/infections.parquet'")
    assert Counter(silver) == cleaned(clean_load.rows(DAYS[5]))
    assert clean_load.sql(f"FROM '{published}/gold/incidence.parquet'") == clean_load.sql(
        "FROM gold.incidence ORDER BY region_id, age_group, reporting_date"
    )
    assert read_rows(published / "gold" / "regions.csv")[2]["region_id"] == "01001"


@pytest.mark.parametrize("can_exchange", [True, False], ids=["exchange", "renames"])
def test_only_changed_rows_make_a_version(project, monkeypatch, can_exchange):
    if not can_exchange:
        monkeypatch.setattr(swap, "_exchange", lambda *_: False)
    folder = project.folder
    project.cli("run", DAYS[0])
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


def test_a_table_that_fails_its_audit_is_not_written_and_nothing_is_published(project, monkeypatch):
    project.cli("run", DAYS[0])
    published, incidence = files_of(project.folder.published), project.tables()["gold.incidence"]
    as_of = aggregates.as_of

    def losing_rows(db, table, day):
        return as_of(db, table, day)[2000:] if table == "gold.incidence" else as_of(db, table, day)

    with monkeypatch.context() as patch:
        patch.setattr(aggregates, "as_of", losing_rows)
        assert "Nothing was written" in project.error("run", DAYS[1])
    assert project.tables()["gold.incidence"] == incidence
    code, output = project.materialize(None, "published/folder")
    assert code != 0
    assert "gold.incidence, gold.reproduction lag behind" in output
    assert files_of(project.folder.published) == published

    project.cli("run", DAYS[1])
    assert version(project.folder.published) == "2.0.0"
