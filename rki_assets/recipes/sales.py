"""Sales: cleans point-of-sale transactions, and sums them by day, store and product."""

import re
from decimal import Context, Decimal
from typing import NamedTuple

import dagster as dg
import pandas as pd
import pandera.pandas as pandera
import pyarrow as pa
from pydantic import Field

from rki_assets.checks import Claim, Events, Finding, audited_table, plain_failures, table_asset
from rki_assets.errors import BadFileError, PlainError
from rki_assets.recipes import defaults
from rki_assets.recipes.parts.audit import (
    all_or_none,
    audited_rows,
    offenders,
    one_table,
    table_assets,
)
from rki_assets.recipes.parts.folder import Folder
from rki_assets.recipes.parts.inputs import read_files
from rki_assets.recipes.parts.launch import Inputs, PathLike, launch
from rki_assets.recipes.parts.rows import (
    InputRows,
    Rejected,
    has_more_decimals,
    why_nothing_is_kept,
)
from rki_assets.storage import tables

COLUMNS = ("transaction_id", "date", "customer_id", "store_id", "product_id", "quantity", "price")
OUTPUTS = {
    "transactions.csv": "sales.transactions",
    "daily_sales.csv": "sales.daily_sales",
    "rejected.csv": "sales.rejected",
}
MISSING = "MISSING"
CURRENCY = "(?P<currency>[$€£¥]|EUR|USD|GBP|CHF)"
QUANTITY = {"precision": 18, "scale": 3}
PRICE = {"precision": 18, "scale": 6}
REVENUE = {"precision": 38, "scale": QUANTITY["scale"] + PRICE["scale"]}


class Transactions(pandera.DataFrameModel):
    """One row is a sale of one product."""

    transaction_id: tables.Text = pandera.Field(unique=True, description="As in the input.")
    date: tables.Day = pandera.Field(nullable=True, description="Empty if invalid.")
    date_original: tables.Text = pandera.Field(nullable=True, description="An invalid date's text.")
    customer_id: tables.Text = pandera.Field(description="As in the input, or MISSING.")
    store_id: tables.Text = pandera.Field(description="As in the input, or MISSING.")
    product_id: tables.Text = pandera.Field(description="As in the input, or MISSING.")
    quantity: tables.Exact = pandera.Field(dtype_kwargs=QUANTITY, gt=0, description="Units sold.")
    price: tables.Exact = pandera.Field(dtype_kwargs=PRICE, gt=0, description="Of one unit.")
    revenue: tables.Exact = pandera.Field(dtype_kwargs=REVENUE, description="Quantity times price.")


class DailySales(pandera.DataFrameModel):
    """One row is a product in a store on one day, or in all its sales that have no valid date."""

    date: tables.Day = pandera.Field(nullable=True, description="Empty if undated.")
    date_status: tables.Text = pandera.Field(
        isin=["dated", "undated"], description="dated or undated."
    )
    store_id: tables.Text = pandera.Field(description="As in the input, or MISSING.")
    product_id: tables.Text = pandera.Field(description="As in the input, or MISSING.")
    transactions: tables.BigCount = pandera.Field(gt=0, description="Number of sales.")
    quantity: tables.Exact = pandera.Field(
        dtype_kwargs={**QUANTITY, "precision": 38}, gt=0, description="Units sold."
    )
    revenue: tables.Exact = pandera.Field(dtype_kwargs=REVENUE, gt=0, description="The exact sum.")


class SalesOptions(dg.Config):
    max_quantity: int = Field(defaults.MAX_QUANTITY, description="Larger sales are rejected.")
    customer_pattern: str = Field(
        defaults.CUSTOMER_PATTERN, description="A regular expression for a whole customer id."
    )
    decimal_mark: str | None = Field(None, description="'.' or ',', where a file leaves it open.")
    day_first: bool | None = Field(None, description="Whether 01/02/2024 is in February.")


