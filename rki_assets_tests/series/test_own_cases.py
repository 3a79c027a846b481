"""A user's own series, from the command line to published/."""

import json
import shutil
from datetime import date, timedelta

import pytest

import rki_assets
from rki_assets_tests.support import SHARED, Project, fetch, needs_shared

pytestmark = pytest.mark.slow
CASES = SHARED / "cases"
DECLARATION = """
from pandera.pandas import DataFrameModel
from rki_assets import series

class File(DataFrameModel):
    site: series.Category
    date: series.Day
    value: series.Count

def to_rows(file):
    if len(file) > {most_rows}:
        open("/no/such/Geheimordner")
    rows = series.keys({ids}, "all", file.date).assign(value=file.value)
    return {{series.Indicator("clinic_rate", "Visits", "per 100,000 a week"): rows}}

CLINIC = series.Series(
    name="clinic", title="Made up", repository="clinic", file="c.csv", model=File, to_rows=to_rows,
    {options}
)
"""
THURSDAYS = [date(2025, 1, 9) + timedelta(weeks=week) for week in range(4)]


class Clinic(Project):
    def __init__(self, root, ids="series.own_region_ids(file.site)", options="", most_rows=999):
        super().__init__(root / "data", root / "versions")
        (self.source / "clinic").mkdir(parents=True)
        (root / "own.py").write_text(
            DECLARATION.format(ids=ids, options=options, most_rows=most_rows)
        )
        self.environment["RKI_OWN_SERIES"] = str(root / "own.py")
        self.environment["RKI_SERIES_SOURCE"] = str(self.source)

    def serve(self, number, sites=("Alpha",), last_line=""):
        sundays = [THURSDAYS[0] + timedelta(7 * week - 4) for week in range(-20, number + 1)]
        lines = [
            f"{site},{day},{50 + 37 * at % 23}" for site in sites for at, day in enumerate(sundays)
        ]
        path = self.source / "clinic" / f"{THURSDAYS[number]}.csv"
        path.write_text("\n".join(["site,date,value", *lines, last_line]))


def files_with(user, text):
    """The published files that hold the text, in plain bytes or in one of the database's tables."""
    files = (path for path in user.folder.published.rglob("*") if path.is_file())
    found = [path.name for path in files if text.encode() in path.read_bytes()]
    database = user.folder.published_database
    for (table,) in fetch(database, "SELECT schema_name || '.' || table_name FROM duckdb_tables()"):
        if fetch(database, f"FROM {table} AS t WHERE contains(t::VARCHAR, '{text}')"):
            found.append(table)
    return found


def loaded_days(user):
    query = "SELECT count(*) FROM gold.series_publications WHERE status = 'loaded'"
    return fetch(user.folder.published_database, query)[0][0]


def test_nothing_of_a_refused_file_or_of_the_declaration_is_published(tmp_path):
    user = Clinic(tmp_path, most_rows=24)
    user.serve(0)
    user.serve(1, last_line="Alpha,2025-01-05,Geheimzelle")
    user.serve(3, sites=("Alpha", "Beta"))
    (user.source / "clinic" / f"{THURSDAYS[2]}.csv").write_text(
        "site,date,value\nGeheimort,2025-01-05,1\nGeheimort,2025-01-05,2\n"
    )
    said = user.error("series")
    assert all(word in said for word in ("Geheimzelle", "geheimort", "Geheimordner"))
    assert "Geheimordner" in user.cli("status")
    assert files_with(user, "eheim") == []
    assert "report.html" in files_with(user, "The file cannot be read.")
    package = json.loads((user.folder.published / "datapackage.json").read_text("utf-8"))
    assert "licenses" not in package and package["citation"] == "Made up, no licence stated."
    assert "robert-koch" not in json.dumps(package).lower()


def test_a_withdrawn_version_and_a_removed_series_leave_no_byte_in_published(tmp_path):
    user = Clinic(tmp_path, options="to_regions=lambda file: series.own_regions(file.site)")
    user.serve(0)
    user.serve(1, last_line="Verirrt,2025-01-12,1")
    user.cli("series")
    assert "series_regions.csv" in files_with(user, "Verirrt")
    user.cli("series", "clinic", "--withdraw")
    assert files_with(user, "erirrt") == []

    del user.environment["RKI_OWN_SERIES"]
    for name in ("rsv", "infections", "../raw"):
        assert "Yours are: clinic" in user.error("series", name, "--remove")
    assert "Its raw files are now in" in user.cli("series", "clinic", "--remove")
    assert files_with(user, "clinic") == ["CHANGELOG.md"] and files_with(user, "Alpha") == []
    assert "Removed: clinic." in (user.folder.published / "CHANGELOG.md").read_text()
    assert len(list(user.folder.kept.glob("clinic/*.gz"))) == 2
    assert "clinic" not in user.cli("status").replace(str(tmp_path), "")

    user.environment["RKI_OWN_SERIES"] = str(tmp_path / "own.py")
    user.cli("series")
    assert loaded_days(user) == 2


