"""Any order, reruns, replaced versions and losses end in the same tables."""

import gzip
import hashlib
import json
import lzma
import shutil
import tarfile
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rki_assets.errors import PlainError
from rki_assets.series.raw.shelf import Look, Shelf
from rki_assets.series.silver import merging, shared_tables
from rki_assets.series.silver.decisions import Request
from rki_assets.series.status import status_of
from rki_assets_tests.series.versions import DAYS, SERIES, notified, text

KINDS = {
    "good": notified,
    "repeat": lambda number: notified(max(number - 1, 0)),
    "running": lambda number: notified(number + 1),
    "short": lambda number: notified(number, weeks=5),
    "long": lambda number: notified(number, weeks=20),
    "empty": lambda number: "",
}


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    kinds=st.lists(st.sampled_from(list(KINDS)), min_size=6, max_size=6),
    order=st.permutations(range(6)),
)
@pytest.mark.slow
def test_the_order_of_arrival_leaves_no_trace(stores, kinds, order):
    at_once, one_by_one = stores(), stores()
    for number in order:
        at_once.serve("rsv", DAYS[number], KINDS[kinds[number]](number))
        one_by_one.load("rsv", KINDS[kinds[number]](number), DAYS[number])
    verdicts = at_once.update("rsv")
    assert one_by_one.tables() == at_once.tables()
    bronze = "FROM bronze.rsv ORDER BY ALL"
    assert one_by_one.rows(bronze) == at_once.rows(bronze)
    for number, day in enumerate(DAYS):
        if verdicts[day].is_loaded:
            found = [v for key, v in one_by_one.values(day).items() if key[0] == "rsv_cases"]
            assert sorted(found) == sorted(int(row[4]) for row in KINDS[kinds[number]](number)[1:])


def test_a_version_is_withdrawn_once_an_earlier_one_shows_what_it_lacks(store):
    assert store.load("rsv", notified(1, weeks=5), DAYS[1]).is_loaded
    store.serve("rsv", DAYS[0], notified(0))
    assert [one.status for one in store.update("rsv").values()] == ["loaded", "refused"]
    assert store.values() == store.values(DAYS[0])
    assert store.rows("SELECT DISTINCT publication_date FROM bronze.rsv") == [(DAYS[0],)]


@pytest.fixture
def three(store):
    for number in range(3):
        store.serve("rsv", DAYS[number], notified(number))
    store.update("rsv")
    return store


def test_only_changed_rows_are_stored_and_a_rerun_does_nothing(three):
    # Each version adds a week and revises two, of 9 rows and 2 indicators each.
    counts = "SELECT count(*), count(valid_to) FROM silver.indicator_history"
    assert three.rows(counts) == [(18 * (12 + 3 + 3), 18 * 4)]
    before = three.tables()
    assert three.update("rsv") == {}
    three.serve("rsv", DAYS[1], notified(1))
    assert three.update("rsv") == {}
    assert list(three.update("rsv", force=True, since=DAYS[1])) == DAYS[1:3]
    assert three.tables() == before


def test_raw_keeps_every_file_with_its_hash_and_licence(three):
    served = three.serve("rsv", DAYS[1], "oops").read_bytes()
    three.update("rsv")
    raw = three.folder.root / "raw" / "rsv"
    log = [json.loads(line) for line in (raw / "log.jsonl").read_text().splitlines()]

    def unpacked(entry):
        return gzip.decompress((raw / entry["file"]).read_bytes())

    assert [entry["licence"] for entry in log] == ["CC-BY-4.0"] * 4
    for entry in log:
        assert hashlib.sha256(unpacked(entry)).hexdigest() == entry["sha256"]
    assert unpacked(log[-1]) == served


def test_a_file_that_comes_packed_is_kept_as_it_is(store):
    served = store.serve("rsv", DAYS[0], lzma.compress(text(notified(0)).encode()))
    assert store.update("rsv")[DAYS[0]].is_loaded
    assert next(store.folder.root.glob("raw/rsv/*.tsv")).read_bytes() == served.read_bytes()


def test_versions_that_come_one_by_one_end_as_those_that_come_at_once(stores):
    """The sequence is longer than the stretch that a new version has judged again."""
    kinds = ["good", "short", "good", "good", "long", "good", "short", "empty"]
    kinds += ["short", "short", "short", "good", "long"]
    at_once, one_by_one = stores(), stores()
    for number, kind in enumerate(kinds):
        day = DAYS[0] + timedelta(weeks=number)
        at_once.serve("rsv", day, KINDS[kind](number))
        one_by_one.load("rsv", KINDS[kind](number), day)
    assert sum(one.is_new_normal for one in at_once.update("rsv").values()) == 1
    assert one_by_one.tables() == at_once.tables()


def test_a_good_replacement_is_taken_and_a_bad_one_is_not(three, stores):
    assert three.load("rsv", notified(0), DAYS[1]).reason is None
    assert three.values(DAYS[1]) == three.values(DAYS[0]) != three.values(DAYS[2])
    before = three.tables()[shared_tables.HISTORY.name]
    verdict = three.load("rsv", "", DAYS[1])
    assert (verdict.status, verdict.reason) == (
        "loaded",
        "A replacement was refused. The file is empty.",
    )
    assert three.tables()[shared_tables.HISTORY.name] == before


