"""Cleans point-of-sale transactions, and sums them by day, store and product."""

import re
from typing import NamedTuple, Unpack

import dagster as dg
import pandas as pd
import pyarrow as pa
from pandera.pandas import DataFrameModel
from pydantic import Field

from rki_assets.checks import Claim, Events, Finding, audited_table, plain_failures, table_asset
from rki_assets.errors import PlainError
from rki_assets.recipes import columns, defaults
from rki_assets.recipes.parts import audit, money
from rki_assets.recipes.parts.audit import audited_rows, offenders
from rki_assets.recipes.parts.folder import Folder
from rki_assets.recipes.parts.launch import FileOptions, Inputs, PathLike, launch
from rki_assets.recipes.parts.options import AUTO, DayFirst, DecimalMark
from rki_assets.recipes.parts.rejections import audited_rejections, rejected_asset
from rki_assets.recipes.parts.rows import (
    DUPLICATE,
    InputRows,
    has_more_decimals,
    why_nothing_is_kept,
)
from rki_assets.recipes.wording import setting
from rki_assets.storage import tables
from rki_assets.storage.tables import described, optional

OUTPUTS = {
    "transactions.csv": "sales.transactions",
    "daily_sales.csv": "sales.daily_sales",
    "rejected.csv": "sales.rejected",
}
MISSING = "MISSING"
CONTRADICTS = "transaction_id has more than one"
QUANTITY = {"precision": 18, "scale": 3}
PRICE = {"precision": 18, "scale": 6}
REVENUE = {"precision": 38, "scale": QUANTITY["scale"] + PRICE["scale"]}


class Transactions(DataFrameModel):
    """One row is a line of a receipt: a sale of one product."""

    transaction_id: tables.Text = described("Shared by a receipt's lines.")
    date: tables.Day = optional("Empty if invalid.")
    date_original: tables.Text = optional("An invalid date's text.")
    customer_id: tables.Text = described("As in the input, or MISSING.")
    store_id: tables.Text = described("As in the input, or MISSING.")
    product_id: tables.Text = described("As in the input, or MISSING.")
    quantity: tables.Exact = described("Units sold.", dtype_kwargs=QUANTITY, gt=0)
    price: tables.Exact = described("Of one unit.", dtype_kwargs=PRICE, gt=0)
    revenue: tables.Exact = described("Quantity times price.", dtype_kwargs=REVENUE)


class DailySales(DataFrameModel):
    """One row is a product in a store on one day, or in all its sales that have no valid date."""

    date: tables.Day = optional("Empty if undated.")
    date_status: tables.Text = described("dated or undated.", isin=["dated", "undated"])
    store_id: tables.Text = described("As in the input, or MISSING.")
    product_id: tables.Text = described("As in the input, or MISSING.")
    transactions: tables.BigCount = described("Number of receipts.", gt=0)
    quantity: tables.Exact = described(
        "Units sold.", dtype_kwargs={**QUANTITY, "precision": 38}, gt=0
    )
    revenue: tables.Exact = described("The exact sum.", dtype_kwargs=REVENUE, gt=0)


class SalesOptions(dg.Config):
    max_quantity: int = Field(defaults.MAX_QUANTITY, description="Larger sales are rejected.")
    customer_pattern: str = Field(
        defaults.CUSTOMER_PATTERN, description="A regular expression for a whole customer id."
    )
    one_row_per_id: bool = Field(False, description="Only the first row of each id is a sale.")
    keep_repeats: bool = Field(False, description="Rows of one id are never compared.")
    decimal_mark: DecimalMark = AUTO
    day_first: DayFirst = AUTO


NOT_EMPTY = Claim("not_empty", "At least one transaction is kept.")
ALL_POSITIVE = Claim("all_positive", "Every quantity, price and revenue is above zero.")
VALID_DATES = Claim("valid_dates", "Every transaction has a valid date.", blocking=False)
CUSTOMER_IDS_MATCH = Claim(
    "customer_ids_match", "Every customer id that is given matches the pattern.", blocking=False
)


def clean(rows: InputRows, options: SalesOptions) -> tuple[pd.DataFrame, str]:
    """The sales, and a warning if much was rejected."""
    rows.note_absent("customer_id", "store_id", stand_in=MISSING)
    rows.reject_totals(rows["transaction_id"], "a totals row, not a sale")
    sign = money.currency_pattern(rows, "price")
    quantity, price = rows.numbers(
        "quantity", "price", decimal_mark=options.decimal_mark, unit=sign
    )
    price = price.map(money.without_float_noise, na_action="ignore")
    rows.reject_missing(transaction_id=rows["transaction_id"], quantity=quantity, price=price)
    rows.reject(quantity <= 0, "quantity is not positive")
    rows.reject(price <= 0, "price is not positive")
    rows.reject(quantity > options.max_quantity, f"quantity is above {options.max_quantity}")
    rows.reject(has_more_decimals(quantity, QUANTITY["scale"]), "quantity has too many decimals")
    rows.reject(has_more_decimals(price, PRICE["scale"]), "price has too many decimals")
    date = rows.dates("date", options.day_first)
    if options.one_row_per_id:
        rows.reject_repeats(rows["transaction_id"], "duplicate transaction_id")
    elif not options.keep_repeats:
        _compare_lines(rows, date, quantity, price)
    for column in ("store_id", "product_id"):
        if rows.spellings_of(column):
            rows.note_gaps(column, stand_in=MISSING)
    lost = (quantity[~rows.is_kept] * price[~rows.is_kept]).dropna()
    quantity = quantity[rows.is_kept].astype(pd.ArrowDtype(pa.decimal128(**QUANTITY)))
    price = price[rows.is_kept].astype(pd.ArrowDtype(pa.decimal128(**PRICE)))
    kept = rows.kept(
        Transactions,
        transaction_id=rows["transaction_id"],
        date=date,
        date_original=rows["date"].where(date.isna()),
        customer_id=rows["customer_id"].fillna(MISSING),
        store_id=rows["store_id"].fillna(MISSING),
        product_id=rows["product_id"].fillna(MISSING),
        quantity=quantity,
        price=price,
        revenue=quantity * price,
    )
    return kept, money.much_revenue_rejected(rows, lost, kept.revenue)


