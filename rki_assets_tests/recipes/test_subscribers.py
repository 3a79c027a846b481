import re
import shutil
import sqlite3
from contextlib import closing
from datetime import date

import dagster as dg
import pandas as pd
import pytest

from rki_assets.errors import PlainError
from rki_assets.recipes.definitions import SAMPLES
from rki_assets.recipes.parts.folder import RecipeFolder
from rki_assets.recipes.parts.nested import fields_of
from rki_assets.recipes.parts.watching import input_sensor
from rki_assets.recipes.subscribers import claims, run_subscribers

STUDENTS = "cademycode_students"


def student(uuid, dob="'2000-01-01'", contact="NULL", hours="'4'"):
    values = f"{uuid}, 'N', {dob}, 'F', {contact}, '1', '4', '1', {hours}"
    return f"INSERT INTO {STUDENTS} VALUES ({values})"


@pytest.fixture
def source(tmp_path):
    return shutil.copyfile(SAMPLES / "subscribers.db", tmp_path / "in #1?.db")


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("subscribers")
    return run_subscribers(SAMPLES / "subscribers.db", folder), folder


@pytest.fixture
def promoted(first, out):
    """An output folder at version 1."""
    return shutil.copytree(first[1], out)


@pytest.fixture
def final(first):
    return first[0].final_output.set_index("uuid")


def changelog(folder, label):
    return re.findall(rf"^{label}: (\d+)", (folder / "changelog.txt").read_text(), re.MULTILINE)


def test_text_becomes_numbers_and_dates(first, final, sql):
    assert final.dob["1"] == date(1990, 4, 23)
    query = "SELECT uuid, dob, job_id, time_spent_hrs FROM final_output"
    assert sql(first[1] / "prod/clean_cademycode.db", query)[1] == (2, "1985-11-02", 0, 10.25)


def test_exact_duplicates_go(first, final):
    assert list(final.index) == ["1", "2", "3", "4"]
    assert first[0].rejected[["source", "line", "reason"]].to_numpy().tolist() == [
        [STUDENTS, 5, "exact duplicate"],
        ["cademycode_student_jobs", 4, "exact duplicate"],
    ]


def test_apostrophes_survive_and_bad_json_is_counted(first, final):
    contacts = final[["mailing_address", "email"]]
    assert list(contacts.loc["2"]) == ["2 King's Way, Testville", "o'sample@example.com"]
    assert contacts.loc["4"].isna().all()
    assert changelog(first[1], "Bad contact JSON") == ["1"]


def test_the_median_fills_gaps_and_is_marked(final):
    assert list(final.num_course_taken) == [2, 4, 4, 9]
    assert list(final.num_course_taken_imputed) == [False, False, True, False]
    assert list(final.time_spent_hrs) == [1.5, 10.25, 4, 4]
    assert list(final.time_spent_hrs_imputed) == [False, False, False, True]


def test_a_missing_career_path_is_unknown(final):
    columns = ["current_career_path_id", "career_path_name", "hours_to_complete"]
    assert list(final.loc["4", columns]) == [0, "Unknown", 0]


def test_a_missing_job_is_not_job_zero(final):
    assert list(final.job_category) == ["gardener", "other", "Unknown", "pilot"]
    assert final.avg_salary["2"] == 41000
    assert final.loc["3", ["job_id", "avg_salary"]].isna().all()


def test_odd_rows(source, sql):
    sql(
        source,
        student(5, dob="'someday'"),
        student(6, hours="'-1'"),
        student("NULL"),
        student(7, contact="'[1]'", hours="'nan'"),
        student(8, contact="""'{"email": 5}'"""),
        student("'x09'", contact="'{''email'': ''x@example.com''}'"),
        "INSERT INTO cademycode_courses VALUES (0, 'real path', 7)",
    )
    result = run_subscribers(source)
    final = result.final_output.set_index("uuid")
    assert list(result.rejected.reason[1:4]) == [
        "dob is not a date",
        "time_spent_hrs is negative",
        "uuid is missing",
    ]
    assert list(final.index[final.contact_info_invalid]) == ["4", "7", "8"]
    assert final.time_spent_hrs_imputed["7"]
    assert final.email["x09"] == "x@example.com"
    assert final.career_path_name["4"] == "Unknown"


