"""A user's own files: their spellings, their regions and their country."""

from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandera.pandas import DataFrameModel, Field

from rki_assets import series
from rki_assets.errors import BadFileError, PlainError
from rki_assets.series.silver.decisions import Request
from rki_assets.series.spellings import is_name
from rki_assets_tests.series.versions import DAYS, text

VISITS = series.Indicator("site_visits", "Made-up visits", "cases a week")


class Sites(DataFrameModel):
    site: series.Category
    people: series.Count
    date: series.Day
    value: series.Real = Field(nullable=True)


def site_rows(file):
    rows = series.keys(series.own_region_ids(file.site), "all", file.date)
    return {VISITS: rows.assign(value=file.value)}


SITES = series.Series(
    name="sites",
    title="Made up",
    repository="sites",
    file="sites.tsv",
    model=Sites,
    to_rows=site_rows,
    to_regions=lambda file: series.own_regions(file.site, None, file.people),
)
HEADER = ["site", "people", "date", "value"]


def sites(*names, people=1000, value=5):
    return [HEADER, *([name, str(people), "2025-01-05", str(value)] for name in names)]


def regions(store):
    return store.rows("SELECT name, population FROM gold.series_regions ORDER BY 1")


def test_regions_are_those_of_the_loaded_versions_alone(store):
    store.load(SITES, sites("Aaa", "Bbb"))
    store.load(SITES, sites("Aaa", "Bbb", "Stray", people=7), DAYS[1])
    assert regions(store) == [("Aaa", 7), ("Bbb", 7), ("Stray", 7)]
    store.update(SITES, request=Request("withdraw", [DAYS[1]]))
    assert regions(store) == [("Aaa", 1000), ("Bbb", 1000)]
    store.update(SITES, request=Request("undo", [DAYS[1]]))
    assert len(regions(store)) == 3
    store.update(replace(SITES, to_regions=None, title="Edited"))
    assert regions(store) == []


@pytest.mark.parametrize(
    "names",
    [("Київ 1", "Львів 1"), ("東京 A", "大阪 A"), ("काल", "कील"), ("Łódź", "Łądź"), ("Αθήνα", "Ø")],
)
def test_names_in_any_script_stay_apart(store, names):
    assert store.load(SITES, sites(*names)).is_loaded
    assert {name for name, _ in regions(store)} == set(names) and len(store.values()) == 2


@given(st.text(min_size=1, max_size=6).filter(str.strip))
def test_any_name_gives_an_id_that_is_none_of_ours(name):
    (id_,) = series.own_region_ids(pd.Series([name]))
    assert is_name(id_) and len(id_.encode()) != 2 and not id_.isdigit()


def test_a_foreign_name_with_a_number_is_no_german_state():
    with pytest.raises(BadFileError, match="not known"):
        series.region_ids(pd.Series(["Київ 1"]))


def test_a_file_in_two_encodings_splits_no_region(store):
    old, new = text(sites("Düren", "„Große Straße“")), text(sites("Düren", "Köln")[1:])
    store.load(SITES, old.encode("cp1252") + new.replace("2025-01-05", "2024-12-29").encode())
    assert [name for name, _ in regions(store)] == ["Düren", "Köln", "„Große Straße“"]


@pytest.mark.parametrize(
    ("band", "spellings"),
    [
        ("all", ["total", "all", "Gesamt", "Insgesamt", "All ages", "00+", "0+"]),
        ("A00-A00", ["<1", "A00..00", "unter 1 Jahr", "< 1 year"]),
        ("A00-A04", ["<5", "0-4", "A00..04", "0 bis 4", "0 to 4 years", "0 bis unter 5", "≤4"]),
        ("A65+", ["65+", ">=65", "≥ 65", "ab 65", "65 Jahre und älter", "65 and over", ">64"]),
        ("A100+", ["100+", "A100+"]),
        ("unknown", ["Unbekannt", "unknown", "k.A."]),
    ],
)
def test_the_usual_spellings_of_ages(band, spellings):
    assert series.age_groups(pd.Series(spellings)).tolist() == [band] * len(spellings)


@pytest.mark.parametrize("spelling", ["Kinder", "15-4", "<0", "2024"])
def test_what_is_no_age_band_is_refused(spelling):
    with pytest.raises(BadFileError, match="not a band"):
        series.age_groups(pd.Series([spelling]))


def test_the_usual_marks_for_a_missing_number_give_no_row_and_stay_names(store):
    marks = ["X", "x", ".", "…", "*", ":", "null", "k.A.", "n/a"]
    rows = [sites(f"Site {at}", value=mark)[1] for at, mark in enumerate(marks)]
    assert store.load(SITES, [*sites("X"), *rows]).is_loaded
    assert store.values() == {("site_visits", "x", "all", "2025-01-05"): 5}


@pytest.mark.parametrize("mark", ["-", "<5"])
def test_any_other_mark_is_refused_with_the_option_that_allows_it(store, mark):
    refused = store.load(SITES, [*sites("Aaa"), sites("Bbb", value=mark)[1]])
    assert repr(mark) in refused.reason and "missing_marks" in refused.reason
    store.update(replace(SITES, missing_marks=mark))
    assert list(store.values().values()) == [5]


def test_ids_of_another_country_need_that_country(store):
    by_id = replace(
        SITES,
        to_rows=lambda file: {VISITS: site_rows(file)[VISITS].assign(region_id=file.site)},
        to_regions=None,
    )
    # More than Bremen, which is 04 here, has people.
    refused = store.load(by_id, sites("04", "48", value=900_000))
    assert "48 is no German state. Give the series its country" in refused.reason
    assert store.update(replace(by_id, country="US"))[DAYS[0]].reason is None
    with pytest.raises(PlainError, match="ISO code"):
        replace(by_id, country="Texas")


def test_no_credit_licence_or_address_is_made_up(store):
    query = "SELECT credit, licence, url FROM gold.indicators"
    store.load(SITES, sites("Aaa"))
    assert store.rows(query) == [("Made up", None, None)]
    store.update(replace(SITES, **series.BY_RKI))
    [(credit, licence, url)] = store.rows(query)
    assert (credit, licence) == ("Robert Koch-Institut, Made up", "CC-BY-4.0")
    assert url == "https://github.com/robert-koch-institut/sites"
