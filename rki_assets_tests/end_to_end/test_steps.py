"""What a step reads, writes and shows when it is launched alone, again, or with run config."""

import re
import shutil
import sys
from pathlib import Path

import dagster as dg
import pytest

from rki_assets import checks, definitions
from rki_assets.infections import gold
from rki_assets.series import gold as series_gold
from rki_assets.series.silver import merging
from rki_assets.warehouse import freshness
from rki_assets_tests.series.versions import DAYS as THURSDAYS
from rki_assets_tests.series.versions import Store, notified
from rki_assets_tests.support import DAYS, Project, fetch, files_of
from rki_assets_tests.wards import Wards

pytestmark = pytest.mark.slow
LAYERS = ("raw", "bronze", "silver")
GRAPH = definitions.defs.resolve_asset_graph()


class Rsv(Project):
    def __init__(self, root):
        self.store = Store(root, simulated=True)
        super().__init__(self.store.folder.root, root / "no case files")
        self.environment["RKI_SERIES_SOURCE"] = str(self.store.source)

    def serve(self, number, content=None):
        return self.store.serve("rsv", THURSDAYS[number], content or notified(number))

    def run(self, layers=LAYERS, **config):
        ops = {"series__rsv": {"config": config}}
        keys = [f"{layer}/rsv" for layer in layers]
        return self.execute("load_series", assets=keys, run_config={"ops": ops})

    def versions(self):
        query = "SELECT publication_date FROM gold.series_publications WHERE status = 'loaded'"
        return sorted(THURSDAYS.index(day) for (day,) in self.sql(query))


@pytest.fixture
def rsv(tmp_path):
    """With two good versions."""
    project = Rsv(tmp_path)
    for number in (0, 1):
        project.serve(number)
    assert project.run().success
    return project


def written(result):
    return {one.asset_key.to_user_string() for one in result.get_asset_materialization_events()}


def red(result):
    found = result.get_asset_check_evaluations()
    return {one.asset_check_key.to_user_string() for one in found if not one.passed}


def kept_files(project):
    return [files_of(project.folder.root / layer) for layer in LAYERS[:2]]


def load_series():
    return definitions.defs.resolve_job_def("load_series")


def load_day():
    return definitions.defs.resolve_job_def("load_day")


@pytest.fixture
def launch(monkeypatch):
    """Launches a job as Dagster does, or re-executes a run of it."""
    with dg.instance_for_test() as instance:

        def run(project, job, again=None, from_failure=False, **options):
            for name, value in project.environment.items():
                monkeypatch.setenv(name, value)
            if again:
                options["reexecution_options"] = (
                    dg.ReexecutionOptions.from_failure(again.run_id, instance)
                    if from_failure
                    else dg.ReexecutionOptions(again.run_id)
                )
            return dg.execute_job(dg.reconstructable(job), instance, **options)

        yield run


@pytest.mark.parametrize("job", [load_series, load_day])
def test_only_a_re_execution_with_raw_fetches_again(job, project, tmp_path, launch):
    if job is load_series:
        project, options = Rsv(tmp_path / "rsv"), {}
        file = project.serve(0)
    else:
        file, options = project.file(DAYS[0]), {"tags": {"dagster/partition": str(DAYS[0])}}
    whole = file.read_bytes()
    file.write_text("<html>")
    failed = launch(project, job, **options)
    before = kept_files(project)
    file.write_bytes(whole)
    assert not launch(project, job, failed, from_failure=True, **options).success
    assert kept_files(project) == before
    again = launch(project, job, failed, **options)
    assert (again.success, len(written(again)), red(again)) == (True, 3, set())


def test_silver_notes_a_failed_audit_outside_raw(rsv, monkeypatch):
    rsv.serve(2)
    rsv.run(LAYERS[:2])
    before = kept_files(rsv)
    with monkeypatch.context() as patch:
        patch.setattr(merging, "problems", lambda *_: ["A planted bug."])
        assert not rsv.run(["silver"]).success
    assert kept_files(rsv) == before
    assert "A planted bug." in rsv.attempt("status").output
    assert rsv.run(["silver"]).success
    assert "A planted bug." not in rsv.attempt("status").output


def test_withdrawing_means_the_refused_version_and_not_the_good_one_before(rsv):
    rsv.serve(2, notified(2, weeks=5))
    assert not rsv.run().success
    for _ in range(2):
        assert rsv.run(withdraw=True).success
        assert rsv.versions() == [0, 1]
    assert rsv.run().success


def test_withdrawing_spares_the_good_file_behind_a_refused_replacement(rsv):
    rsv.serve(1, "<html>")
    rsv.run()
    assert "name the day" in checks.failure_message(rsv.run(withdraw=True))
    assert rsv.versions() == [0, 1]
    assert rsv.run(withdraw=True, days=[str(THURSDAYS[1])]).success
    assert rsv.versions() == [0]


@pytest.mark.parametrize(("fetched", "left"), [(False, [0]), (True, [0, 2])])
def test_withdrawing_never_means_a_version_that_is_new_in_its_run(rsv, fetched, left):
    rsv.serve(2)
    if fetched:
        rsv.run(["raw"])
    assert rsv.run(withdraw=True).success
    assert rsv.versions() == left


