"""A simulated series of one's own, in which one state after another falls silent for two weeks."""

from datetime import date, timedelta

import feedparser

from rki_assets_tests.support import Project

TITLE = "<b>Wards</b> & ```@all \x01"
DECLARATION = f"""
from pandera.pandas import DataFrameModel
from rki_assets.series import Category, Count, Day, Indicator, Series, keys, region_ids

class File(DataFrameModel):
    day: Day
    state: Category
    cases: Count

CASES = Indicator("ward_cases", {TITLE!r}, "cases a week", gets_forecast=False)

def to_rows(file):
    return {{CASES: keys(region_ids(file.state), "all", file.day).assign(value=file.cases)}}

WARDS = Series(name="wards", title="W", repository="w", file="w.csv", model=File, to_rows=to_rows)
"""
SUNDAYS = [date(2024, 1, 7) + timedelta(weeks=week) for week in range(40)]
SILENT = {"Bremen": (24, 25), "Hessen": (28, 29), "Berlin": (32, 33)}


class Wards(Project):
    def __init__(self, root, url):
        super().__init__(root / "data", root / "source")
        (self.source / "wards").mkdir(parents=True, exist_ok=True)
        (root / "wards.py").write_text(DECLARATION)
        self.environment |= {
            "RKI_OWN_SERIES": str(root / "wards.py"),
            "RKI_SERIES_SOURCE": str(self.source),
            "RKI_WEBHOOK_URL": url,
        }

    def serve(self, *weeks):
        for last in weeks:
            rows = [
                f"{SUNDAYS[week]},{state},{0 if week in silent else 90 + week % 7 + len(state)}"
                for week in range(last + 1)
                for state, silent in {**SILENT, "Bayern": ()}.items()
            ]
            name = f"{SUNDAYS[last] + timedelta(4)}_simulated.csv"
            (self.source / "wards" / name).write_text("\n".join(["day,state,cases", *rows]))
        return self

    def feed(self, name="signals.atom"):
        parsed = feedparser.parse(self.folder.published / name, sanitize_html=False)
        assert (parsed.bozo, parsed.version) == (False, "atom10")
        return parsed
