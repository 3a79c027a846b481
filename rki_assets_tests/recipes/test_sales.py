from collections import namedtuple
from datetime import date
from decimal import Decimal

import duckdb
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rki_assets.errors import PlainError
from rki_assets.recipes import columns, sales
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
    "001,05.01.2024,C1,007,NA,3.0,0.1": "exact duplicate",
    "Total,,,,,900,53.20": "a totals row, not a sale",
}
LINES = [HEADER, *KEPT[:-1], *REJECTED, KEPT[-1]]
Cleaned = namedtuple("Cleaned", "kept reasons much notes")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("sales")


@pytest.fixture(scope="module")
def result(folder):
    (folder / "in.txt").write_text("\n".join(LINES))
    return run_sales(folder / "in.txt", folder)


@pytest.fixture
def clean(write, read):
    def clean_lines(*lines, header=HEADER, **options):
        rows = read([write("in.csv", header, *lines)], columns.SALES, sales.Transactions)
        kept, much = sales.clean(rows, sales.SalesOptions(**options))
        return Cleaned(kept, list(rows.rejected().reason), much, rows.notes)

    return clean_lines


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


def test_a_rejected_row_does_not_count_against_others_of_its_id(kept):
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


def test_dates_customer_ids_and_repeats_only_warn(result):
    _, undated, customers, repeats = result.warnings
    assert repeats.endswith("1 ('001'). If they are sales, use `keep_repeats=True`.")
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
    assert result.warnings[1:] == [r"Customer ids unlike K\d: 1 ('C1')."]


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
        "b/day.csv", f"note,{HEADER}", "a,2,03/13/2024,C1,S,P,1.000,2.50", "b,3,,C1,S,P,0,1"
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
        (["1,01/02/2024,C,S,P,1,1"], {}, "line 2, column date: '01/02/2024' .*`day_first=True`"),
        (["1,,C,S,P,1,1.250"], {}, "line 2, column price: '1.250' .*`decimal_mark='.'`"),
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
    (row,) = run_sales(path, day_first=False, decimal_mark=",").transactions.itertuples()
    assert (row.date, row.price) == (date(2024, 1, 2), 1250)


RECEIPT = [
    "9,2024-05-02 08:05,C1,S,MUG,2,4.00,a",
    "9,2024-05-02 08:05,C1,S,LAMP,1,30.00,a",
    "9,2024-05-02 08:05,C1,S,MUG,1,4.00,a",
    "9,2024-05-02 08:05,C1,S,MUG,2,3.00,a",
    "9,2024-05-02 08:06,C1,S,MUG,2,4.00,a",
    "9,2024-05-02 08:05,C1,S,MUG,2,4.00,b",
    "9,2024-05-02 08:05,,S,MUG,2,4.00,a",
    "9,2.5.2024 8:05:00,C1,S,MUG,2.0,4,a",
]


@pytest.mark.parametrize(
    ("options", "revenue", "reasons"),
    [
        ({}, 72, ["exact duplicate"]),
        ({"one_row_per_id": True}, 8, ["duplicate transaction_id"] * 7),
        ({"keep_repeats": True}, 80, []),
    ],
)
def test_lines_of_a_receipt_that_differ_in_any_cell_are_sales(clean, options, revenue, reasons):
    cleaned = clean(*RECEIPT, header=f"{HEADER},colour", **options)
    assert (cleaned.kept.revenue.sum(), cleaned.reasons) == (revenue, reasons)


@pytest.mark.parametrize(
    ("what", "other"),
    [("day", "2024-05-03,C1,S1"), ("customer", "2024-05-02,C2,S1"), ("store", "2024-05-02,C1,S2")],
)
def test_rows_of_one_id_that_contradict_each_other_all_go(clean, what, other):
    cleaned = clean("1,2024-05-02,C1,S1,A,1,1", f"2,{other},A,1,1", f"1,{other},B,1,1")
    assert list(cleaned.kept.transaction_id) == ["2"]
    assert cleaned.reasons == [f"transaction_id has more than one {what}"] * 2
    assert "contradict their id's others: 2 ('1')" in cleaned.notes[0]


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(*[st.integers(1, 2)] * 3, st.sampled_from([1, 1, 1, 2])), max_size=9))
def test_the_revenue_is_that_of_the_distinct_lines_of_consistent_receipts(clean, lines):
    stores = {id_: {line[3] for line in lines if line[0] == id_} for id_, *_ in lines}
    expected = sum(count * price for id_, count, price, _ in set(lines) if len(stores[id_]) == 1)
    cleaned = clean(*(f"{id_},,C,{store},P,{count},{price}" for id_, count, price, store in lines))
    assert cleaned.kept.revenue.sum() == expected
    assert len(cleaned.kept) + len(cleaned.reasons) == len(lines)


