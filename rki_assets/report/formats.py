"""How the page writes numbers and days, whatever the locale. A missing figure is a dash."""

from datetime import date

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_DASH = "\N{EN DASH}"


def number(value: float | None, decimals: int = 0) -> str:
    return _DASH if value is None else f"{value:z,.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def signed(value: float | None, decimals: int = 0) -> str:
    return ("+" if value is not None and round(value, decimals) >= 0 else "") + number(
        value, decimals
    )


def percent(fraction: float | None, decimals: int = 1) -> str:
    return _DASH if fraction is None else f"{number(100 * fraction, decimals)}%"


def day(value: date | None) -> str:
    return _DASH if value is None else f"{value.day} {_MONTHS[value.month - 1]} {value.year}"


def ages(age_group: str) -> str:
    """`A05-A14` as people write it."""
    if not age_group.startswith("A"):
        return age_group.capitalize()
    bounds = age_group.replace("A", "").split("-")
    return _DASH.join(bound.removeprefix("0") for bound in bounds)
