"""A user's assets on ours."""

import os
import re
import signal
import subprocess
from collections import Counter

import dagster as dg
import pandas as pd
import pytest

import rki_assets
from rki_assets.building import PUBLISH, publication_days
from rki_assets.checks import failure_message
from rki_assets.recipes.definitions import SAMPLES
from rki_assets.recipes.sales import run_sales
from rki_assets.runs.execution import with_settings
from rki_assets.settings import Settings
from rki_assets_tests.end_to_end.servers import (
    REPOSITORY,
    Dagster,
    free_port,
    like_the_checkout,
    running,
    wait_for,
)
from rki_assets_tests.support import BIN, DAYS, ROOT, Project, read_rows, total

SILVER = dg.AssetIn(["silver", "infections"])
BY_DAY = {"partitions_def": publication_days, "metadata": {"partition_expr": "publication_date"}}


def materialize(project, asset, *days, ours=()):
    settings = Settings(project.folder.root, str(project.source))
    job = dg.define_asset_job("own", dg.AssetSelection.assets(asset, *ours))
    defs = dg.Definitions.merge(with_settings(settings), dg.Definitions([asset], jobs=[job]))
    ends = zip(("start", "end"), days, strict=True) if days[1:] else ()
    return defs.resolve_job_def("own").execute_in_process(
        partition_key=str(days[0]) if len(days) == 1 else None,
        tags={f"dagster/asset_partition_range_{end}": str(day) for end, day in ends},
        raise_on_error=False,
    )


def returning(frame, **arguments):
    return dg.asset(lambda: frame, name="notes", key_prefix="mine", **arguments)


def test_a_plain_frame_replaces_its_table_and_comes_back(project):
    assert materialize(project, returning(pd.DataFrame({"n": [1, 2]}))).success
    frame = pd.DataFrame({"n": [0.5], "text": ["Köln"]})
    assert materialize(project, returning(frame)).success
    assert project.sql("FROM mine.notes") == [(0.5, "Köln")]

    @dg.asset
    def copy(notes: pd.DataFrame) -> pd.DataFrame:
        pd.testing.assert_frame_equal(notes, frame)
        return notes

    resources = with_settings(Settings(project.folder.root, str(project.source))).resources
    assert dg.materialize([returning(frame), copy], resources=resources).success
    assert project.sql("FROM public.copy") == [(0.5, "Köln")]


def test_a_partition_is_replaced_by_name_and_whole_or_not_at_all(project):
    def write(day, **columns):
        frame = pd.DataFrame(columns | {"publication_date": [day]})
        return materialize(project, returning(frame, **BY_DAY), day).success

    assert write(DAYS[0], a=[1], b=[2]) and write(DAYS[1], a=[3], b=[4])
    assert write(DAYS[1], b=[6], a=[5])
    assert not write(DAYS[0], a=["no number"], b=[0])
    assert not write(DAYS[0], a=[0], c=[0])
    assert project.sql("FROM mine.notes ORDER BY a") == [(1, 2, DAYS[0]), (5, 6, DAYS[1])]


def test_an_asset_on_silver_gets_the_rows_of_its_days(project):
    def cases(rows: pd.DataFrame) -> pd.DataFrame:
        standing = rows[rows.new_case >= 0]
        return standing.groupby("publication_date", as_index=False).number_of_cases.sum()

    def stored():
        return dict(project.sql("FROM public.cases"))

    expected = {day: total(project.rows(day)) for day in (DAYS[0], DAYS[2])}
    project.file(DAYS[1]).unlink()
    by_day = dg.asset(
        cases, ins={"rows": SILVER}, backfill_policy=dg.BackfillPolicy.single_run(), **BY_DAY
    )
    layers = [[layer, "infections"] for layer in ("raw", "bronze", "silver")]
    for day in expected:
        assert materialize(project, by_day, day, ours=layers).success
    assert stored() == expected
    project.change("DELETE FROM public.cases")
    assert materialize(project, by_day, DAYS[0], DAYS[2]).success
    assert stored() == expected
    for day in DAYS[:2]:
        assert materialize(project, by_day, day).success
        assert stored() == expected
    assert materialize(project, dg.asset(cases, ins={"rows": SILVER})).success
    assert stored() == {DAYS[2]: expected[DAYS[2]]}


def test_an_asset_cannot_take_the_name_of_one_of_our_tables(loaded):
    asset = dg.asset(lambda: pd.DataFrame({"n": [1]}), key=["meta", "loads"])
    before = loaded.tables()
    assert "is one of our tables" in failure_message(materialize(loaded, asset))
    assert loaded.tables() == before


SALES_ASSET = """
import dagster as dg
import pandas as pd


@dg.asset(ins={"sales": dg.AssetIn(["sales", "daily_sales"])})
def revenue(sales: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({"transactions": [sales.transactions.sum()]})
"""


