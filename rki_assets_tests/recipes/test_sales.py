from datetime import date
from decimal import Decimal

import duckdb
import pytest

from rki_assets.errors import PlainError
from rki_assets.recipes import sales
from rki_assets.recipes.sales import run_sales

HEADER = "transaction_id,date,customer_id,store_id,product_id,quantity,price"
KEPT = [
    "001,2024-01-05,C1,007,NA,3,0.10",
    "002,2024-01-05,C2,007,NA,1000,0.20",
    "003,2024-02-30,C1,007,NA,2,5.25",
    "004,,C1,007,NA,1,1.00",
    "005,2024-01-06,,,,0.5,2.999",
    "006,2024-01-06,=cmd(),S2,@P,1,19.990000000000002",
    "zero,2024-01-07,C1,S2,P2,1,4",
]
REJECTED = {
    "zero,2024-01-05,C1,S1,P1,0,1.00": "quantity is not positive",
    "r2,2024-01-05,C1,S1,P1,-1,1.00": "quantity is not positive",
    "r3,2024-01-05,C1,S1,P1,1,0": "price is not positive",
    "r4,2024-01-05,C1,S1,P1,1,-2.50": "price is not positive",
    "r5,2024-01-05,C1,S1,P1,1001,1.00": "quantity is above 1000",
    "r6,2024-01-05,C1,S1,P1,,1.00": "quantity is missing",
    "r7,2024-01-05,C1,S1,P1,1,NaN": "price is missing",
    "r8,2024-01-05,C1,S1,P1,1,inf": "price is not a number",
    "r9,2024-01-05,C1,S1,P1,=1+1,1.00": "quantity is not a number",
    "r10,2024-01-05,C1,S1,P1,1,1e30": "price is too large",
    "r11,2024-01-05,C1,S1,P1,1,0.0000001": "price has too many decimals",
    "r12,2024-01-05,C1,S1,P1,0.0001,1": "quantity has too many decimals",
    ",2024-01-05,C1,S1,P1,1,1.00": "transaction_id is missing",
    "r14,2024-01-05": "has 2 cells, but the header has 7",
    "r15,2024-01-05,C1,S1,P1,1,19,99": "has 8 cells, but the header has 7",
    "001,2024-01-09,C9,S9,P9,9,9.00": "duplicate transaction_id",
}
LINES = [HEADER, *KEPT[:-1], *REJECTED, KEPT[-1]]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("sales")


@pytest.fixture(scope="module")
def result(folder):
    (folder / "in.txt").write_text("\n".join(LINES))
    return run_sales(folder / "in.txt", folder)


@pytest.fixture
def kept(result, folder, records):
    return {row["transaction_id"]: row for row in records(folder / "transactions.csv")}


@pytest.fixture
def rejected(result, folder, records):
    return {LINES[int(row["line"]) - 1]: row for row in records(folder / "rejected.csv")}


@pytest.mark.parametrize("line", REJECTED)
def test_rejects_with_line_and_reason(rejected, line):
    assert rejected[line]["reason"] == REJECTED[line]


def test_every_row_is_kept_or_rejected(kept, rejected):
    assert list(kept) == [line.split(",")[0] for line in KEPT]
    assert list(rejected) == list(REJECTED)
    assert rejected["r15,2024-01-05,C1,S1,P1,1,19,99"]["surplus_cells"] == "99"


def test_the_first_valid_row_of_an_id_stays(kept):
    assert (kept["001"]["quantity"], kept["zero"]["price"]) == ("3", "4.00")


def test_an_invalid_date_keeps_its_row_and_its_text(kept):
    assert (kept["003"]["date"], kept["003"]["date_original"]) == ("", "2024-02-30")
    assert (kept["001"]["date"], kept["001"]["date_original"]) == ("2024-01-05", "")


def test_ids_stay_text_and_missing_ones_are_named(kept):
    assert (kept["001"]["store_id"], kept["001"]["product_id"]) == ("007", "NA")
    assert {kept["005"][f"{name}_id"] for name in ("customer", "store", "product")} == {"MISSING"}


def test_money_is_exact(kept, result):
    assert [kept[id_]["revenue"] for id_ in ("001", "005", "006")] == ["0.30", "1.4995", "19.99"]
    assert result.transactions.revenue[0] == Decimal("0.3")