def test_a_re_executed_withdrawal_takes_no_later_version_out(rsv, launch):
    config = {"ops": {"series__rsv": {"config": {"withdraw": True}}}}
    first = launch(rsv, load_series, run_config=config)
    rsv.serve(2)
    rsv.run()
    assert not launch(rsv, load_series, first, run_config=config).success
    assert rsv.versions() == [0, 2]


@pytest.mark.parametrize(
    ("number", "content"), [(2, "<html>"), (2, notified(2, weeks=5)), (1, "<html>")]
)
def test_a_bad_file_that_has_left_the_source_fails_no_later_run(rsv, number, content):
    bad = rsv.serve(number, content)
    assert not rsv.run().success
    bad.unlink()
    result = rsv.run()
    assert (result.success, red(result), len(written(result))) == (True, set(), 3)
    assert rsv.versions() == [0, 1]
    assert "failing" not in rsv.cli("status")


def test_an_overtaken_refusal_warns_once_and_not_at_a_first_load(rsv, tmp_path):
    for project in (rsv, first := Rsv(tmp_path / "first")):
        project.serve(2, "<html>")
        project.serve(3)
    assert red(rsv.run()) == {"bronze/rsv:matches_schema", "silver/rsv:is_plausible"}
    for result in (rsv.run(), first.run()):
        assert red(result) == set()
        said = [found.description for found in result.get_asset_check_evaluations()]
        assert sum(str(THURSDAYS[2]) in text for text in said) == 2


def test_a_series_without_data_is_never_materialized(project):
    result = project.execute("load_series")
    assert (result.success, written(result), red(result)) == (True, set(), set())
    for key in ("bronze/rsv", "silver/rsv"):
        alone = project.execute("load_series", assets=[key])
        assert "has no version yet" in checks.failure_message(alone)
        assert written(alone) == set()


def test_bronze_follows_when_raw_was_deleted(rsv):
    shutil.rmtree(rsv.folder.root / "raw")
    assert rsv.run(LAYERS[1:]).success
    assert rsv.versions() == [0, 1]


def test_a_series_whose_versions_are_all_withdrawn_is_not_current(rsv):
    result = rsv.run(withdraw=True, days=list(map(str, THURSDAYS[:2])))
    assert red(result) == {"silver/rsv:is_current"}


def test_silver_refuses_bronze_that_another_declaration_has_parsed(tmp_path):
    wards = Wards(tmp_path, "").serve(10)
    keys = [f"{layer}/wards" for layer in LAYERS]
    assert wards.execute("load_series", assets=keys).success
    manifest = wards.folder.root / "bronze" / "wards" / "manifest.json"
    manifest.write_text(re.sub(r'(code_version":")', r"\1old", manifest.read_text()))
    assert "other code" in checks.failure_message(wards.execute("load_series", assets=keys[2:]))
    assert wards.execute("load_series", assets=keys[1:]).success


def test_forecasts_alone_do_not_build_on_stale_nowcasts(rsv):
    rsv.cli("series")
    rsv.serve(2)
    (silver,) = rsv.run().asset_materializations_for_node("silver__rsv")
    assert fetch(rsv.folder.published_database, silver.metadata["Query"].value)
    before = rsv.tables()
    alone = rsv.execute("refresh", assets=["gold/indicator_forecasts"])
    assert "gold.indicator_nowcasts" in checks.failure_message(alone)
    assert rsv.tables() == before
    names = ["missing_reports", "indicator_nowcasts", "indicator_forecasts"]
    assert rsv.execute("refresh", assets=[f"gold/{name}" for name in names]).success


def test_nothing_downstream_of_a_stale_table_is_built(loaded):
    """All but a few assets come after gold.revisions, the series' by way of silver.covid."""
    loaded.change(f"DELETE FROM gold.revisions WHERE publication_date = '{DAYS[0]}'")
    before = loaded.tables()
    stale = dg.AssetSelection.assets(["gold", "revisions"])
    downstream = (stale.downstream() - stale).resolve(GRAPH)
    assert len(downstream) > 25
    for key in map(dg.AssetKey.to_user_string, downstream):
        assert "gold.revisions" in checks.failure_message(loaded.execute("refresh", assets=[key]))
    assert loaded.tables() == before


@pytest.mark.parametrize(
    "derived", [*gold.DERIVED, *series_gold.DERIVED], ids=lambda d: d.table.name
)
def test_a_table_declares_every_derived_table_that_its_sql_reads(derived):
    module = derived.table.model.__module__
    text = Path(sys.modules[module].__file__).read_text("utf-8")
    named = set(re.findall(r"(?:FROM|JOIN) (gold\.\w+?)(?:_as_of)?\b", text))
    others = {
        one.table.name
        for one in (*gold.DERIVED, *series_gold.DERIVED)
        if one.inputs and one.table.model.__module__ != module
    }
    assert named & others <= set(freshness.with_inputs([derived.table.name]))
