"""What RKI itself has declared wrong. No signal, trend or model reads this."""

import csv
from datetime import date
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Erratum(NamedTuple):
    series: str
    first_day: date
    last_day: date
    text: str
    credit: str

    def __str__(self) -> str:
        return f"Erratum for {self.series}: {self.text} ({self.credit})"


@cache
def errata() -> list[Erratum]:
    with Path(__file__).with_name("errata.csv").open(encoding="utf-8", newline="") as file:
        return [
            Erratum(series, date.fromisoformat(first), date.fromisoformat(last), text, credit)
            for series, first, last, text, credit in list(csv.reader(file))[1:]
        ]