def test_daily_sales_show_undated_revenue(result, folder):
    assert (folder / "daily_sales.csv").read_text().splitlines() == [
        "date,date_status,store_id,product_id,transactions,quantity,revenue",
        "2024-01-05,dated,007,NA,2,1003,200.30",
        "2024-01-06,dated,MISSING,MISSING,1,0.5,1.4995",
        "2024-01-06,dated,S2,'@P,1,1,19.99",
        "2024-01-07,dated,S2,P2,1,1,4.00",
        ",undated,007,NA,2,3,11.50",
    ]


def test_formulas_stay_text_and_negative_numbers_stay_numbers(kept, rejected):
    assert kept["006"]["customer_id"] == "'=cmd()"
    assert {"'=1+1", "-1"} < {row["quantity"] for row in rejected.values()}


def test_the_database_holds_the_original_text(result, folder):
    with duckdb.connect(folder / "tables.duckdb", read_only=True) as db:
        found = db.sql("SELECT customer_id, price FROM sales.transactions WHERE product_id = '@P'")
        assert found.fetchall() == [("=cmd()", Decimal("19.99"))]


def test_dates_and_customer_ids_only_warn(result):
    undated, customers = result.warnings
    assert undated == "Undated sales: 2 ('2024-02-30', (empty))."
    assert customers.endswith(": 1 ('=cmd()').")


def test_all_positive_catches_what_cleaning_let_through(result):
    broken = result.transactions.assign(price=-result.transactions.price)
    found = sales.findings(broken, result.rejected, ".*")
    assert [finding.claim.name for finding in found if finding.blocks] == ["all_positive"]


def test_limit_and_pattern_are_options(write):
    path = write("in.csv", HEADER, "1,2024-01-05,C1,S,P,5,1", "2,2024-01-05,C2,S,P,6,1")
    result = run_sales(path, max_quantity=5, customer_pattern=r"K\d")
    assert list(result.rejected.reason) == ["quantity is above 5"]
    assert result.warnings == [r"Customer ids unlike K\d: 1 ('C1')."]


def test_each_file_has_its_own_spelling_and_other_columns(write):
    german = write(
        "a/day.csv",
        "Kassenexport März",
        "",
        HEADER.upper().replace(",", ";") + ";Note;Revenue",
        "1;05.03.2024;C1;Köln;P;1.000;1.234,50 €;süß;x",
        encoding="cp1252",
    )
    american = write(
        "b/day.csv", f"note,{HEADER}", "a,2,03/13/2024,C1,S,P,1.000,2.50", "b,1,,C1,S,P,1,1"
    )
    result = run_sales([german, american])
    columns = ["date", "store_id", "quantity", "revenue", "Note"]
    assert result.transactions[columns].to_numpy().tolist() == [
        [date(2024, 3, 5), "Köln", 1000, 1234500, "süß"],
        [date(2024, 3, 13), "S", 1, Decimal("2.5"), "a"],
    ]
    assert result.transactions.Revenue_2[0] == "x"
    assert list(result.rejected.source) == [str(american)]


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([], {}, "has no rows"),
        (["1,2024-01-05,C,S,P,0,1"], {}, "Every row was rejected: quantity is not positive"),
        (["1,01/02/2024,C,S,P,1,1"], {}, "line 2, column date: '01/02/2024' .*--day-first"),
        (["1,,C,S,P,1,1.250"], {}, "line 2, column price: '1.250' .*--decimal-mark"),
        (["1,,C,S,P,1,$1", "2,,C,S,P,1,1 €"], {}, r"in \$ and €"),
        (KEPT, {"customer_pattern": "("}, "no regular expression"),
    ],
)
def test_a_refusal_names_the_cause_and_changes_nothing(
    result, folder, write, contents, rows, options, message
):
    before = contents(folder)
    with pytest.raises(PlainError, match=message):
        run_sales(write("in.csv", HEADER, *rows), folder, **options)
    assert contents(folder) == before


def test_options_settle_what_a_file_leaves_open(write):
    path = write("in.csv", HEADER, "1,01/02/2024,C1,S,P,1,1.250")
    (row,) = run_sales(path, day_first=True, decimal_mark=",").transactions.itertuples()
    assert (row.date, row.price) == (date(2024, 2, 1), 1250)


def test_a_rerun_gives_the_same_files(result, folder, contents):
    before = contents(folder, "*.[ct][sx][vt]")
    run_sales(folder / "in.txt", folder)
    assert len(before) == 4
    assert contents(folder, "*.[ct][sx][vt]") == before