def test_a_lost_warehouse_comes_back_from_the_kept_files(three):
    before = three.tables()
    three.database.close()
    three.folder.warehouse.unlink()
    shutil.rmtree(three.source / "rsv")
    three.update("rsv")
    assert three.tables() == before


def test_an_accepted_version_stays_so_when_an_earlier_one_is_replaced(three):
    three.load("rsv", notified(3, weeks=5), DAYS[3])
    assert three.update("rsv", request=Request("accept_implausible"))[DAYS[3]].accepted_implausible
    three.load("rsv", notified(0), DAYS[1])
    assert three.update("rsv", force=True)[DAYS[3]].accepted_implausible


def test_history_outlasts_raw_and_bronze(three, stores):
    three.load("rsv", notified(4), DAYS[4])
    whole = stores()
    shutil.copytree(three.source, whole.source, dirs_exist_ok=True)
    for gone in (three.source / "rsv", three.folder.root / "raw", three.folder.root / "bronze"):
        shutil.rmtree(gone)
    for store in (three, whole):
        store.load("rsv", notified(2), DAYS[3])
    assert three.tables() == whole.tables()


def test_a_torn_log_and_deleted_files_are_made_good(three):
    before = three.tables()
    log = three.folder.root / "raw" / "rsv" / "log.jsonl"
    log.write_bytes(log.read_bytes()[:-30])
    for layer in ("raw", "bronze"):
        next(three.folder.root.glob(f"{layer}/rsv/{DAYS[0]}*")).unlink()
    three.update("rsv")
    assert three.tables() == before
    assert list(Shelf(three.folder, "rsv").entries()) == DAYS[:3]
    assert three.rows("SELECT count(DISTINCT publication_date) FROM bronze.rsv") == [(3,)]


def test_a_damaged_raw_file_is_not_tried_for_ever(three):
    before = three.tables()
    next(three.folder.root.glob(f"raw/rsv/{DAYS[1]}*")).write_text("rotten")
    three.database.close()
    three.folder.warehouse.unlink()
    shutil.rmtree(three.folder.root / "bronze")
    assert "--force" in three.update("rsv")[DAYS[1]].reason
    assert three.update("rsv") == {}
    three.update("rsv", force=True)
    assert three.tables() == before


def test_a_load_that_breaks_off_leaves_the_last_state(three, monkeypatch):
    before, bronze = three.tables(), three.rows("FROM bronze.rsv")
    with monkeypatch.context() as patch:
        patch.setattr(merging, "view_of", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            three.load("rsv", notified(0), DAYS[1])
    assert (three.tables(), three.rows("FROM bronze.rsv")) == (before, bronze)
    assert list(three.update("rsv")) == [DAYS[1]]


def test_an_archive_serves_as_a_folder_does(three, stores):
    packed = stores()
    with tarfile.open(packed.source / "rsv.tar.xz", "w:xz") as archive:
        archive.add(three.source / "rsv", "rsv")
    packed.update("rsv")
    assert packed.tables() == three.tables()
    content = (packed.source / "rsv.tar.xz").read_bytes()
    (packed.source / "rsv.tar.xz").write_bytes(content[: len(content) // 2])
    with pytest.raises(PlainError, match="rsv cannot be read"):
        packed.update("rsv")


def test_two_files_for_a_day_and_simulated_among_real_ones_are_errors(three):
    other = shutil.copy(three.source / "rsv" / f"{DAYS[0]}.tsv", three.source / "rsv" / "x")
    other = other.rename(other.with_name(f"{DAYS[0]}.csv"))
    with pytest.raises(PlainError, match="two files of rsv for 2025-01-09"):
        three.update("rsv")
    other.rename(other.with_name(f"{DAYS[3]}_simulated.tsv"))
    with pytest.raises(PlainError, match="Simulated and real"):
        three.update("rsv")


@pytest.mark.parametrize(
    ("today", "looked", "state"),
    [(8, 8, "current"), (10, 10, "late"), (35, 35, "late"), (50, 3, "late"), (400, 43, "ended")],
)
def test_a_series_has_ended_only_if_its_source_was_seen_to_be_silent(three, today, looked, state):
    start = datetime(2025, 1, 23, 12, tzinfo=UTC)
    look = Look(at=start + timedelta(looked), newest_offered=DAYS[2])
    verdicts = shared_tables.verdicts(three.database.connection, "rsv")
    assert status_of(SERIES["rsv"], verdicts, look, DAYS[2] + timedelta(today)).state == state


@pytest.mark.parametrize(
    ("files", "state"),
    [
        pytest.param([0, 1, 2, 3], "current", id="new values"),
        pytest.param([0, 1, 1, 1], "late", id="a file is repeated"),
        pytest.param([None, None, None, 0], "late", id="only a stale file"),
        pytest.param([0, None, None, 1], "late", id="newer, and still stale"),
        pytest.param([0, 1, 3, 3], "late", id="a running week is only repeated"),
    ],
)
def test_the_state_follows_the_newest_values(store, files, state):
    for day, number in zip(DAYS, files, strict=False):
        if number is not None:
            store.serve("rsv", day, notified(number))
    verdicts = store.update("rsv")
    assert all(one.is_loaded for one in verdicts.values())
    assert status_of(SERIES["rsv"], verdicts, None, DAYS[3] + timedelta(4)).state == state
