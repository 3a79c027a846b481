"""Fetching from a real git server."""

import random
from dataclasses import replace

import pytest

from rki_assets.errors import PlainError
from rki_assets.series.raw import origins
from rki_assets.series.raw.shelf import Shelf
from rki_assets.sources import git
from rki_assets_tests.series import git_server
from rki_assets_tests.series.versions import DAYS, SERIES, notified, text

RSV = SERIES["rsv"]


def version(number):
    return text(notified(number)).encode()


def test_versions_come_in_bulk_and_a_new_tag_alone_the_next_time(store, github):
    large = random.Random(0).randbytes(1 << 20)
    github.publish(RSV, {DAYS[n]: {RSV.file: version(n), "large.bin": large} for n in range(5)})
    github.publish(RSV, dict.fromkeys(["2025-01-01_pre", "20250102", "2999-01-01"], b"x"))
    assert [one.status for one in store.update("rsv", github.url).values()] == ["loaded"] * 5
    assert len(github.requests) == 6
    assert github.bytes_sent < 50_000

    github.requests.clear()
    assert store.update("rsv", github.url) == {}
    assert len(github.requests) == 1

    github.publish(RSV, {DAYS[5]: version(5)})
    assert list(store.update("rsv", github.url)) == [DAYS[5]]
    assert len(github.requests) == 1 + 6
    shelf = Shelf(store.folder, "rsv")
    kept = [shelf.file_of(entry).read_bytes() for (entry,) in shelf.entries().values()]
    assert kept == [version(number) for number in range(6)]


def test_a_moved_tag_an_annotated_tag_and_a_tag_without_the_file(store, github):
    github.publish(RSV, {DAYS[0]: {"README.md": b"soon"}, DAYS[1]: version(0)})
    first = store.update("rsv", github.url)
    assert (first[DAYS[0]].status, first[DAYS[1]].status) == ("missing", "loaded")
    assert "has no file IfSG_RSVfaelle.tsv" in first[DAYS[0]].reason
    github.publish(RSV, {DAYS[1]: version(1), "newest": version(2)})
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    git_server.git(github.repository(RSV), *author, "tag", "-m", "x", str(DAYS[2]), "newest")
    newest = {day: str(one.newest_date) for day, one in store.update("rsv", github.url).items()}
    assert newest == {DAYS[1]: "2025-01-12", DAYS[2]: "2025-01-19"}


def test_a_file_past_the_limit_is_not_kept_and_hides_no_other(store, github, monkeypatch):
    monkeypatch.setattr(origins, "MAX_BYTES", 10_000)
    files = [version(0), version(1) * 3, {"other": b"x"}, {"other": b"x"}, version(4)]
    github.publish(RSV, dict(zip(DAYS, files, strict=False)))
    verdicts = list(store.update("rsv", github.url).values())
    assert [one.is_loaded for one in verdicts] == [True, False, False, False, True]
    assert "larger than a series' limit" in verdicts[1].reason
    assert len(list(store.folder.root.glob("raw/rsv/*.tsv"))) == 2


def test_a_first_load_goes_back_so_far_from_the_newest_tag_and_leaves_no_gap(store, github):
    limited = replace(RSV, first_load_days=8)
    github.publish(RSV, {DAYS[n]: version(n) for n in range(3)})
    assert list(store.update(limited, github.url)) == DAYS[1:3]
    github.publish(RSV, {DAYS[n]: version(n) for n in range(3, 6)})
    assert list(store.update(limited, github.url)) == DAYS[3:]
    assert list(store.update(limited, github.url, since=DAYS[0])) == DAYS[:1]


def test_a_mirror_that_cannot_filter_serves_too(store, github):
    github.publish(RSV, {DAYS[0]: version(0)})
    git_server.git(github.repository(RSV), "config", "uploadpack.allowFilter", "false")
    assert store.update("rsv", github.url)[DAYS[0]].is_loaded


@pytest.mark.parametrize(
    ("fault", "cause", "requests"),
    [
        (503, "answered HTTP 503", 3),
        (429, "limiting requests", 1),
        (404, "no such repository", 1),
        (401, "needs credentials", 2),
        ("silence", "not finished after 0.5 seconds", 1),
    ],
)
def test_an_outage_is_named_without_the_password(
    store, github, monkeypatch, fault, cause, requests
):
    monkeypatch.setattr(git, "LIST_SECONDS", 0.5 if fault == "silence" else 60)
    github.faults[RSV.repository] = fault
    with pytest.raises(PlainError, match=cause) as raised:
        store.update("rsv", github.url.replace("//", "//me:hunter2@"))
    assert len(github.requests) <= requests
    assert "hunter2" not in str(raised.value)
    assert Shelf(store.folder, "rsv").last_look().problem == str(raised.value)


def test_no_password_is_kept(store, github):
    github.publish(RSV, {DAYS[0]: version(0)})
    store.update("rsv", github.url.replace("//", "//me:hunter2@"))
    store.database.close()
    files = [path for path in store.folder.root.rglob("*") if path.is_file()]
    assert files and not [path for path in files if b"hunter2" in path.read_bytes()]


def test_without_git_the_message_says_so(store, github, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(PlainError, match="git, which is not installed"):
        store.update("rsv", github.url)