CONTACTS = {
    str({"mailing_address": "2 King's Way", "email": "a@x.de"}): ["2 King's Way", "a@x.de"],
    str({"mailing_address": 'The "Oak\'s"', "email": None}): ['The "Oak\'s"', None],
    str({"mailing_address": float("nan"), "email": "a@x.de"}): [None, "a@x.de"],
    '{"Mailing Address": "Way", "E-Mail": NaN}': ["Way", None],
    r'"{\"email\": \"a@x.de\"}"': [None, "a@x.de"],
    "{'email': 'a@x.de'": None,
    "{'email': str(1)}": None,
    "{1: 2}": None,
    "(" * 500: None,
}


def test_a_contact_is_json_or_a_dict_as_python_prints_it():
    fields, unreadable = fields_of(pd.Series(list(CONTACTS)), ["mailing_address", "email"])
    assert fields.to_numpy().tolist() == [found or [None, None] for found in CONTACTS.values()]
    assert list(unreadable) == [found is None for found in CONTACTS.values()]


def test_other_column_names_and_another_form_of_csv_are_no_new_version(source, promoted, sql):
    sql(source, f"ALTER TABLE {STUDENTS} RENAME job_id TO beruf")
    result = run_subscribers(source, promoted, columns={"job_id": "Beruf"}, german_excel=True)
    assert (result.version, result.promoted) == (1, False)
    assert ";10,25;" in (promoted / "prod/final_output.csv").read_text(encoding="utf-8")


def test_the_declared_types_are_those_that_earlier_versions_are_compared_with(first, sql):
    query = "SELECT name, type FROM pragma_table_info('final_output')"
    types = dict(sql(first[1] / "prod/clean_cademycode.db", query))
    assert [types[name] for name in ("uuid", "dob", "contact_info_invalid", "avg_salary")] == [
        *("INTEGER", "DATE", "BOOLEAN", "REAL")
    ]


def test_the_same_data_in_another_order_is_no_new_version(source, promoted, sql, contents):
    before = contents(promoted / "prod"), contents(promoted, "changelog.txt")
    sql(source, f"UPDATE {STUDENTS} SET rowid = -rowid")
    result = run_subscribers(source, promoted)
    assert (result.version, result.promoted) == (1, False)
    assert (contents(promoted / "prod"), contents(promoted, "changelog.txt")) == before


def test_changed_data_is_promoted_and_the_users_files_stay(source, promoted, sql, write, records):
    notes = write("out/prod/notes/mine.txt", "keep me")
    sql(source, student(5), f"UPDATE {STUDENTS} SET name = 'Ben' WHERE uuid = 2")
    run_subscribers(source, promoted)
    assert len(records(promoted / "prod/final_output.csv")) == 5
    assert changelog(promoted, "Version") == ["1", "2"]
    assert changelog(promoted, "New rows") == ["4", "1"]
    assert changelog(promoted, "Changed rows") == ["0", "1"]
    assert changelog(promoted, "Missing-data count") == ["2", "3"]
    assert notes.read_text() == "keep me\n"
    assert "Promoted version 2" in (promoted / "subscribers.log").read_text()


@pytest.mark.slow
def test_a_lost_changelog_or_file_comes_back_without_a_new_version(source, promoted):
    (promoted / "changelog.txt").unlink()
    (promoted / "prod/final_output.csv").unlink()
    run_subscribers(source, promoted)
    assert changelog(promoted, "Version") == ["1"]
    assert (promoted / "prod/final_output.csv").exists()


BROKEN = {
    "lacks the table cademycode_courses": "DROP TABLE cademycode_courses",
    "lacks the column dob": f"ALTER TABLE {STUDENTS} DROP COLUMN dob",
    "has no rows": f"DELETE FROM {STUDENTS}",
    "Most students were rejected": f"UPDATE {STUDENTS} SET dob = 'x' WHERE uuid > 1",
    "with rows that differ: 1 .'2'": student(2),
    "without name: 1 .'3'": f"UPDATE {STUDENTS} SET name = NULL WHERE uuid = 3",
    "without time_spent_hrs": f"UPDATE {STUDENTS} SET time_spent_hrs = NULL",
    "match two rows": "INSERT INTO cademycode_student_jobs VALUES (1, 'florist', 1)",
    "job_id has no complete row": "DELETE FROM cademycode_student_jobs",
    "career_path_id has no complete row": "DELETE FROM cademycode_courses WHERE career_path_id = 2",
    "phone was absent and is TEXT": f"ALTER TABLE {STUDENTS} ADD COLUMN phone",
}


