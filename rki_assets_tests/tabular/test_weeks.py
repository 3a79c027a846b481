from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rki_assets.tabular.weeks import Week, read_week

DAYS = st.dates(date(1950, 1, 1), date(2098, 1, 1))


@given(DAYS)
def test_an_iso_week_ends_on_its_sunday(day):
    assert read_week(f"{day:KW %V/%G}").end() == day + timedelta(6 - day.weekday())


@given(DAYS)
def test_an_mmwr_week_belongs_to_the_year_of_its_wednesday(day):
    wednesday = day + timedelta((2 - day.weekday()) % 7)
    week = Week(wednesday.year, (wednesday.timetuple().tm_yday + 6) // 7)
    assert week.end("mmwr") == wednesday + timedelta(3)


def test_only_some_years_have_a_week_53():
    def years(calendar):
        return [year for year in range(2010, 2028) if Week(year, 53).end(calendar)]

    assert (years("iso"), years("mmwr")) == ([2015, 2020, 2026], [2014, 2020, 2025])


@pytest.mark.parametrize("text", ["2026-W54", "2026-W00", "2026.1", "KW 5", "2026", "2026-01-05"])
def test_what_is_no_week(text):
    assert read_week(text) is None
