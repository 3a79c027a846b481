"""A bad version is refused with its cause, and the last good one stays."""

import re
from datetime import date, timedelta

import pytest

from rki_assets.series.silver.decisions import Request
from rki_assets_tests.series.versions import DAYS, notified, text
from rki_assets_tests.support import words_without_a_kind

GOOD = notified(1)
SWAPPED = {"Hamburg": ["Thüringen", "16"], "Thüringen": ["Hamburg", "02"]}


def changed(row, column, cell):
    rows = [list(row) for row in GOOD]
    rows[row][column] = cell
    return rows


def scaled(factor, region=None):
    return [GOOD[0]] + [
        [*row[:5], f"{float(row[5]) * (factor if region in (None, row[1]) else 1):.2f}"]
        for row in GOOD[1:]
    ]


BAD = {
    "is empty": "",
    "header and no rows": GOOD[:1],
    "HTML page": "<!DOCTYPE html>\n<html><body>Unicorn!</body></html>",
    "Git LFS pointer": "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n",
    "Line 118 has 4 cells instead of 6": text(GOOD)[:-10],
    "states do not add up to Germany": GOOD[:-3],
    "age groups do not add up to all ages": [row for row in GOOD if row[3] != "60+"],
    "ends on 2024-12-29": GOOD[:-18],
    "key is repeated: influenza_cases for region 16, age group A60+": [*GOOD, GOOD[-1]],
    "lacks the column Altersgruppe": changed(0, 3, "Alter"),
    "History is gone: 72 of the 216": [GOOD[0], *GOOD[37:]],
    "typically 10 times": scaled(10),
    "influenza_incidence for region 16 are far from": scaled(2, "Thüringen"),
    "are swapped": [[row[0], *SWAPPED.get(row[1], row[1:3]), *row[3:]] for row in GOOD],
    "In the column Fallzahl, 'viele' is not a whole number": changed(5, 4, "viele"),
    "Fallzahl in row 5: -1": changed(5, 4, "-1"),
    "'2024-W53' is not an ISO week": changed(5, 0, "2024-W53"),
    "age group 'Kinder'": changed(5, 3, "Kinder"),
    "cannot be that of 2025-01-16": notified(3),
}


def test_each_fault_is_named_and_changes_nothing(store):
    store.load("influenza", notified(0))
    good = store.values()
    for cause, content in BAD.items():
        verdict = store.load("influenza", content, DAYS[1])
        assert (verdict.status, cause in verdict.reason) == ("refused", True), verdict.reason
        assert words_without_a_kind(verdict.reason) == []
        assert store.values() == good
    assert store.rows("SELECT DISTINCT publication_date FROM bronze.influenza") == [(DAYS[0],)]
    assert store.load("influenza", GOOD, DAYS[1]).is_loaded


def test_one_week_gone_from_the_middle_is_not_taken_for_zeros(store):
    def with_states(rows):
        # Enough rows in a week that they cannot all have been corrected.
        return rows + [[*row[:3], age, "0", "0.5"] for row in rows[1::3] for age in ages]

    ages = [f"{low}-{low + 1}" for low in range(20, 32, 2)]
    store.load("influenza", with_states(notified(0, weeks=60)))
    holed = [row for row in with_states(notified(1, weeks=60)) if row[0] != "2024-W20"]
    assert "History is gone" in store.load("influenza", holed, DAYS[1]).reason


ARE = "Kalenderwoche;Bundesland;Altersgruppe;ARE_Konsultationsinzidenz\n"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("are", f"{ARE}2025-W01;Bayern;0-4;3.858\n2025-W01;Bayern;60+;969", "'3.858' is ambiguous"),
        ("are", f"{ARE}2025-W01;Bayern;0-4;3.5\n2025-W01;Bayern;60+;1.424.632", "not a number"),
        ("are", f"{ARE}2025-W01;Tirol;0-4;3", "region 'Tirol' is not known"),
        ("are", f"{ARE}2025-W01;Bayern;0-4;NA", "no values"),
        (
            "are",
            f"{ARE}2024-W52;Bayern;0-4;3\n2024-W52;Berlin;0-4;3\n2025-W01;Bayern;0-4;3",
            "seems cut",
        ),
        ("sari", "Kalenderwoche,Altersgruppe,Hospitalisierungsinzidenz\n2025-W01,0-4,3", "SARI"),
        ("wastewater", "datum,viruslast,typ\n2025-01-01,5,RSV A", "unit of viruslast is unknown"),
        ("wastewater", "datum,viruslast,normalisierung,typ\n2025-01-01,5,PMMoV,RSV A", "'pmmov'"),
        ("wastewater", "datum,viruslast\ngestern,5", "'gestern' is not a date"),
    ],
)
def test_a_first_version_is_judged_too(store, name, content, cause):
    reason = store.load(name, content).reason
    assert cause in reason and words_without_a_kind(reason) == []
    assert not store.rows("FROM silver.indicators") + store.rows("FROM gold.indicators")


def test_a_repeat_an_extra_column_and_a_large_correction_load(store):
    store.load("rsv", notified(0))
    assert store.load("rsv", notified(0), DAYS[1]).reason is None
    assert store.load("rsv", [[*row, "x"] for row in notified(2)], DAYS[2]).reason is None
    rows = notified(3)
    rows[-45:] = [[*row[:4], str(int(row[4]) * 17), row[5]] for row in rows[-45:]]
    assert store.load("rsv", rows, DAYS[3]).reason is None


def test_an_acceptance_is_for_that_file_and_not_for_its_day(store):
    store.load("rsv", notified(0))
    store.serve("rsv", DAYS[1], notified(1, weeks=6))
    assert store.update("rsv", request=Request("accept_implausible"))[DAYS[1]].accepted_implausible
    assert "replacement was refused" in store.load("rsv", notified(1, weeks=3), DAYS[1]).reason


def wastewater(weeks, viruses=("RSV A", "SARS-CoV-2"), moved=0):
    first = date(2024, 8, 21) + timedelta(moved)
    return [["datum", "typ", "viruslast", "viruslast_normalisiert"]] + [
        [str(first + timedelta(weeks=week)), virus, *[str(900 + week * 37 % 200 + len(virus))] * 2]
        for virus in viruses
        for week in range(weeks)
    ]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (wastewater(21)[:-2], "such as wastewater_sars_cov_2_normalised .* on 2025-01-01"),
        (wastewater(21, ["RSV A"]), "History is gone"),
        (wastewater(21, moved=2), r"moved by \+2 days .* Wednesdays to Fridays\.$"),
        (wastewater(22, moved=2), "to Fridays. The last, 2025-01-17, is in the future"),
        (wastewater(21, moved=-7), "moved by -7 days"),
    ],
)
def test_each_virus_counts_for_itself(store, rows, cause):
    store.load("wastewater", wastewater(20))
    reason = store.load("wastewater", rows, DAYS[1]).reason
    assert re.search(cause, reason) and words_without_a_kind(reason) == []
