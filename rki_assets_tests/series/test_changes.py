"""A publisher changes a file, or a user a declaration, and no history is lost."""

import re
from dataclasses import replace
from datetime import date, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pandera.pandas import DataFrameModel

from rki_assets import series
from rki_assets.errors import PlainError
from rki_assets.series.own import with_rkis
from rki_assets.series.silver import shared_tables
from rki_assets.series.silver.decisions import Request
from rki_assets_tests.series.versions import DAYS, SERIES, notified

BEDS = series.Indicator("ward_beds", "Made-up beds", "beds")
STAFF = series.Indicator("ward_staff", "Made-up staff", "people")
SUNDAYS = [DAYS[0] + timedelta(7 * week - 4) for week in range(-20, 6)]


class Ward(DataFrameModel):
    date: series.Day
    beds: series.Count
    staff: series.Count


def ward_rows(file):
    rows = series.keys("00", "all", file.date)
    return {BEDS: rows.assign(value=file.beds), STAFF: rows.assign(value=file.staff)}


WARD = series.Series(
    name="ward", title="Made up", repository="w", file="w.tsv", model=Ward, to_rows=ward_rows
)


def ward(number, header="date beds staff", staff=None):
    """`staff` takes the place of every cell in that column."""
    rows = [
        [str(day), str(100 + 37 * week % 23), str(40 + 11 * week % 7) if staff is None else staff]
        for week, day in enumerate(SUNDAYS[: 21 + number])
    ]
    return [header.split(), *(row[: len(header.split())] for row in rows)]


def with_versions(store, count=3):
    for number in range(count):
        store.serve("ward", DAYS[number], ward(number))
    store.update(WARD)
    return store.rows("FROM silver.indicator_history ORDER BY ALL")


def of(store, indicator, day="2100-01-01"):
    return {key[3]: value for key, value in store.values(day).items() if key[0] == indicator.name}


def verdicts(store, name="ward"):
    return list(shared_tables.verdicts(store.database.connection, name).values())


def ended_on(store):
    return dict(store.rows("SELECT indicator, ended_on FROM gold.indicators"))


@pytest.mark.parametrize(
    "change",
    [{"header": "date beds"}, {"header": "date beds crew"}, {"staff": ""}, {"staff": "NA"}],
)
def test_an_indicator_whose_column_is_gone_or_empty_ends_and_the_other_goes_on(store, change):
    with_versions(store)
    staff = of(store, STAFF)
    first, second = (store.load(WARD, ward(number, **change), DAYS[number]) for number in (3, 4))
    assert first.took_newest_file and "no values of ward_staff" in first.reason
    assert (second.took_newest_file, second.reason) == (True, None)
    assert of(store, STAFF) == staff and len(staff) == 23
    assert of(store, BEDS)[str(SUNDAYS[24])] == 100 + 37 * 24 % 23
    assert ended_on(store) == {"ward_beds": None, "ward_staff": DAYS[3]}

    assert store.load(WARD, ward(5), DAYS[5]).took_newest_file
    assert len(of(store, STAFF)) == 26 and ended_on(store)["ward_staff"] is None


def test_a_left_out_row_is_no_0_where_the_whole_column_is_gone(store):
    store.load("influenza", notified(0))
    before = {key: value for key, value in store.values().items() if key[0] == "influenza_cases"}
    assert store.load("influenza", [row[:4] + row[5:] for row in notified(1)], DAYS[1]).is_loaded
    assert {k: v for k, v in store.values().items() if k[0] == "influenza_cases"} == before


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (ward(3, "date cots crew"), "lacks the column beds. The header lacks the column staff"),
        ([*ward(3)[:-1], [str(SUNDAYS[23]), "100", ""]], "staff has no value in row 24"),
    ],
)
def test_a_file_without_any_values_or_with_a_gap_is_still_refused(store, content, cause):
    with_versions(store)
    assert cause in store.load(WARD, content, DAYS[3]).reason
    assert len(of(store, BEDS)) == 23


def test_a_column_that_no_indicator_depends_on_alone_must_be_there(store):
    def summed(file):
        total = file[["beds", "staff"]].sum(axis=1)
        return {BEDS: series.keys("00", "all", file.date).assign(value=total)}

    verdict = store.load(replace(WARD, to_rows=summed), ward(0, "date beds"))
    assert (verdict.status, verdict.reason) == ("refused", "The header lacks the column staff.")


@pytest.mark.slow
@settings(max_examples=6, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(order=st.permutations(range(5)), gone=st.sets(st.integers(0, 4), min_size=1))
def test_ended_indicators_are_the_same_in_any_order_of_loading(stores, order, gone):
    stepwise, at_once = stores(), stores()
    for number in order:
        content = ward(number, "date beds") if number in gone else ward(number)
        stepwise.load(WARD, content, DAYS[number])
        at_once.serve("ward", DAYS[number], content)
    at_once.update(WARD)
    assert stepwise.tables() == at_once.tables()
    assert all(one.took_newest_file for one in verdicts(at_once))


class Misspelled(DataFrameModel):
    date: series.Day
    beds: series.Count
    satff: series.Count


class Undated(DataFrameModel):
    day: series.Day
    beds: series.Count


def misspelled_rows(file):
    return ward_rows(file.rename(columns={"satff": "staff"}))


def refusing(file):
    return {BEDS: series.keys(series.region_ids(file.beds.astype(str)), "all", file.date)}


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"model": Misspelled, "to_rows": misspelled_rows}, "lacks the column satff"),
        ({"model": Undated}, "lacks the column day"),
        ({"to_rows": refusing}, "is not known"),
        ({"to_rows": lambda file: file.nothing}, "AttributeError"),
        ({"max_megabytes": 1e-5}, "larger than"),
    ],
)
def test_a_declaration_that_cannot_read_a_loaded_version_removes_nothing(store, edit, cause):
    history = with_versions(store)
    store.update(replace(WARD, **edit))
    assert store.rows("FROM silver.indicator_history ORDER BY ALL") == history
    assert [one.is_unreadable and cause in one.reason for one in verdicts(store)] == [True] * 3
    store.update(WARD)
    assert [(one.took_newest_file, one.reason) for one in verdicts(store)] == [(True, None)] * 3


