import pytest

from rki_assets.errors import PlainError
from rki_assets.recipes.users import run_users

HEADER = "name,age,email"


@pytest.fixture
def people(write):
    return write("in.csv", HEADER, "Alice,25,a@x", "Bob,17,b@x", "Charlie,30,c@x", "Diana,,d@x")


def test_alice_and_charlie_remain(people, out, sql, records):
    run_users(people, out)
    assert sql(out / "users.db", "SELECT * FROM users") == [
        ("ALICE", 25, "a@x"),
        ("CHARLIE", 30, "c@x"),
    ]
    assert [(row["name"], row["reason"]) for row in records(out / "rejected.csv")] == [
        ("Bob", "age is not over 18"),
        ("Diana", "age is missing"),
    ]


def test_rules_over_several_files(write, out, sql):
    first = write(
        "a.csv", f"{HEADER},zip", "NA,19,n@x,01067", "Eve,18,e@x,", ",40,x@x,", "Max,40,,"
    )
    second = write(
        "b.csv",
        *("Mitglieder", "EMAIL;Name;Age", "w@x;Jörg Weiß;20,0", "h@x;Half;20,5", "i@x;Inf;inf"),
        encoding="cp1252",
    )
    result = run_users([first, second], out)
    assert sql(out / "users.db", "SELECT name, age, zip FROM users") == [
        ("NA", 19, "01067"),
        ("JÖRG WEISS", 20, None),
    ]
    assert list(result.rejected.reason) == [
        "age is not over 18",
        "name is missing",
        "email is missing",
        "age is not a whole number of years",
        "age is not a number",
    ]


def test_each_run_replaces_its_table_and_no_other(people, out, sql):
    run_users(people, out)
    sql(out / "users.db", "CREATE TABLE notes AS SELECT 'mine'")
    assert run_users(people, out, older_than=25).warnings == []
    assert sql(out / "users.db", "SELECT name FROM users") == [("CHARLIE",)]
    assert sql(out / "users.db", "SELECT * FROM notes") == [("mine",)]


def test_a_users_table_from_elsewhere_is_kept_in_a_copy(people, out, sql):
    out.mkdir()
    sql(out / "users.db", "CREATE TABLE users AS SELECT 'mine'")
    run_users(people, out)
    (copy,) = out.glob("users.kept-*.db")
    assert sql(copy, "SELECT * FROM users") == [("mine",)]
    assert len(sql(out / "users.db", "SELECT * FROM users")) == 2


def test_a_file_that_is_no_database_is_left_alone(people, write, out):
    path = write("out/users.db", "my notes")
    with pytest.raises(PlainError, match=r"users\.db cannot be used as a SQLite database"):
        run_users(people, out)
    assert path.read_text() == "my notes\n"


def test_nobody_old_enough_warns_but_an_empty_export_is_refused(people, write):
    result = run_users(people, older_than=99)
    assert result.users.empty
    assert "Every row was rejected: age is not over 99" in result.warnings[0]
    with pytest.raises(PlainError, match="has no rows"):
        run_users(write("empty.csv", HEADER))