def test_daily_sums_count_receipts_and_not_their_lines(write):
    result = run_sales(write("in.csv", f"{HEADER},colour", *RECEIPT))
    assert result.daily_sales.iloc[:, 3:].to_numpy().tolist() == [
        ["LAMP", 1, 1, 30],
        ["MUG", 1, 11, 42],
    ]


GOOD = [f"g{number},,C,S,P,1,10" for number in range(18)]


def test_many_rejected_rows_are_told_with_reason_and_revenue(clean):
    assert clean(*GOOD, "1,,C,S,P,-2,1", ",,C,S,P,3,1", "3,,C,S,P,-1,1.50").much == (
        "Much was rejected: 3 of 21 rows of in.csv (14%). The commonest reason: quantity is not "
        "positive (2, first in in.csv, line 20). Those rows hold revenue of 3.00 and returns of "
        "3.50, against 180.00 kept."
    )


def test_one_large_sale_is_much_and_two_small_ones_are_not(clean):
    assert "revenue of 2,000.00, against 180.00" in clean(*GOOD, "1,,C,S,P,2000,1").much
    assert not clean(*GOOD, ",,C,S,P,1,1", ",,C,S,P,1,1").much


def test_a_german_shop_without_customers_or_stores(clean):
    cleaned = clean(
        "7;02.05.2024;Tee;2;1,50", header="Bon-Nr.;Datum;Artikelnummer;Menge;Einzelpreis (EUR)"
    )
    (row,) = cleaned.kept.itertuples()
    assert (row.customer_id, row.store_id, row.revenue) == ("MISSING", "MISSING", 3)
    assert not cleaned.notes


def test_a_store_column_that_may_have_another_name_is_pointed_out(clean):
    (note,) = clean("1,,C,S,P,1,1", header=HEADER.replace("store_id", "Outlet")).notes
    assert "no column store_id" in note


@pytest.mark.parametrize(
    "prices",
    [
        ["5,- €", "EUR 5,00", "5 Euro", "€5", "5,\u2013", "5,00\u00a0eur", "5"],
        ["$5", "5.00 USD", "US$ 5"],
        ["Fr. 5.-", "CHF 5.--"],
    ],
)
def test_one_currency_in_any_spelling(clean, prices):
    cleaned = clean(*(f'{id_},,C,S,P,1,"{price}"' for id_, price in enumerate(prices)))
    assert list(cleaned.kept.price) == [5] * len(prices)


@pytest.mark.parametrize(
    ("header", "lines"),
    [
        (HEADER, ["1,,C,S,P,1,5 EUR", "2,,C,S,P,1,$5"]),
        (f"{HEADER} (USD)", ["1,,C,S,P,1,5 €"]),
        (f"{HEADER},Währung", ["1,,C,S,P,1,5,EUR", "2,,C,S,P,1,5,PLN"]),
    ],
)
def test_two_currencies_are_never_added_up(clean, header, lines):
    with pytest.raises(PlainError, match="cannot be added up"):
        clean(*lines, header=header)


def test_a_rerun_gives_the_same_files(result, folder, contents):
    before = contents(folder, "*.[ct][sx][vt]")
    run_sales(folder / "in.txt", folder)
    assert len(before) == 4
    assert contents(folder, "*.[ct][sx][vt]") == before


SHOP = "Sale Date,Quantity,Price,Transaction ID,Listing ID,SKU"


def test_an_unused_sku_column_does_not_merge_the_products(write):
    orders = write("orders.csv", SHOP, "2025-12-30,1,14.00,1,501,", "2025-12-30,2,6.50,2,502,")
    with pytest.raises(PlainError, match=r"'SKU' would be product_id, but is empty.*Listing ID"):
        run_sales(orders)
    chosen = run_sales(orders, columns={"product_id": "Listing ID"})
    assert list(chosen.daily_sales.product_id) == ["501", "502"]


def test_products_without_an_id_among_others_are_counted_in_a_warning(clean):
    cleaned = clean("2025-12-30,1,14.00,1,501,", "2025-12-30,2,6.50,2,502,T1", header=SHOP)
    assert list(cleaned.kept.product_id) == ["MISSING", "T1"]
    assert "product_id is empty in 1 of 2 rows" in cleaned.notes[-1]


def test_an_empty_column_gives_way_to_a_filled_one_in_another_spelling(clean):
    cleaned = clean("1,2024-01-05,C1,,,1,2.00,P7,S3", header=f"{HEADER},SKU,Shop No")
    assert (*cleaned.kept.product_id, *cleaned.kept.store_id) == ("P7", "S3")