def test_another_country_gets_no_german_name_population_or_holiday(tmp_path):
    user = Clinic(tmp_path, ids="file.site", options="country='US'")
    user.serve(0, sites=("00", "06", "48"))
    user.cli("series")
    data = rki_assets.open(user.folder.root)
    assert data.table("gold.season").name.tolist() == ["US", "06", "48"]
    named = data.table("silver.indicators", names=True)
    assert set(named.region_name) == {"00", "06", "48"}
    assert data.versions("clinic_rate", region="48").attrs["holidays"] == "US"
    with pytest.raises(rki_assets.PlainError, match=r"no rows for Hessen\. It has 00, 06, 48"):
        data.indicator("clinic_rate", region="Hessen")
    export = ("export", "respinow", tmp_path / "out.csv", "--indicator", "clinic_rate")
    assert "population of 06" in user.error(*export, "--region", "06")


def case(name, tmp_path, declaration="own.py"):
    folder = shutil.copytree(CASES / name, tmp_path / name, copy_function=shutil.copyfile)
    for path in (folder, *folder.glob("versions/*")):
        path.chmod(0o755)
    user = Project(tmp_path / "data", folder / "versions")
    user.environment["RKI_OWN_SERIES"] = str(folder / declaration)
    user.environment["RKI_SERIES_SOURCE"] = str(user.source)
    return user


@needs_shared
def test_an_edited_column_fails_the_series_and_keeps_its_versions(tmp_path):
    user = case("renamed-column", tmp_path, "ward_before.py")
    user.cli("series")
    shutil.copy(user.source.parent / "2026-12-31.csv", user.source / "ward")
    for edit, column, loaded in [("typo", "n_caess", 5), ("after", "n_cases", 6)]:
        user.environment["RKI_OWN_SERIES"] = str(user.source.parent / f"ward_{edit}.py")
        for _ in range(2):
            said = user.error("series")
            assert "failing" in said and f"lacks the column {column}" in said
        assert loaded_days(user) == loaded


@needs_shared
def test_taken_names_are_refused_and_rkis_data_loads(tmp_path):
    user = case("taken-name", tmp_path)
    said = user.error("series")
    assert "covid_cases belongs to" in said and "rsv_cases belongs to" in said
    user.cli("run", "2020-09-17", "--source", SHARED / "publications")
    query = "SELECT DISTINCT series FROM gold.indicators"
    assert fetch(user.folder.published_database, query) == [("covid",)]


@needs_shared
def test_the_small_cases_side_by_side(tmp_path):
    names = [
        "withdrawn-regions",
        "cell-leak",
        "csv-formula",
        "merged-regions",
        "mixed-encoding",
        "foreign-ids",
        "late-weeks-withdraw-first-version",
        "age-total-refused",
        "x-for-missing",
    ]
    user = Project(tmp_path / "data", tmp_path)
    for name in names:
        (versions,) = (CASES / name / "versions").iterdir()
        (tmp_path / versions.name).symlink_to(versions)
    user.environment["RKI_OWN_SERIES"] = ":".join(str(CASES / name / "own.py") for name in names)
    assert "48 is no German state" in user.error("series", "--source", tmp_path)
    user.cli("series", "wd", "--withdraw")
    database = user.folder.published_database
    loaded = """SELECT series, count(*) FILTER (status = 'loaded')
        FROM gold.series_publications GROUP BY 1"""
    assert dict(fetch(database, loaded)) == {
        **{"wd": 2, "cell": 1, "texts": 1, "slugs": 1, "mixed": 1, "us": 0},
        **{"late": 3, "ages": 1, "marks": 1},
    }
    regions = "SELECT series, list(name ORDER BY name) FROM gold.series_regions GROUP BY 1"
    named = dict(fetch(database, regions))
    assert (named["slugs"], named["mixed"]) == (
        ["Hof", "Київ 1", "Львів 1"],
        ["Düren", "Köln Nord"],
    )
    first = "SELECT population, state_id FROM gold.series_regions WHERE series = 'wd' ORDER BY name"
    assert fetch(database, first)[0] == (100_000, "09")
    assert files_with(user, "confidential") == files_with(user, "tray entry") == []
    assert files_with(user, "stray_entry") == []
    refused = "FROM gold.series_publications WHERE series = 'cell' AND status = 'refused'"
    parts = {json.dumps([{"kind": "UNREADABLE", "figures": {}}])}
    assert {row[-1] for row in fetch(database, refused)} == parts
    assert "confidential" in str(user.sql("SELECT reason_parts FROM meta.private_reasons"))
    assert ",'=1+1," in (user.folder.published / "gold" / "series_regions.csv").read_text("utf-8")
