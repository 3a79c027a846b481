import csv
import sqlite3
from contextlib import closing
from datetime import date, datetime

import duckdb
import openpyxl
import pyarrow as pa
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from rki_assets.errors import PlainError
from rki_assets.writing import write
from rki_assets.writing.delimited import unguarded

ROWS = """FROM (VALUES
    ('01001', '05-14', DATE '2020-03-26', 1234.5::DOUBLE, 2.50, 7::TINYINT, true),
    ('Köln; Süd', '=1+1', NULL, 12, -0.10, -1, false)
) AS rows(id, note, day, rate, price, cases, done)"""


@pytest.fixture(scope="module")
def db():
    with duckdb.connect() as connection:
        yield connection


def cells(path):
    return list(openpyxl.load_workbook(path).active.iter_rows(min_row=2))


def test_plain_csv(db, tmp_path):
    assert write(db, ROWS, tmp_path / "new/a.csv", name="a") == 2
    assert (tmp_path / "new/a.csv").read_text(encoding="utf-8").splitlines() == [
        "id,note,day,rate,price,cases,done",
        "01001,05-14,2020-03-26,1234.5,2.50,7,true",
        "Köln; Süd,'=1+1,,12.0,-0.10,-1,false",
    ]


def test_csv_for_german_excel(db, tmp_path):
    assert write(db, ROWS, tmp_path / "a.csv", name="a", german_excel=True) == 2
    assert (tmp_path / "a.csv").read_bytes().decode().split("\r\n") == [
        "\ufeffid;note;day;rate;price;cases;done",
        '"=""01001""";"=""05-14""";2020-03-26;1234,5;2,50;7;true',
        '"Köln; Süd";\'=1+1;;12,0;-0,10;-1;false',
        "",
    ]


def test_csv_for_german_excel_keeps_every_line_of_many(db, tmp_path):
    query = "SELECT range AS a FROM range(300000)"
    write(db, query, tmp_path / "a.csv", name="a", german_excel=True)
    assert (tmp_path / "a.csv").read_bytes().decode().split("\r\n")[1:-1] == [
        str(number) for number in range(300_000)
    ]


@settings(max_examples=30)
@given(st.lists(st.text("'=+-@\t\r\n\",;01a", min_size=1, max_size=5), min_size=1), st.booleans())
@example(["=1", "+1", "-a", "@a", "\ta", "\ra", "'=1", "'a", "-1", "-1+1", '="1"', "01"], True)
def test_no_csv_cell_runs_and_every_cell_comes_back(db, tmp_path_factory, notes, german):
    path = tmp_path_factory.getbasetemp() / "notes.csv"
    db.register("notes", pa.table({"=note": notes}))
    write(db, "FROM notes", path, name="notes", german_excel=german)
    with path.open(newline="", encoding="utf-8-sig") as file:
        found = [cell for (cell,) in csv.reader(file, delimiter=";" if german else ",")]
    for cell in found:
        is_constant = german and cell.startswith('="') and cell.count('"') == 2 and cell[-1] == '"'
        assert cell[0] not in "=+-@\t\r" or is_constant or float(cell.replace(",", ".")) <= 0
    assert list(map(unguarded, found)) == ["=note", *notes]


def test_a_workbook_has_typed_cells_and_no_formula(db, tmp_path):
    assert write(db, ROWS, tmp_path / "a.xlsx", name="gold/a") == 2
    first, second = cells(tmp_path / "a.xlsx")
    assert [cell.value for cell in first] == [
        *("01001", "05-14", datetime(2020, 3, 26), 1234.5, 2.5, 7, True)
    ]
    assert [(cell.value, cell.data_type) for cell in second[1:3]] == [("=1+1", "s"), (None, "n")]


def test_what_excel_would_change_is_text(db, tmp_path):
    query = "SELECT 1234567890123456789, DATE '1899-01-01', 'inf'::DOUBLE, '<r>a & b</r>'"
    write(db, query, tmp_path / "a.xlsx", name="a")
    assert [cell.value for cell in cells(tmp_path / "a.xlsx")[0]] == [
        *("1234567890123456789", "1899-01-01", "inf", "<r>a & b</r>")
    ]


def test_sqlite_replaces_one_table_or_nothing(db, tmp_path):
    path = tmp_path / "a #?.sqlite"
    write(db, "SELECT 1 AS mine", path, name="other")
    write(db, "SELECT 1 AS old", path, name="a")
    assert write(db, ROWS, path, name="a") == 2
    with pytest.raises(duckdb.Error, match="late"):
        write(db, "SELECT error('late') FROM range(3)", path, name="a")
    with closing(sqlite3.connect(path)) as file:
        assert file.execute("SELECT * FROM other").fetchall() == [(1,)]
        assert file.execute("SELECT * FROM a").fetchone() == (
            *("01001", "05-14", "2020-03-26", 1234.5, 2.5, 7, 1),
        )
        types = [name for (name,) in file.execute("SELECT type FROM pragma_table_info('a')")]
    assert types == ["TEXT", "TEXT", "TEXT", "REAL", "REAL", "INTEGER", "INTEGER"]


def test_parquet_keeps_the_types(db, tmp_path):
    assert write(db, ROWS, tmp_path / "a.parquet", name="a") == 2
    first = db.read_parquet(str(tmp_path / "a.parquet")).fetchall()[0]
    assert first[:3] == ("01001", "05-14", date(2020, 3, 26))


@pytest.mark.parametrize(
    ("query", "name", "german", "cause"),
    [
        ("FROM range(1048576)", "a.xlsx", False, "1,048,576 rows, and an Excel sheet holds"),
        ("SELECT repeat('x', 32768) AS note", "a.xlsx", False, "32,768 characters in note"),
        (ROWS, "a.json", False, "must end in"),
        (ROWS, "a.parquet", True, "German Excel"),
        (ROWS, "a.db", False, "cannot be used as a SQLite database"),
    ],
)
def test_a_refusal_leaves_the_old_file(db, tmp_path, query, name, german, cause):
    (tmp_path / name).write_text("my old file")
    with pytest.raises(PlainError, match=cause):
        write(db, query, tmp_path / name, name="a", german_excel=german)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["my old file"]
