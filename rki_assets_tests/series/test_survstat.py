"""A series of one's own whose versions are downloads from SurvStat."""

from datetime import date

import pytest

from rki_assets import series
from rki_assets_tests.forecast_file.files import survstat
from rki_assets_tests.series.versions import DAYS

CASES = series.Indicator("noro_cases", "Made-up cases", "cases a week")
NORO = series.Series(
    name="noro",
    title="Made up",
    repository="noro",
    file="Data.csv",
    model=series.SurvStat,
    to_rows=lambda file: {
        CASES: series.keys(series.region_ids(file.group), "all", file.date).assign(value=file.value)
    },
)


@pytest.mark.parametrize("is_turned", [False, True])
def test_a_download_loads_as_it_comes(store, tmp_path, is_turned):
    attributes, weeks = (
        ["Bundesland", "Meldejahr mit -woche"],
        ["2024-KW52", "2025-KW01", "2025-KW02"],
    )
    values = [[7, 9, 0], [0, 2, 0]]
    path = survstat(tmp_path / "s.zip", attributes, ["Bayern", "Bremen"], weeks, values, is_turned)
    store.load(NORO, path.read_bytes())
    assert store.rows("SELECT region_id, date, value FROM silver.indicators ORDER BY ALL") == [
        ("04", date(2024, 12, 29), 0),
        ("04", date(2025, 1, 5), 2),
        ("09", date(2024, 12, 29), 7),
        ("09", date(2025, 1, 5), 9),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("date,value\n2025-01-05,1\n2024-12-29,2\n", "does not start as a download"),
        ("Kreis\tMeldejahr mit -woche\n\t2024-KW52\t2025-KW01\nBayern\t1\t2\nBremen\t1", "cut"),
        ("Kreis\tMeldejahr mit -woche\n\t2024-KW52\t2024-KW53\nBayern\t1\t2\n", "2024-W53"),
    ],
)
def test_anything_else_is_refused(store, content, cause):
    store.serve(NORO.name, DAYS[0], content)
    assert cause in store.parse(NORO)[DAYS[0]][0].problem