def _compare_lines(rows: InputRows, date: pd.Series, *amounts: pd.Series) -> None:
    """A receipt has one day, customer and store. A line is a duplicate if it repeats every cell."""
    id_, customer, store = rows["transaction_id"], rows["customer_id"], rows["store_id"]
    for what, values in {"day": date, "customer": customer, "store": store}.items():
        rows.reject_contradictions(id_, values, f"{CONTRADICTS} {what}")
    disputed = id_[rows["reason"].str.startswith(CONTRADICTS, na=False)]
    when = (date, rows.times("date"), rows["date"].where(date.isna()))
    rows.reject_duplicates(id_, rows["product_id"], customer, store, *when, *amounts)
    repeated = id_[rows["reason"].isin([DUPLICATE])]
    for what, ids in {"contradict their id's others": disputed, "repeat another": repeated}.items():
        if found := offenders(f"Rejected lines that {what}", ids):
            rows.notes.append(f"{found} If they are sales, use {setting('keep_repeats', True)}.")


def findings(kept: pd.DataFrame, rejected: pd.DataFrame, customer_pattern: str) -> list[Finding]:
    try:
        pattern = re.compile(customer_pattern)
    except re.error as error:
        raise PlainError(f"The customer pattern is no regular expression: {error}.") from None
    odd = [
        id_ for id_ in kept.customer_id.unique() if id_ != MISSING and not pattern.fullmatch(id_)
    ]
    not_positive = (kept[["quantity", "price", "revenue"]] <= 0).any(axis="columns")
    return [
        NOT_EMPTY.with_problems(why_nothing_is_kept(kept, rejected)),
        ALL_POSITIVE.with_problems(
            offenders("Sales of zero or less", kept.transaction_id[not_positive])
        ),
        VALID_DATES.with_problems(offenders("Undated sales", kept.date_original[kept.date.isna()])),
        CUSTOMER_IDS_MATCH.with_problems(offenders(f"Customer ids unlike {customer_pattern}", odd)),
    ]


@dg.multi_asset(
    **audit.table_assets(
        table_asset(
            ["sales", "transactions"],
            Transactions,
            *(NOT_EMPTY, ALL_POSITIVE, VALID_DATES, CUSTOMER_IDS_MATCH),
        ),
        rejected_asset("sales"),
    )
)
def clean_sales(config: SalesOptions, sales: Folder) -> Events:
    with plain_failures():
        rows = sales.read(columns.SALES, Transactions, OUTPUTS)
        kept, much = clean(rows, config)
        found = findings(kept, rows.faults(), config.customer_pattern)
    yield from audit.all_or_none(
        "sales",
        transactions=audited_rows(Transactions, kept, *found),
        rejected=audited_rejections(rows, much=much),
    )


@audit.one_table(["sales", "daily_sales"], DailySales, deps=[["sales", "transactions"]])
def daily_sales(sales: Folder) -> Events:
    with plain_failures():
        sums = sales.db.sql("""
            SELECT date, if(date IS NULL, 'undated', 'dated') AS date_status, store_id, product_id,
                   count(DISTINCT transaction_id) AS transactions,
                   sum(quantity) AS quantity, sum(revenue) AS revenue
            FROM sales.transactions
            GROUP BY date, store_id, product_id
            ORDER BY date NULLS LAST, store_id, product_id
        """).to_arrow_table()
    yield from audited_table(DailySales, tables.to_frame(DailySales, sums))


@dg.asset(
    key=["sales", "files"], deps=[clean_sales, daily_sales], group_name="sales", kinds={"csv"}
)
def files(sales: Folder) -> dg.MaterializeResult[None]:
    """transactions.csv, daily_sales.csv and rejected.csv."""
    return sales.publish_csv("sales", OUTPUTS, money=("price", "revenue"))


ASSETS = (clean_sales, daily_sales, files)


class SalesResult(NamedTuple):
    transactions: pd.DataFrame
    daily_sales: pd.DataFrame
    rejected: pd.DataFrame
    warnings: list[str]


def run_sales(
    inputs: Inputs,
    out: PathLike | None = None,
    *,
    max_quantity: int = defaults.MAX_QUANTITY,
    customer_pattern: str = defaults.CUSTOMER_PATTERN,
    one_row_per_id: bool = False,
    keep_repeats: bool = False,
    decimal_mark: str | None = None,
    day_first: bool | None = None,
    **file_options: Unpack[FileOptions],
) -> SalesResult:
    """Cleans one or more files. Without `out`, nothing is saved."""
    options = SalesOptions(
        max_quantity=max_quantity,
        customer_pattern=customer_pattern,
        one_row_per_id=one_row_per_id,
        keep_repeats=keep_repeats,
        decimal_mark=decimal_mark,
        day_first=day_first,
    )
    run = launch("sales", ASSETS, inputs, out, {clean_sales: options}, **file_options)
    return SalesResult(
        run.table("transactions"), run.table("daily_sales"), run.table("rejected"), run.warnings()
    )