@pytest.mark.slow
def test_an_asset_on_a_recipes_table(project, tmp_path):
    (tmp_path / "mine.py").write_text(SALES_ASSET)
    project.environment["RKI_DEFINITIONS"] = str(tmp_path / "mine.py")

    def launch(selection):
        command = ["asset", "materialize", "-m", "rki_assets.served", "--select", selection]
        return project.start("dagster", *command).communicate()[0]

    output = launch("revenue")
    assert "sales/daily_sales has no table yet. Materialize it first." in output
    assert "CatalogException" not in output
    assert "RUN_SUCCESS" in launch("group:sales or key:revenue")
    sold = run_sales(SAMPLES / "sales.csv").daily_sales.transactions.sum()
    assert project.sql("FROM public.revenue") == [(sold,)]


@pytest.mark.slow
def test_a_table_is_public_only_while_its_asset_asks(loaded, tmp_path):
    frame, published = pd.DataFrame({"note": ["=1+1 confidential"]}), loaded.folder.published

    def publish(**metadata):
        assert materialize(loaded, returning(frame, metadata=metadata)).success
        loaded.cli("run", DAYS[-1])
        files = (path for path in published.rglob("*") if path.is_file())
        return {path.name for path in files if b"confidential" in path.read_bytes()}

    assert publish() == set()
    assert publish(**{PUBLISH: True}) >= {"notes.csv", "rki.duckdb"}
    pd.testing.assert_frame_equal(pd.read_parquet(published / "mine" / "notes.parquet"), frame)
    assert not read_rows(published / "mine" / "notes.csv")[0]["note"].startswith("=")
    assert list(rki_assets.open(loaded.folder.root).table("mine.notes").note) == list(frame.note)
    assert publish() == set()
    assert "There is no table" in loaded.error("export", "mine.notes", tmp_path / "notes.csv")


@pytest.mark.slow
def test_the_docs_page_from_outside_the_checkout(tmp_path):
    page = (ROOT / "docs" / "own-series.md").read_text("utf-8").partition("## Assets of your")[2]
    (tmp_path / "my_assets.py").write_text(re.search(r"```python\n(.*?)```", page, re.S)[1])
    project = Project(tmp_path / "data", tmp_path / "simulated")
    done = subprocess.run(
        ["sh", "-ec", re.search(r"```sh\n(.*?)```", page, re.S)[1]],
        cwd=tmp_path,
        env=os.environ | project.environment | {"PATH": f"{BIN}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert {row["region_id"] for row in read_rows(tmp_path / "bavaria.csv")} == {"09"}
    by_age = Counter()
    for row in project.rows(DAYS[0]):
        by_age[DAYS[0], row["Altersgruppe"].replace("unbekannt", "unknown")] += total([row])
    stored = project.sql("FROM mine.cases_by_age")
    assert {(day, age): cases for day, age, cases in stored} == by_age
    assert [path.stem for path in project.folder.published.glob("mine/*.csv")] == ["bavaria"]

    # What `ui --definitions` serves, here by the name of the module.
    project.environment["RKI_DEFINITIONS"] = "my_assets"
    listing = project.start("dagster", "asset", "list", "-m", "rki_assets.served", cwd=tmp_path)
    assert set(listing.communicate()[0].split()) >= {"mine/bavaria", "published/folder"}


@pytest.mark.slow
def test_dg_launch(project, tmp_path):
    checkout = like_the_checkout(tmp_path / "checkout")
    launch = project.start("dg", "launch", "--job", "daily", "--partition", DAYS[0], cwd=checkout)
    output = launch.communicate()[0]
    assert launch.returncode == 0, output
    published = rki_assets.open(project.folder.root).table("gold.publications")
    assert list(published.cases_total) == [total(project.rows(DAYS[0]))]


@pytest.mark.slow
@pytest.mark.parametrize("program", ["dg", "dagster"])
def test_dev_serves_the_checkout(project, tmp_path, program):
    port, environment = free_port(), project.environment | {"DAGSTER_HOME": str(tmp_path)}
    command, checkout = [BIN / program, "dev", "--port", port], like_the_checkout(tmp_path / "c")
    with running(command, tmp_path / "log", environment, signal.SIGKILL, checkout) as process:
        dagster = Dagster(port, process)
        wait_for(dagster.is_up)
        jobs = dagster.ask(
            """query($where: RepositorySelector!) {repositoryOrError(repositorySelector: $where) {
                ... on Repository {jobs {name}}}}""",
            where=REPOSITORY,
        )["jobs"]
    assert {job["name"] for job in jobs} >= {"daily", "load_series", "sales_recipe"}
