"""Column names, workbooks and limits, which all recipes share."""

import zipfile
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pandera.pandas as pandera
import pytest

from rki_assets import limits
from rki_assets.errors import PlainError
from rki_assets.recipes import columns, sales
from rki_assets.recipes.parts import collector
from rki_assets.storage import tables
from rki_assets.tabular import Columns
from rki_assets.tabular import workbook as workbook_module

HEADER = ["Transaction ID", "Datum", "SKU", "Menge", "Einzelpreis"]


class Notes(pandera.DataFrameModel):
    note: tables.Text


@pytest.fixture
def sold(read):
    def clean(*paths, decimal_mark=None, **options):
        rows = read(paths, columns.SALES, sales.Transactions, **options)
        return sales.clean(rows, sales.SalesOptions(decimal_mark=decimal_mark))[0]

    return clean


def test_other_columns_get_names_of_their_own(write, read):
    rows = read(
        [write("in.csv", "text,Note,reason,,x\0,X,", 'a,b,c,d,e,="007",')], Columns(["text"]), Notes
    )
    assert rows.kept(Notes, note=rows["text"]).to_dict("records") == [
        {"note": "a", "Note_2": "b", "reason": "c", "column_4": "d", "x": "e", "X_2": "007"}
    ]


def test_a_chosen_column_replaces_ours_in_the_files_that_have_it(write, sold):
    header = ",".join(HEADER[:4])
    first = write("a.csv", f"{header},price,Net price", "1,,P,1,119,100")
    second = write("b.csv", f"{header},price", "2,,P,1,7")
    kept = sold(first, second, columns={"Price": "net price"})
    assert (list(kept.price), kept.price_2[0]) == ([100, 7], "119")


@pytest.mark.parametrize(
    ("header", "chosen", "message"),
    [
        (HEADER, {"cost": "Menge"}, "names no column of this recipe.*transaction_id, date"),
        (HEADER, {"price": "Neto"}, "fits no input. The columns are 'Transaction ID', 'Datum'"),
        (HEADER, {"store_id": "Laden"}, "fits no input"),
        ([*HEADER, "Stückpreis"], {}, "price twice, as 'Einzelpreis' and 'Stückpreis'"),
        ([*HEADER[:3], "Amount", "Total"], {}, "{'quantity': 'COLUMN', 'price': 'COLUMN'}"),
        (list("abcde"), {}, "No header .* Its columns are 'a', 'b', 'c', 'd', 'e'"),
    ],
)
def test_a_column_is_never_guessed(write, sold, header, chosen, message):
    with pytest.raises(PlainError, match=message):
        sold(write("in.csv", "A title", ";".join(header), "1;;P;1;1"), columns=chosen)


@pytest.mark.parametrize("mark", [None, ","])
def test_typed_cells_need_no_decimal_mark_and_text_beside_them_keeps_its_own(workbook, sold, mark):
    path = workbook(
        "export.dat",
        Mai=[
            ["Kassenexport"],
            [],
            [None, *HEADER],
            [None, 1, datetime(2024, 2, 1, 8, 30), "007", 1.125, 0.1 + 0.2],
            [None, 2, date(2024, 2, 1), 12345678901234, "1.000", "2,50 €", None, "a remark"],
            [None, 3, "03.02.2024", "P", 1, "1.125"],
            [None, 4, date(2024, 2, 1), "P", 1, "#DIV/0!"],
        ],
    )
    kept = sold(path, decimal_mark=mark)
    assert kept[["transaction_id", "date", "product_id", "quantity", "price"]].values.tolist() == [
        ["1", date(2024, 2, 1), "007", Decimal("1.125"), Decimal("0.3")],
        ["2", date(2024, 2, 1), "12345678901234", 1000, Decimal("2.5")],
        ["3", date(2024, 2, 3), "P", 1, 1125],
    ]
    assert kept.iloc[1, -1] == "a remark"


