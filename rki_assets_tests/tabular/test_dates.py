from datetime import date
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rki_assets.tabular import AmbiguousValueError, DateReader


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-05",
        "2024/3/5",
        "2024-03-05T23:59:59.123Z",
        "2024-03-05 11:30\u202fPM",
        "20240305",
        "202403051230",
        "20240305T123000",
        "05.03.2024",
        "5.3.24, 08:15 Uhr",
        "5 Mar 2024",
        "05-Mar-24",
        "05MAR2024",
        "5. MÄRZ 2024",
        "Dienstag, 5. März 2024",
        "March 5th, 2024",
        "Tuesday, March 5, 2024",
        "1709640000000",
    ],
)
def test_reads(text):
    assert DateReader().read([text]) == {text: date(2024, 3, 5)}


@pytest.mark.parametrize(
    "text", ["", "soon", "2023-02-29", "2024-13-01", "31/31/2024", "5 Foo 2024", "2024", "45356"]
)
def test_names_no_day(text):
    assert DateReader().read([text]) == {text: None}


@pytest.mark.parametrize(
    ("other", "expected"), [("13/01/2024", date(2024, 2, 1)), ("01/13/2024", date(2024, 1, 2))]
)
def test_other_dates_settle_the_order_also_for_later_batches(other, expected):
    reader = DateReader()
    reader.read([other])
    assert reader.read(["01/02/2024"]) == {"01/02/2024": expected}


@pytest.mark.parametrize("texts", [["01/02/2024"], ["13/01/2024", "01/13/2024"], ["24-01-05"]])
def test_refuses_to_guess(texts):
    with pytest.raises(AmbiguousValueError) as caught:
        DateReader().read(texts)
    assert caught.value.text == texts[-1]


@pytest.mark.parametrize("text", ["01/02/2024", "01.02.2024", "01-02-24"])
def test_a_given_order_is_followed(text):
    assert DateReader(day_first=True).read([text])[text] == date(2024, 2, 1)
    assert DateReader(day_first=False).read([text])[text] == date(2024, 1, 2)


@pytest.mark.parametrize(
    "text", ["2020-10-01T23:00:00Z", "2020/10/01 23:00:00 UTC", "1601593200000"]
)
def test_an_instant_gives_its_day_in_the_zone(text):
    assert DateReader(zone=ZoneInfo("Europe/Berlin")).read([text])[text] == date(2020, 10, 2)
    assert DateReader().read([text])[text] == date(2020, 10, 1)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.dates(date(1950, 1, 1), date(2049, 12, 31)), min_size=1, max_size=4),
    st.sampled_from(["%Y-%m-%d", "%d.%m.%y", "%d/%m/%Y", "%m/%d/%Y", "%y-%m-%d", "%d %B %Y"]),
)
def test_a_column_is_read_right_or_refused(days, style):
    written = {day.strftime(style): day for day in days}
    try:
        assert DateReader().read(written) == written
    except AmbiguousValueError:
        assert style == "%y-%m-%d" or ("/" in style and all(day.day <= 12 for day in days))
