"""Which files make a table stale when they change."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import grimp
import pytest

import rki_assets
from rki_assets.infections import gold
from rki_assets.series import gold as series_gold
from rki_assets.storage.code import files_of
from rki_assets.warehouse import catalog

PACKAGE = Path(rki_assets.__file__).parent
DERIVED = [*gold.DERIVED, *series_gold.DERIVED]


def module_of(file):
    parts = file.relative_to(PACKAGE.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


def test_every_import_that_the_import_linter_finds_is_followed():
    graph = grimp.build_graph("rki_assets", cache_dir=None)
    for module in graph.modules:
        found = {module_of(file) for file in files_of(module) if file.suffix == ".py"}
        assert found == {module, *graph.find_upstream_modules(module)}, module


def test_a_table_depends_on_the_code_of_every_table_that_its_sql_names():
    for derived in DERIVED:
        files = files_of(*derived.modules)
        text = Path(sys.modules[derived.table.model.__module__].__file__).read_text("utf-8")
        named = set(re.findall(r"(?:FROM|JOIN) ((?:gold|silver)\.\w+?)(?:_as_of)?\b", text))
        needed = {table.model.__module__ for table in catalog.TABLES if table.name in named}
        assert needed <= set(map(module_of, files)), derived.table.name


def test_the_reports_scripts_and_translations_count_as_code():
    wanted = {PACKAGE / "report/static/lib/map.js", PACKAGE / "report/locales/reasons/de.po"}
    assert wanted <= set(files_of("rki_assets.publishing.build"))


@pytest.mark.slow
def test_an_edit_changes_the_versions_that_rest_on_it_and_no_others(tmp_path):
    copy = shutil.copytree(PACKAGE, tmp_path / "rki_assets")
    script = """
from rki_assets.infections.gold import weekly
from rki_assets.series.gold import signals
from rki_assets.series.rki import RKI_SERIES
for one in (RKI_SERIES[0], signals.SIGNALS, weekly.WEEKLY):
    print(one.code_version)"""

    def after_editing(name):
        with (copy / name).open("a") as file:
            file.write("\n")
        run = [sys.executable, "-c", script]
        return subprocess.check_output(run, cwd=tmp_path, text=True).split()

    first, second, third = map(
        after_editing, ["cli/main.py", "reasons.py", "reference/regions.csv"]
    )
    assert [one != other for one, other in zip(first, second, strict=True)][:2] == [True, True]
    assert all(one != other for one, other in zip(second, third, strict=True))
    assert after_editing("report/page.py") == third