def test_an_id_keeps_the_zeros_that_its_format_shows_and_hidden_sheets_do_not_count(workbook, sold):
    path = workbook("in.xlsx", Mai=[HEADER, [67, None, "P", 1, 1]], Lists=[["x"]])
    book = openpyxl.load_workbook(path)
    book["Mai"]["A2"].number_format = "00000"
    book["Lists"].sheet_state = "hidden"
    book.save(path)
    assert list(sold(path).transaction_id) == ["00067"]


def test_several_sheets_need_a_choice(workbook, write, sold):
    path = workbook(
        "in.xlsx", Mai=[HEADER, [1, None, "P", 1, 1]], Juni=[HEADER, [2, None, "P", 1, 1]]
    )
    plain = write("in.csv", ",".join(HEADER), "3,,P,1,1")
    assert list(sold(path, sheet=["juni"]).transaction_id) == ["2"]
    assert list(sold(plain, path, sheet=["Mai", "Juni"]).transaction_id) == ["3", "1", "2"]
    with pytest.raises(PlainError, match=r"sheets 'Mai', 'Juni'.*`sheet: \['Mai'\]`"):
        sold(path)
    with pytest.raises(
        PlainError, match=r"No input has the sheet 'Juli'\. There are 'Mai', 'Juni'"
    ):
        sold(path, sheet=["Mai", "Juli"])


def test_a_workbook_that_cannot_be_read_is_named(workbook, sold, tmp_path, monkeypatch):
    with pytest.raises(PlainError, match="no visible sheet with anything"):
        sold(workbook("empty.xlsx"))
    whole = workbook("whole.xlsx", Mai=[HEADER])
    with zipfile.ZipFile(whole) as source, zipfile.ZipFile(tmp_path / "cut.xlsx", "w") as cut:
        for name in source.namelist():
            cut.writestr(name, source.read(name)[: 300 if "sheet2" in name else None])
    with pytest.raises(PlainError, match=r"cut\.xlsx: The workbook is damaged"):
        sold(tmp_path / "cut.xlsx")
    (tmp_path / "old.xls").write_bytes(bytes.fromhex("d0cf11e0a1b11ae1"))
    with pytest.raises(PlainError, match="old or locked Excel workbook"):
        sold(tmp_path / "old.xls")
    monkeypatch.setattr(workbook_module, "MAX_SHEET_BYTES", 100)
    with pytest.raises(PlainError, match="which is the limit"):
        sold(whole)


@pytest.mark.parametrize(
    ("limit", "size"), [("ROWS", 2), ("COLUMNS", 3), ("CELLS", 6), ("TEXT_BYTES", 10)]
)
def test_each_limit_counts_all_files_together(write, read, monkeypatch, limit, size):
    paths = [write("a.csv", "note,a", "one,1"), write("b.csv", "note,b", "two,222")]
    monkeypatch.setattr(limits, f"MAX_RECIPE_{limit}", size)
    assert list(read(paths, Columns(["note"]), Notes)["note"]) == ["one", "two"]
    monkeypatch.setattr(limits, f"MAX_RECIPE_{limit}", size - 1)
    with pytest.raises(PlainError, match=f"limit of {size - 1} "):
        read(paths, Columns(["note"]), Notes)


def test_reading_stops_at_the_limit_and_batches_change_nothing(write, read, monkeypatch):
    monkeypatch.setattr(collector, "_BATCH_BYTES", 300)
    lines = [f"n{number},{number}" for number in range(20)]
    rows = read([write("in.csv", "note,a", *lines)], Columns(["note"]), Notes)
    assert list(rows["note"] + "," + rows["a"]) == lines
    monkeypatch.setattr(limits, "MAX_RECIPE_CELLS", 10)
    with pytest.raises(PlainError, match="limit of 10 cells"):
        read([write("in.csv", "note,a", *lines, '"never reached')], Columns(["note"]), Notes)
