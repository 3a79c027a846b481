import csv
import sqlite3
from contextlib import closing
from pathlib import Path

import openpyxl
import pytest

from rki_assets.recipes.parts.inputs import check_choices, input_files, read_files


@pytest.fixture(autouse=True)
def no_dagster_home(monkeypatch):
    monkeypatch.delenv("DAGSTER_HOME", raising=False)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def write(tmp_path):
    def write_lines(name, *lines, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{line}\n" for line in lines), encoding=encoding)
        return path

    return write_lines


@pytest.fixture(scope="session")
def records():
    def read_records(path):
        with path.open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    return read_records


@pytest.fixture(scope="session")
def sql():
    def execute(path, *statements):
        with closing(sqlite3.connect(path)) as db, db:
            return [db.execute(statement).fetchall() for statement in statements][-1]

    return execute


@pytest.fixture(scope="session")
def contents():
    return lambda folder, pattern="*": {
        path.name: path.read_bytes() for path in folder.glob(pattern) if path.is_file()
    }


@pytest.fixture
def workbook(tmp_path):
    def write_sheets(name, **sheets):
        book = openpyxl.Workbook()  # Its first sheet stays empty.
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / name)
        return tmp_path / name

    return write_sheets


@pytest.fixture(scope="session")
def read():
    """What a recipe's first step reads. Rules are tested on that, as a run takes far longer."""

    def read_rows(paths, wanted, model, columns=None, sheet=()):
        rows = read_files(input_files(paths, sheet, columns or {}), wanted, model)
        check_choices(columns or {}, rows)
        return rows

    return read_rows


def shared(name):
    folder = Path(__file__).parents[3] / "shared" / "data" / name
    if not folder.is_dir():
        pytest.skip(f"../shared/data/{name} is absent.")
    return folder


@pytest.fixture
def tutorials():
    return shared("tutorials")


@pytest.fixture
def cases():
    return shared("cases")
