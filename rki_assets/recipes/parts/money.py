"""Prices as people write them, and the revenue that rejected rows stand for."""

import re
from decimal import Context, Decimal

import pandas as pd

from rki_assets.errors import BadFileError
from rki_assets.recipes.parts.rejections import MUCH, much_rejected
from rki_assets.recipes.parts.rows import InputRows
from rki_assets.tabular.header import name_key

_SIGNS = {
    "EUR": r"€|euros?|eur",
    "USD": r"us\$|\$|usd",
    "GBP": r"£|gbp",
    "CHF": r"chf|s?fr\.?",
    "JPY": r"¥|jpy",
}
_ANY_SIGN = "|".join(_SIGNS.values())
_CURRENCY_COLUMNS = ("currency", "currencycode", "währung", "waehrung")


def currency_pattern(rows: InputRows, column: str) -> str | None:
    """Matches the sign before or after a price. Prices in several currencies stop the run."""
    sign = rf"(?i)(?:^|[^a-z])(?P<sign>{_ANY_SIGN})(?:$|[^a-z])"
    in_cells = rows[column][rows.is_kept].str.extract(sign, expand=False).dropna().unique()
    named = [found for name in rows.spellings_of(column) for found in re.findall(sign, name)]
    for name, cells in rows.extra_columns.items():
        if name_key(name) in _CURRENCY_COLUMNS:
            # Only rows with a price count, or a repeated header would pass for a currency.
            named += list(cells[rows[column].str.contains(r"\d", na=False)].dropna().unique())
    currencies = {_code(written): written for written in (*named, *in_cells)}
    if len(currencies) > 1:
        listed = " and ".join(sorted(currencies.values()))
        raise BadFileError(f"The prices are in {listed}, which cannot be added up.")
    beside = f"[ \u00a0\u202f]*(?:{_ANY_SIGN})[ \u00a0\u202f]*"
    return f"(?i)^{beside}|{beside}$" if len(in_cells) else None


def _code(sign: str) -> str:
    known = (code for code, pattern in _SIGNS.items() if re.fullmatch(pattern, sign, re.IGNORECASE))
    return next(known, sign.upper())


def without_float_noise(price: Decimal) -> Decimal:
    """19.990000000000002 is how a program that counts in floats writes 19.99."""
    if len(str(price)) < 17 or price.adjusted() > 8:
        return price
    return Context(prec=15).plus(price)


def much_revenue_rejected(rows: InputRows, rejected: pd.Series, kept: pd.Series) -> str:
    """Like `much_rejected`, from each row's revenue. A few large sales can be much too."""
    sales, returns, left = sum(rejected[rejected > 0]), -sum(rejected[rejected < 0]), kept.sum()
    warning = much_rejected(rows, anyway=(sales + returns) * MUCH > sales + returns + left)
    also = f" and returns of {returns:,.2f}" if returns else ""
    return warning and (
        f"{warning} Those rows hold revenue of {sales:,.2f}{also}, against {left:,.2f} kept."
    )
