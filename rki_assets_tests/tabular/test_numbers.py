from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rki_assets.tabular import AmbiguousValueError, read_numbers

quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("12", "12"),
        ("007", "7"),
        ("+3", "3"),
        ("\u22123,5", "-3.5"),
        ("19.99", "19.99"),
        ("19,99", "19.99"),
        (".5", "0.5"),
        ("0,125", "0.125"),
        ("1234.567", "1234.567"),
        ("1,234.5", "1234.5"),
        ("1.234,5", "1234.5"),
        ("1.234.567", "1234567"),
        ("1 234,5", "1234.5"),
        ("1\u00a0234", "1234"),
        ("1'234.50", "1234.5"),
        ("5,-", "5"),
        ("1.234,\u2013", "1234"),
        ("\uff11\uff12", "12"),
        ("1e+06", "1000000"),
        ("1,234E+03", "1234"),
    ],
)
def test_reads(text, expected):
    assert read_numbers([text]) == {text: Decimal(expected)}


@pytest.mark.parametrize(
    "text",
    ["", "-", ".", "NaN", "inf", "1_000", "1,2,3", "12 34", "1 234.567.890", "e5", "1e999", "5 kg"],
)
def test_is_no_number(text):
    assert read_numbers([text]) == {text: None}


@pytest.mark.parametrize(
    ("other", "expected"), [("2.5", "1234"), ("2,5", "1.234"), ("1,000,000", "1234")]
)
def test_other_values_settle_the_mark(other, expected):
    assert read_numbers(["1,234", other])["1,234"] == Decimal(expected)


@pytest.mark.parametrize("others", [[], ["7"], ["2.5", "2,5"]])
def test_refuses_to_guess(others):
    with pytest.raises(AmbiguousValueError, match=r"could be 1\.234 or 1234") as caught:
        read_numbers(["1,234", *others])
    assert caught.value.text == "1,234"


def test_a_given_mark_is_the_only_one():
    assert read_numbers(["1.234", "1.5"], ",") == {"1.234": 1234, "1.5": None}


@quick
@given(
    st.lists(st.decimals(-(10**9), 10**9, places=3), min_size=1, max_size=5),
    st.sampled_from([(".", ""), (".", ","), (",", ""), (",", "."), (",", " "), (".", "'")]),
)
def test_a_column_is_read_right_or_refused(numbers, style):
    mark, group = style
    spelling = str.maketrans({".": mark, ",": group})
    written = {f"{number.normalize():,f}".translate(spelling): number for number in numbers}
    assert read_numbers(written, mark) == written
    try:
        assert read_numbers(written) == written
    except AmbiguousValueError as error:
        assert error.text[-4] in ".,"
