"""A reason keeps its kinds and figures wherever it is stored, and reads in both languages."""

import ast
import json
import re
from datetime import date
from string import Formatter

import numpy as np
import pytest

from rki_assets.errors import BadFileError
from rki_assets.reasons import Reason, from_columns, joined, to_json, without
from rki_assets.report.reasons import OF_ESTIMATES, translations
from rki_assets_tests.support import ROOT, german


def figures(wording):
    """Each with its format. Languages differ in the words that have a plural."""
    fields = (field[1:] for field in Formatter().parse(wording) if field[1])
    return {(name, spec, quoted) for name, spec, quoted in fields if "|" not in spec}


def test_every_kind_has_a_translation_with_its_figures():
    assert len(Reason) == len(Reason.__members__)
    for one in translations().values():
        assert {key for key in one.words if re.fullmatch("[A-Z_]+", key)} == {*Reason.__members__}
        assert [k for k in Reason if figures(one.words[k.name]) != figures(k.value)] == []


def test_figures_are_worded_too_and_other_words_stay():
    curve = Reason.CURVE(indicator="rsv_cases", region="09", age="all")
    value = Reason.CURVE_ON_A_DATE(curve=curve, date=date(2025, 1, 5))
    error = BadFileError(Reason.NO_NUMBER(text=np.str_("cases")))
    text = joined(
        [
            Reason.CONTRADICTED(days=Reason.BOTH(one=date(2025, 1, 16), other=date(2025, 1, 23))),
            "A check of one's {own}.",
            Reason.RISES(value=value, before=np.float64(1.5), now=np.int64(14700)),
            Reason.BAD_CELL(column="cases", cause=error),
        ]
    )
    stored = from_columns("not read", to_json(str(BadFileError(text))))
    assert stored == (
        "Withdrawn, as the versions of 2025-01-16 and 2025-01-23 contradict it. A check of one's "
        "{own}. rsv_cases for region 09, age group all, on 2025-01-05 rises from 1.5 to 14,700, "
        "far more steeply than ever before. In the column cases, 'cases' is not a number like "
        "the others."
    )
    assert german(stored) == (
        "Zurückgezogen, denn die Fassungen vom 16.01.2025 und 23.01.2025 widersprechen ihr. "
        "A check of one's {own}. rsv_cases für Region 09, Altersgruppe alle, am 05.01.2025 steigt "
        "von 1,5 auf 14.700, weit steiler als je zuvor. "
        "Spalte cases: 'cases' ist keine Zahl wie die anderen."
    )
    pieces = translations()["de"].pieces(stored)
    assert [is_ours for text, is_ours in pieces if text.strip()] == [True, False, True, True]


@pytest.mark.parametrize(
    ("reason", "english", "in_german"),
    [
        (Reason.ROWS(count=1), "1 row", "1 Zeile"),
        (Reason.ROWS(count=1001), "1,001 rows", "1.001 Zeilen"),
        (Reason.ROWS(count=0), "0 rows", "0 Zeilen"),
        (Reason.DATES_MOVED(days=-1, day="x"), "-1 day against", "-1 Tag verschoben"),
        (Reason.LINE_IS_CUT(line=9, cells=1, columns=6), "1 cell instead", "1 Zelle statt 6"),
        (Reason.REPEATS_THE_ROWS(day="x", earlier="y", cases=1), "1 new case.", "1 neuen Fall "),
        (Reason.COUNTIES_ARE_MISSING(missing=1, counties=9, ids=""), " is missing", "n fehlt"),
        (Reason.HEADER_LACKS(line=1, noun="columns", columns="a, b"), "columns a", "fehlen die"),
    ],
)
def test_one_is_singular(reason, english, in_german):
    assert english in reason and in_german in german(reason)


def test_only_a_first_sentence_of_that_kind_is_dropped():
    first, rest = Reason.REPLACEMENT_REFUSED, Reason.NO_ROWS()
    for text in (joined([first(), rest]), rest):
        assert json.loads(to_json(without(first, text))) == [{"kind": "NO_ROWS", "figures": {}}]


def calls(*folders):
    files = (path for name in folders for path in ROOT.glob(f"rki_assets/{name}/**/*.py"))
    return [
        (path.name, node)
        for path in files
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call)
    ]


def test_no_file_is_refused_in_words_that_have_no_kind():
    refusals = [
        (name, call.args[0])
        for name, call in calls("series", "infections/bronze")
        if getattr(call.func, "id", "") == "BadFileError"
    ]
    assert len(refusals) > 20
    assert [name for name, text in refusals if isinstance(text, ast.Constant | ast.JoinedStr)] == []


def test_every_reason_for_a_missing_estimate_can_be_looked_up():
    used = {
        call.func.attr
        for _, call in calls("models", "series/gold")
        if re.fullmatch(r"Reason\.\w+", ast.unparse(call.func))
    }
    assert "TOO_FEW_WINTERS" in used
    assert used <= {text.parts[0]["kind"] for text in OF_ESTIMATES}