NOT_EMPTY = Claim("not_empty", "At least one transaction is kept.")
ALL_POSITIVE = Claim("all_positive", "Every quantity, price and revenue is above zero.")
VALID_DATES = Claim("valid_dates", "Every transaction has a valid date.", blocking=False)
CUSTOMER_IDS_MATCH = Claim(
    "customer_ids_match", "Every customer id that is given matches the pattern.", blocking=False
)


def clean(rows: InputRows, options: SalesOptions) -> pd.DataFrame:
    quantity, price = rows.numbers(
        "quantity", "price", decimal_mark=options.decimal_mark, unit=_only_currency(rows["price"])
    )
    price = price.map(_without_float_noise, na_action="ignore")
    rows.reject_missing(transaction_id=rows["transaction_id"], quantity=quantity, price=price)
    rows.reject(quantity <= 0, "quantity is not positive")
    rows.reject(price <= 0, "price is not positive")
    rows.reject(quantity > options.max_quantity, f"quantity is above {options.max_quantity}")
    rows.reject(has_more_decimals(quantity, QUANTITY["scale"]), "quantity has too many decimals")
    rows.reject(has_more_decimals(price, PRICE["scale"]), "price has too many decimals")
    rows.reject_repeats(rows["transaction_id"], "duplicate transaction_id")
    date = rows.dates("date", options.day_first)
    quantity = quantity[rows.is_kept].astype(pd.ArrowDtype(pa.decimal128(**QUANTITY)))
    price = price[rows.is_kept].astype(pd.ArrowDtype(pa.decimal128(**PRICE)))
    return rows.kept(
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


def _only_currency(prices: pd.Series) -> str | None:
    """A pattern for the currency sign before or after the prices, if they have one."""
    found = sorted(prices.str.extract(CURRENCY, expand=False).dropna().unique())
    if len(found) > 1:
        raise BadFileError(f"The prices are in {' and '.join(found)}, which cannot be added up.")
    sign = f"[ \u00a0]?{re.escape(found[0])}[ \u00a0]?" if found else None
    return sign and f"^{sign}|{sign}$"


def _without_float_noise(price: Decimal) -> Decimal:
    """19.990000000000002 is how a program that counts in floats writes 19.99."""
    if len(str(price)) < 17 or price.adjusted() > 8:
        return price
    return Context(prec=15).plus(price)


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
    **table_assets(
        table_asset(
            ["sales", "transactions"],
            Transactions,
            *(NOT_EMPTY, ALL_POSITIVE, VALID_DATES, CUSTOMER_IDS_MATCH),
        ),
        table_asset(["sales", "rejected"], Rejected),
    )
)
def clean_sales(config: SalesOptions, sales: Folder) -> Events:
    with plain_failures():
        rows = read_files(sales.input_files(OUTPUTS), COLUMNS, Transactions)
        kept, rejected = clean(rows, config), rows.rejected()
        found = findings(kept, rejected, config.customer_pattern)
    yield from all_or_none(
        "sales",
        transactions=audited_rows(Transactions, kept, *found),
        rejected=audited_rows(Rejected, rejected),
    )


@one_table(
    ["sales", "daily_sales"],
    DailySales,
    deps=[["sales", "transactions"]],
)
def daily_sales(sales: Folder) -> Events:
    with plain_failures():
        sums = sales.db.sql("""
            SELECT date, if(date IS NULL, 'undated', 'dated') AS date_status, store_id, product_id,
                   count(*) AS transactions, sum(quantity) AS quantity, sum(revenue) AS revenue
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
    decimal_mark: str | None = None,
    day_first: bool | None = None,
) -> SalesResult:
    """Cleans one or more CSV files. Without `out`, nothing is saved."""
    options = SalesOptions(
        max_quantity=max_quantity,
        customer_pattern=customer_pattern,
        decimal_mark=decimal_mark,
        day_first=day_first,
    )
    run = launch("sales", ASSETS, inputs, out, {clean_sales: options})
    return SalesResult(
        run.table("transactions"), run.table("daily_sales"), run.table("rejected"), run.warnings()
    )