@pytest.mark.slow
@pytest.mark.parametrize("cause", BROKEN)
def test_a_broken_input_leaves_prod_untouched(source, promoted, sql, contents, cause):
    before = contents(promoted / "prod"), contents(promoted, "changelog.txt")
    sql(source, BROKEN[cause])
    with pytest.raises(PlainError, match=cause):
        run_subscribers(source, promoted)
    assert (contents(promoted / "prod"), contents(promoted, "changelog.txt")) == before
    assert re.search(f"ERROR .*{cause}", (promoted / "subscribers.log").read_text())


def test_a_file_that_is_no_database_is_named(write):
    with pytest.raises(PlainError, match=r"in\.db cannot be used as a SQLite database"):
        run_subscribers(write("in.db", "uuid,name"))


def test_a_failed_read_leaves_the_input_unlocked(source, sql):
    sql(source, f"UPDATE {STUDENTS} SET name = CAST(x'e4' AS TEXT)")
    with pytest.raises(PlainError, match="Could not decode"):
        run_subscribers(source)
    assert sql(source, "DELETE FROM cademycode_courses", "SELECT changes()") == [(2,)]


def test_a_schema_change_can_be_accepted(source, promoted, sql, records):
    sql(source, f"ALTER TABLE {STUDENTS} ADD COLUMN phone DEFAULT '007'")
    assert run_subscribers(source, promoted, accept_schema_change=True).version == 2
    assert records(promoted / "prod/final_output.csv")[0]["phone"] == "007"


def test_a_join_that_loses_a_student_or_column_is_caught(first):
    whole = first[0].final_output
    found = claims.after_join(whole[1:].drop(columns="sex"), whole, list(whole))
    assert [problem for finding in found for problem in finding.problems] == [
        "Students (uuid) lost in the join: 1 ('1').",
        "Columns lost: 1 ('sex').",
    ]


@pytest.mark.slow
@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_nothing_changes_in_or_beside_the_input(source, out, sql, contents, journal):
    sql(source, f"PRAGMA journal_mode = {journal}")
    before = contents(source.parent)
    run_subscribers(source, out)
    assert contents(source.parent) == before


def test_the_sensor_fires_once_for_each_change(source, out, sql):
    def fires():
        context = dg.build_sensor_context(cursor=cursors[-1], resources={"subscribers": folder})
        with context:
            tick = input_sensor("subscribers", running=True).evaluate_tick(context)
        cursors.append(context.cursor)
        return bool(tick.run_requests)

    cursors, folder = [None], RecipeFolder(inputs=[str(source)], out=str(out))
    assert [fires(), fires()] == [True, False]
    source.touch()
    assert not fires()
    sql(source, "PRAGMA journal_mode = wal")
    assert fires()
    with closing(sqlite3.connect(source, isolation_level=None)) as writer:
        writer.execute(student(5))
        assert [fires(), fires()] == [True, False]
    source.unlink()
    assert not fires()


def test_the_sample_is_what_its_script_builds(source):
    with closing(sqlite3.connect(":memory:")) as built, closing(sqlite3.connect(source)) as sample:
        built.executescript((SAMPLES / "subscribers.sql").read_text())
        assert list(built.iterdump()) == list(sample.iterdump())


@pytest.mark.slow
def test_the_tutorial(tutorials, out, records):
    for name, expected in [
        ("cademycode.db", (5000, 1, True, 5000)),
        ("cademycode.db", (5000, 1, False, 0)),
        ("cademycode_updated.db", (6000, 2, True, 1000)),
    ]:
        result = run_subscribers(tutorials / name, out)
        rows = records(out / "prod/final_output.csv")
        assert (len(rows), result.version, result.promoted, result.new_rows) == expected
    assert sum(row["job_category"] == "other" for row in rows) == 92
