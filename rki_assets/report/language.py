"""Texts, numbers and days in one language, for what is worded before the page is opened."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import MAX_PREC, ROUND_HALF_UP, Context, Decimal

from rki_assets.report.catalogues import Catalogue, catalogues

_AS_BROWSERS_ROUND = Context(MAX_PREC, ROUND_HALF_UP)


# Babel would take a tenth of the page's time to load its locales for these few formats.
@dataclass(frozen=True)
class Language:
    catalogue: Catalogue

    def t(self, text: str, /, **values: str) -> str:
        found = str(self.catalogue.get(text, text))
        # A user's title has no values, and may have braces.
        return found.format(**values) if values else found

    def tn(self, one: str, many: str, count: int, /, **values: str) -> str:
        return self.catalogue.get(one, [one, many])[count != 1].format(**values)

    def listed(self, words: Sequence[str], either: bool = False) -> str:
        *others, last = words
        wording = self.t("{some} or {last}") if either else self.t("{some} and {last}")
        return wording.format(some=", ".join(others), last=last) if others else last

    def about(self, day: date) -> str:
        """Such as "mid-February"."""
        months = self.t(
            "January February March April May June July August September October November December"
        )
        month = months.split()[day.month - 1]
        if day.day <= 10:
            return self.t("early {month}", month=month)
        if day.day <= 20:
            return self.t("mid-{month}", month=month)
        return self.t("late {month}", month=month)

    def number(self, value: float, decimals: int = 0) -> str:
        rounded = Decimal(repr(value)).quantize(
            Decimal(10) ** -decimals, context=_AS_BROWSERS_ROUND
        )
        return f"{rounded:,}".translate(str.maketrans("1,000.0", self.t("1,000.0")))

    def day(self, day: date) -> str:
        months = self.t("Jan Feb Mar Apr May Jun Jul Aug Sept Oct Nov Dec").split()
        return self.t(
            "{day} {month} {year}",
            day=str(day.day),
            month=months[day.month - 1],
            year=str(day.year),
        )


def languages() -> dict[str, Language]:
    return {name: Language(catalogue) for name, catalogue in catalogues().items()}
