"""A stored reason gives its kind and its figures back, and reads in German."""

import ast
import re
from datetime import date
from string import Formatter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rki_assets.reasons import Reason
from rki_assets.report.reasons import read, translated, wordings
from rki_assets_tests.support import ROOT

SENTENCES = [kind for kind in Reason if kind.is_sentence]


def said(kind):
    fields = [field[1:] for field in Formatter().parse(kind.value) if field[1]]
    return kind(
        **{n: 12345 if spec else "It's. A 'b'" if quoted else n for n, spec, quoted in fields}
    )


def german(text):
    return " ".join(sentence for sentence, _ in translated(text, wordings()["de"]))


def names(wording):
    return sorted(re.findall(r"\{(\w+)", wording))


def test_every_kind_has_a_translation_with_its_figures():
    assert len(Reason) == len(Reason.__members__)
    for words in wordings().values():
        assert [kind for kind in Reason if names(words[kind.value]) != names(kind.value)] == []


@pytest.mark.parametrize("kind", SENTENCES, ids=lambda kind: kind.name)
def test_a_sentence_is_known_again(kind):
    assert [(one.text, one.kind) for one in read(said(kind))] == [(said(kind), kind)]


@settings(max_examples=40)
@given(st.lists(st.sampled_from(SENTENCES), min_size=2, max_size=4), st.sampled_from(" \n"))
def test_joined_sentences_come_apart_again(kinds, separator):
    assert [one.kind for one in read(separator.join(map(said, kinds)))] == kinds


def test_figures_are_worded_too():
    curve = Reason.CURVE(indicator="rsv_cases", region="09", age="all")
    value = Reason.CURVE_ON_A_DATE(curve=curve, date=date(2025, 1, 5))
    text = " ".join(
        [
            Reason.CONTRADICTED(days="2025-01-16 and 2025-01-23"),
            "A check of one's own.",
            Reason.RISES(value=value, before=1.5, now=14700),
            Reason.BAD_CELL(column="Zahl", cause=Reason.NO_NUMBER(text="cases")),
        ]
    )
    assert german(text) == (
        "Zurückgezogen, denn die Fassungen vom 16.01.2025 und 23.01.2025 widersprechen ihr. "
        "A check of one's own. rsv_cases für Region 09, Altersgruppe alle, am 05.01.2025 steigt "
        "von 1,5 auf 14.700, weit steiler als je zuvor. "
        "Spalte Zahl: 'cases' ist keine Zahl wie die anderen."
    )
    assert [is_ours for _, is_ours in translated(text, wordings()["de"])] == [
        True,
        False,
        True,
        True,
    ]


def test_no_file_is_refused_in_words_that_have_no_kind():
    files = (
        path
        for name in ("series", "infections/bronze")
        for path in ROOT.glob(f"rki_assets/{name}/**/*.py")
    )
    calls = [
        (path.name, node.args[0])
        for path in files
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "BadFileError"
    ]
    assert len(calls) > 20
    assert [name for name, words in calls if isinstance(words, ast.Constant | ast.JoinedStr)] == []
