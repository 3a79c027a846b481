"""A version is judged against its neighbours on both sides, and users can overrule that."""

import shutil
from dataclasses import replace
from datetime import date

import pytest

from rki_assets.errors import PlainError
from rki_assets.series.silver.decisions import Request
from rki_assets_tests.series.versions import DAYS, SERIES, notified, week_label

ACCEPT, WITHDRAW, UNDO = map(Request, ("accept_implausible", "withdraw", "undo"))


def tenfold(number):
    rows = notified(number)
    return [rows[0], *([*row[:5], f"{float(row[5]) * 10:.2f}"] for row in rows[1:])]


def with_another_band(number):
    rows = notified(number)
    extra = [[*row[:3], "15-34", "0", "1.5"] for row in rows[1::3]]
    return rows + extra


KINDS = {
    "g": notified,
    "s": lambda number: notified(number, weeks=5),
    "t": tenfold,
    "x": with_another_band,
    "c": lambda number: notified(number)[:-54],
    "r": lambda number: tenfold(1),
    "o": lambda number: notified(0),
    "e": lambda number: "",
}


def serve(store, kinds):
    for number, kind in enumerate(kinds):
        store.serve("rsv", DAYS[number], KINDS[kind](number))


def outcome(store):
    """A letter for each version: + loaded, N a new normal, A accepted, - refused."""
    query = """SELECT CASE WHEN is_new_normal THEN 'N' WHEN accepted_implausible THEN 'A'
        WHEN status = 'loaded' THEN '+' ELSE '-' END
        FROM gold.series_publications ORDER BY publication_date"""
    return "".join(letter for (letter,) in store.rows(query))


@pytest.mark.parametrize(
    ("kinds", "expected"),
    [
        pytest.param("ggss", "++--", id="two are no new normal"),
        pytest.param("ggsss", "++N++", id="old seasons are dropped for good"),
        pytest.param("gsss", "+N++", id="also after a single version"),
        pytest.param("ggttt", "++N++", id="a new unit"),
        pytest.param("ggtett", "++N-++", id="an unreadable file does not break the run"),
        pytest.param("ggttgt", "++--+-", id="a return to the old does"),
        pytest.param("gggrrr", "+++---", id="a repeated file is one vote"),
        pytest.param("tg", "+-", id="a tie goes to the earlier"),
        pytest.param("tgg", "-++", id="a first version is outvoted"),
        pytest.param("xgg", "-++", id="a first version with rows too many"),
        pytest.param("cgg", "-++", id="a first version that is cut"),
        pytest.param("gttg", "+--+", id="a first version that a later one bears out"),
        pytest.param("gxg", "+-+", id="both neighbours lack its rows"),
        pytest.param("gxxx", "++++", id="an addition that stays"),
        pytest.param("ggoo", "++--", id="older files outvote nothing"),
    ],
)
def test_a_sequence(store, kinds, expected):
    serve(store, kinds)
    store.update("rsv")
    assert outcome(store) == expected


def test_a_new_normal_arrives_week_by_week_and_says_what_changed(store):
    seen = []
    for length in range(2, 6):
        serve(store, "ggsss"[:length])
        changed = store.update("rsv")
        seen.append(outcome(store))
    assert seen == ["++", "++-", "++--", "++N++"]
    said = "A new normal, as the versions of 2025-01-30 and 2025-02-06 agree with it. History is"
    assert changed[DAYS[2]].reason.startswith(said)
    assert min(day for *_, day in store.values(DAYS[2])) == "2024-12-08"


def test_a_withdrawn_version_leaves_no_value(store, stores):
    serve(store, "gx")
    store.update("rsv")
    assert any("A15-A34" in key for key in store.values())
    verdict = store.load("rsv", notified(2), DAYS[2])
    assert verdict.is_loaded
    assert store.values(DAYS[1]) == store.values(DAYS[0])
    assert not store.rows("FROM silver.indicator_history WHERE age_group = 'A15-A34'")


def test_a_version_without_a_kept_file_is_never_withdrawn(store):
    serve(store, "t")
    store.update("rsv")
    values = store.values()
    for gone in (store.source / "rsv", store.folder.root / "raw", store.folder.root / "bronze"):
        shutil.rmtree(gone)
    for number in (1, 2, 3):
        store.load("rsv", notified(number), DAYS[number])
    assert (outcome(store), store.values(DAYS[0])) == ("+N++", values)
    with pytest.raises(PlainError, match="could not be undone"):
        store.update("rsv", request=WITHDRAW._replace(days=DAYS[:1]))