def test_stricter_rules_keep_what_was_loaded_until_a_user_asks(store):
    history, strict = with_versions(store), replace(WARD, checks=[lambda rows: "Never right."])
    store.update(strict)
    assert store.load(strict, ward(3), DAYS[3]).status == "refused"
    assert store.rows("FROM silver.indicator_history ORDER BY ALL") == history
    assert verdicts(store)[0].reason == "Kept, as it was loaded before. Never right."
    store.update(strict, request=Request("undo", [DAYS[2]]))
    assert [one.status for one in verdicts(store)] == ["loaded", "loaded", "refused", "refused"]
    store.update(WARD)
    assert [(one.is_loaded, one.is_decided) for one in verdicts(store)] == [(True, False)] * 4


def test_new_files_still_withdraw_a_version_when_the_code_changes_with_them(store):
    store.load(WARD, [row for at, row in enumerate(ward(0)) if not 3 < at < 12])
    for number in (1, 2):
        store.serve("ward", DAYS[number], ward(number))
    store.update(replace(WARD, may_lag=3))
    assert [one.status for one in verdicts(store)] == ["refused", "loaded", "loaded"]


def test_a_declaration_of_ones_own_takes_the_place_of_ours_and_keeps_the_history(store):
    def renamed(number):
        header, *rows = notified(number)
        return [[name.replace("Meldewoche", "Woche") for name in header], *rows]

    store.load("rsv", notified(0))
    first = store.values()
    assert store.load("rsv", renamed(1), DAYS[1]).status == "refused"
    mine = replace(SERIES["rsv"], also_called={"Meldewoche": "Woche"})
    with pytest.raises(PlainError, match="or give it replaces_rkis=True"):
        with_rkis([mine])
    mine = replace(mine, replaces_rkis=True)
    assert [one for one in with_rkis([mine]) if one.name == "rsv"] == [mine]
    store.update(mine)
    assert [one.took_newest_file for one in verdicts(store, "rsv")] == [True, True]
    assert store.values(DAYS[0]) == first and len(store.values()) > len(first)

    both = store.values()
    store.update("rsv")
    assert store.values() == both and verdicts(store, "rsv")[1].is_unreadable


@pytest.mark.parametrize("weeks", [3, 6, 15])
@pytest.mark.parametrize("late", [["Alpha"], ["Alpha", "Beta"]])
def test_weeks_that_arrive_late_withdraw_no_first_version(store, weeks, late):
    class Places(DataFrameModel):
        date: series.Day
        place: series.Category
        beds: series.Count

    def rows(file):
        keys = series.keys(series.own_region_ids(file.place), "all", file.date)
        return {BEDS: keys.assign(value=file.beds)}

    for number in range(3):
        lines = [
            [day, place, beds]
            for place in ("Alpha", "Beta")
            for day, beds, _ in ward(number)[1 : -weeks if place in late and not number else None]
        ]
        store.serve("ward", DAYS[number], [["date", "place", "beds"], *lines])
    store.update(replace(WARD, model=Places, to_rows=rows))
    assert [one.reason for one in verdicts(store)] == [None] * 3


def test_a_running_week_that_is_repeated_is_neither_whole_nor_a_fall(store):
    def with_running_week(number):
        header, *rows = notified(number + 1)
        return [header, *rows[:-9], *([*row[:4], "0", "0"] for row in rows[-9:])]

    for day in DAYS[:2]:
        assert store.load("rsv", with_running_week(0), day).reason is None
    running = "SELECT DISTINCT date FROM silver.indicators WHERE is_partial"
    assert store.rows(running) == [(date(2025, 1, 12),)]
    assert store.load("rsv", with_running_week(2), DAYS[2]).reason is None
    assert store.rows(running) == [(date(2025, 1, 26),)]


def taking(name):
    taken = series.Indicator(name, "Made up", "beds")
    return replace(WARD, to_rows=lambda file: {taken: ward_rows(file)[BEDS]})


@pytest.mark.parametrize("name", ["covid_cases", "rsv_cases", "wastewater_rsv_a_normalised"])
def test_the_name_of_one_of_rkis_indicators_is_refused_before_that_is_loaded(store, name):
    with pytest.raises(PlainError, match=re.escape(f"{name} belongs to one of RKI's series")):
        store.load(taking(name), ward(0))
    assert store.values() == {}


def test_a_users_indicator_gives_way_to_one_that_rki_adds(store):
    store.load(taking("sari_hmpv_incidence"), ward(0))
    own = sorted(store.values().values())
    header = ["Kalenderwoche", "Altersgruppe", "SARI", "Hospitalisierungsinzidenz"]
    assert store.load("sari", [header, ["2025-W01", "00+", "HMPV", "0.5"]]).is_loaded
    owners = "SELECT indicator, series FROM gold.indicators ORDER BY 1"
    assert store.rows(owners) == [
        ("sari_hmpv_incidence", "sari"),
        ("sari_hmpv_incidence_yours", "ward"),
    ]
    assert store.rows("SELECT value FROM silver.sari") == [(0.5,)]
    assert [value for (value,) in store.rows("SELECT value FROM silver.ward ORDER BY 1")] == own
