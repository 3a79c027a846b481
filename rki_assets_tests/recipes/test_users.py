import pytest

from rki_assets.errors import PlainError
from rki_assets.recipes import columns, users
from rki_assets.recipes.users import run_users

HEADER = "name,age,email"


@pytest.fixture
def people(write):
    return write("in.csv", HEADER, "Alice,25,a@x", "Bob,17,b@x", "Charlie,30,c@x", "Diana,,d@x")


def test_alice_and_charlie_remain(people, out, sql, records):
    much, domains = run_users(people, out).warnings
    assert much.startswith("Much was rejected: 2 of 4 rows")
    assert domains == "Emails without a dot in the domain: 2 ('a@x', 'c@x')."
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
    run_users(people, out, older_than=25)
    assert not list(out.glob("*.kept-*"))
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


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([], "has no rows"),
        ([",30,a@x.de", ",40,b@x.de"], "Every row was rejected: name is missing"),
        (["Ada,0,a@x.de"], "Every row was rejected: age is not over 18"),
    ],
)
def test_an_export_that_leaves_nobody_does_not_wipe_the_table(write, out, sql, lines, cause):
    out.mkdir()
    sql(out / "users.db", "CREATE TABLE users AS SELECT 'ADA'")
    with pytest.raises(PlainError, match=cause):
        run_users(write("broken.csv", HEADER, *lines), out)
    assert sql(out / "users.db", "SELECT * FROM users") == [("ADA",)]


VERDICTS = {
    "Ada;34;ada@example.com": None,
    "ADA;34,0;Ada@Example.com": "exact duplicate",
    "Ada's twin;34;ada@example.com": None,
    "Nan;120;o'n+x@bücher.example": None,
    **dict.fromkeys(
        [
            f"Bo;41;{email}"
            for email in (
                "nan",
                "keine",
                "-",
                "bo@",
                "@x.de",
                "b o@x.de",
                "a@x.de, b@x.de",
                "b@x..de",
            )
        ],
        "email is not an address",
    ),
    "Cy;677;cy@example.com": "age is above 120",
    **{
        f"{name};30;x@example.com": "name is missing" for name in ("nan", "NULL", "-", "#REF!", "0")
    },
}


def test_placeholders_impossible_ages_and_duplicates_go(write, read):
    rows = read([write("in.csv", "Name;Alter;E-Mail", *VERDICTS)], columns.USERS, users.Users)
    kept = users.clean(rows, users.UsersOptions())
    assert list(kept.name) == ["ADA", "ADA'S TWIN", "NAN"]
    assert list(rows.rejected().reason) == list(filter(None, VERDICTS.values()))


def test_empty_columns_give_way_to_filled_ones(write):
    header = "Name,First name,Last name,Age,Alter,Email"
    users = run_users(write("in.csv", header, ",Ada,King,,36,ada@example.org")).users
    assert (*users.name, *users.age) == ("ADA KING", 36)
