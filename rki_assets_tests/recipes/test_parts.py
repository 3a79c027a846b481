import csv

import duckdb
import pandera.pandas as pandera
import pyarrow as pa
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from rki_assets.errors import PlainError
from rki_assets.recipes.definitions import SAMPLES
from rki_assets.recipes.parts import csv_files, inputs
from rki_assets.recipes.parts import folder as folder_module
from rki_assets.recipes.parts.publishing import Publisher
from rki_assets.recipes.sales import run_sales
from rki_assets.recipes.users import run_users
from rki_assets.storage import tables


class Notes(pandera.DataFrameModel):
    note: tables.Text


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text("'=+-@\t\r\n\",1a", min_size=1, max_size=5), min_size=1))
@example(["=1", "+1", "-a", "@a", "\ta", "\ra", "'=1", "'a", "-1", "-1+1", "'-1"])
def test_no_cell_is_a_formula_and_every_cell_comes_back(tmp_path_factory, notes):
    path = tmp_path_factory.getbasetemp() / "notes.csv"
    with duckdb.connect() as db:
        db.from_arrow(pa.table({"note": notes, "=more": notes})).create("notes")
        csv_files.write_csv(db, "notes", path)
    with path.open(newline="") as file:
        for cell in (cell for row in csv.reader(file) for cell in row):
            assert cell[0] not in "=+-@\t\r" or float(cell.replace(",", ".")) < 0
    assert csv_files.read_csv(path, Notes).to_dict("list") == {"note": notes, "=more": notes}


def test_other_columns_get_names_of_their_own(write):
    path = write("in.csv", "text,Note,reason,,x\0,X,", "a,b,c,d,e,f,")
    rows = inputs.read_files([path], ["text"], Notes)
    assert rows.kept(Notes, note=rows["text"]).to_dict("records") == [
        {"note": "a", "Note_2": "b", "reason": "c", "column_4": "d", "x": "e", "X_2": "f"}
    ]


def test_an_input_over_the_limit_is_refused(write, monkeypatch):
    monkeypatch.setattr(inputs, "MAX_ROWS", 2)
    with pytest.raises(PlainError, match="limit of 2 rows"):
        inputs.read_files([write("in.csv", "note", "a", "b", "c")], ["note"], Notes)


def test_only_its_own_files_are_replaced_without_a_copy(write, out, tmp_path, contents):
    def publish(text):
        publisher = Publisher(out, "test", tmp_path)
        publisher.replace_files({"a.csv": write("staged", text)})
        return len(publisher.notes)

    write("out/a.csv", "mine")
    assert [publish("first"), publish("second")] == [1, 0]
    write("out/a.csv", "edited")
    assert publish("third") == 1
    assert sorted(contents(out, "a.*").values()) == [b"edited\n", b"mine\n", b"third\n"]


def test_a_failed_write_leaves_every_file_as_it_was(out, contents, monkeypatch):
    def full_disk(db, table, path, money):
        path.write_text("half")
        if table == "sales.rejected":
            raise OSError("No space left on device")

    run_sales(SAMPLES / "sales.csv", out)
    before = contents(out, "*.csv")
    monkeypatch.setattr(folder_module, "write_csv", full_disk)
    with pytest.raises(PlainError, match="No space left"):
        run_sales(SAMPLES / "sales.csv", out, max_quantity=1)
    assert contents(out, "*.csv") == before


@pytest.mark.parametrize(
    ("names", "folder", "message"),
    [
        (["absent.csv"], "out", r"absent\.csv does not exist"),
        (["."], "out", "is not a file"),
        ([], "out", "No input"),
        (["rejected.csv"] * 2, "out", "given twice"),
        (["rejected.csv"], ".", "would overwrite an input"),
        (["rejected.csv"], "rejected.csv", "is a file, but"),
    ],
)
def test_unusable_paths_are_named(write, tmp_path, names, folder, message):
    write("rejected.csv", "name,age,email", "A,30,a@x")
    with pytest.raises(PlainError, match=message):
        run_users([tmp_path / name for name in names], tmp_path / folder)
    assert [path.name for path in tmp_path.iterdir()] == ["rejected.csv"]
