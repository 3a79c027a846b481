"""The sentences that formats 1 to 3 stored get their kinds and figures."""

from string import Formatter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rki_assets.reasons import Reason
from rki_assets.warehouse.old_reasons import read, wordings
from rki_assets_tests.support import german

SENTENCES = [kind for kind, old in wordings().items() if old.endswith((".", ":"))]


def figures(kind):
    fields = [field[1:] for field in Formatter().parse(wordings()[kind]) if field[1]]
    return {n: 12000 if spec else "It's. A 'b'" if quoted else n for n, spec, quoted in fields}


def as_stored(kind):
    return wordings()[kind].format(**figures(kind))


def test_every_old_sentence_is_known_again_and_can_still_be_worded():
    for kind in SENTENCES:
        assert read(as_stored(kind)).parts == [{"kind": kind.name, "figures": figures(kind)}]
    assert all(german(kind(**figures(kind))) for kind in wordings())


@settings(max_examples=40)
@given(st.lists(st.sampled_from(SENTENCES), min_size=2, max_size=4), st.sampled_from(" \n"))
def test_joined_sentences_come_apart_again(kinds, between):
    parts = read(between.join(map(as_stored, kinds))).parts
    assert [Reason[part["kind"]] for part in parts[::2]] == kinds
    assert set(parts[1::2]) == {between}


@pytest.mark.parametrize(
    ("old", "in_german"),
    [
        (
            "A check of one's own.  rsv_cases for region 09, age group all, on 2025-01-05 rises "
            "from 1.5 to 14,700, far more steeply than ever before. No full stop",
            "A check of one's own.  rsv_cases für Region 09, Altersgruppe alle, am 05.01.2025 "
            "steigt von 1,5 auf 14.700, weit steiler als je zuvor. No full stop",
        ),
        (
            "Reported before 2020-01-01, and so in the totals but in no daily series: 1 row.",
            "Gemeldet vor dem 01.01.2020 und daher in den Summen, aber in keiner Tagesreihe: "
            "1 Zeile.",
        ),
        (
            "The file breaks RKI's schema. The first faults: line 2, column A: 'x'; line 3, "
            "column B: ''.",
            "Die Datei verletzt das Schema des RKI. Die ersten Fehler: Zeile 2, Spalte A: 'x'; "
            "Zeile 3, Spalte B: ''.",
        ),
        ("It retracts 007 of 9 cases.", "It retracts 007 of 9 cases."),
    ],
)
def test_no_word_is_lost(old, in_german):
    assert (read(old), german(read(old))) == (old, in_german)