def test_accepting_means_the_newest_refused_version_however_often_it_is_asked(store):
    serve(store, "gtgs")
    for _ in range(2):
        store.update("rsv", request=ACCEPT)
        assert outcome(store) == "+-+A"
    store.update("rsv", request=UNDO)
    assert outcome(store) == "+-+-"


def test_an_accepted_version_keeps_no_later_one_out(store):
    serve(store, "gtgg")
    store.update("rsv", request=ACCEPT._replace(days=[DAYS[1]]))
    assert outcome(store) == "+A++"
    store.update("rsv", force=True, since=DAYS[3])
    assert outcome(store) == "+A++"


def test_a_withdrawal_lasts_until_it_is_undone_or_another_file_comes(store):
    serve(store, "ggg")
    store.update("rsv")
    whole = store.tables()
    for _ in range(2):
        store.update("rsv", request=WITHDRAW)
        assert (outcome(store), store.values()) == ("++-", store.values(DAYS[1]))
    assert store.update("rsv", force=True)[DAYS[2]].as_newest is None
    assert outcome(store) == "++-"
    store.update("rsv", request=UNDO)
    assert store.tables() == whole

    store.update("rsv", request=WITHDRAW)
    assert not store.load("rsv", "", DAYS[2]).is_loaded
    assert store.load("rsv", notified(1), DAYS[2]).is_loaded


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        (ACCEPT._replace(days=[DAYS[1]]), "cannot be accepted. The file is empty"),
        (WITHDRAW._replace(days=[date(2025, 1, 10)]), "2025-01-10 does not exist"),
        (UNDO._replace(days=[DAYS[0]]), "neither accepted nor withdrawn"),
        (UNDO, "nothing to undo"),
    ],
)
def test_a_request_that_cannot_be_met(store, asked, cause):
    serve(store, "ge")
    with pytest.raises(PlainError, match=cause):
        store.update("rsv", request=asked)


def curve(values, region="Bundesweit"):
    """ARE's rows, with the last value in the week before DAYS[0]."""
    return [
        [week_label(number - len(values) + 1), region, "00+", str(value)]
        for number, value in enumerate(values)
    ]


def are(*curves):
    header = ["Kalenderwoche", "Bundesland", "Altersgruppe", "ARE_Konsultationsinzidenz"]
    return [header, *(row for rows in curves for row in rows)]


FLAT = [900, 1000, 950, 1010, 990]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (are(curve([*FLAT, 9900])), "rises from 990 to 9,900"),
        (are(curve([*FLAT, 0])), "falls from 990 to 0"),
        (are(curve([*FLAT, 1000]), curve([*FLAT, 30_000], "Bremen")), "region 04"),
        (are(curve([100_001])), "more than the population"),
        pytest.param(are(curve([10, 30, 100, 350, 1200, 4800])), None, id="a steep wave"),
        pytest.param(are(curve([2, 0, 1, 0, 0, 11])), None, id="few cases"),
        pytest.param(are(curve([*FLAT, 7000, *FLAT, 9900])), None, id="it has jumped before"),
        pytest.param(are(curve([*FLAT, 980]), curve([*FLAT, 0], "Bremen")), None, id="silence"),
        pytest.param(
            are(curve([*FLAT, 9, 9, 9]), curve([*FLAT, 0, 0, 970], "Bremen")), None, id="its end"
        ),
    ],
)
def test_the_newest_value_is_judged_by_its_own_curve(store, rows, cause):
    verdict = store.load("are", rows)
    assert verdict.is_loaded if cause is None else cause in verdict.reason, verdict.reason


def weekly(store, curves, series="are"):
    """Each curve is a version, a week longer than the one before."""
    first = len(curves[0])
    for day, values in zip(DAYS, curves, strict=False):
        rows = [[week_label(at - first + 1), *row[1:]] for at, row in enumerate(curve(values))]
        store.serve("are", day, are(rows))
    store.update(series)
    return outcome(store)


def test_a_jump_that_later_versions_keep_is_real(store):
    values = [*FLAT, 20_000, 22_000, 21_000]
    assert weekly(store, [values[:length] for length in range(5, 9)]) == "+N++"


def test_a_series_whose_newest_week_is_always_low(stores):
    curves = [[*FLAT, *[1000] * number, low] for number, low in enumerate([90, 60, 110, 40, 70])]
    assert weekly(stores(), curves) == "N++++"
    assert weekly(stores(), curves, replace(SERIES["are"], may_jump=30)) == "+++++"
