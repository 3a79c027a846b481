"""Fetching from a real git server."""

import gzip
import os
import random
import shutil
import ssl
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta

import pytest
import trustme

from rki_assets.errors import PlainError
from rki_assets.series.raw.shelf import Shelf
from rki_assets.sources import git
from rki_assets_tests.series import git_server
from rki_assets_tests.series.versions import DAYS, SERIES, notified, text

RSV = SERIES["rsv"]


CONFIGURATIONS = {
    "none": "",
    "SHA-256 by default": "[init]\ndefaultObjectFormat = sha256",
    # Git refuses this protocol without trying it, so a rewrite that applied would reach no host.
    "a rewrite to SSH": '[url "ssh://127.0.0.1/"]\ninsteadOf = http://\n'
    '[protocol "ssh"]\nallow = never',
    "a global hook": "[core]\nhooksPath = {hooks}",
}


@pytest.fixture(
    autouse=True,
    params=[
        pytest.param(one, marks=[pytest.mark.slow] * (one != "none")) for one in CONFIGURATIONS
    ],
)
def users_configuration(request, tmp_path, monkeypatch):
    hooks, file = tmp_path / "hooks", tmp_path / ".gitconfig"
    hooks.mkdir()
    (hooks / "reference-transaction").write_text(f"#!/bin/sh\ntouch {hooks}/ran\nexit 1\n")
    (hooks / "reference-transaction").chmod(0o755)
    file.write_text(CONFIGURATIONS[request.param].format(hooks=hooks) + "\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("GIT_CONFIG_GLOBAL", raising=False)
    if "SHA-256" in request.param:
        # Git before 2.47 knows only the variable.
        monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    yield file
    assert not (hooks / "ran").exists()


def version(number):
    return text(notified(number)).encode()


def test_versions_come_in_bulk_and_a_new_tag_alone_the_next_time(store, github):
    large = random.Random(0).randbytes(1 << 20)
    github.publish(RSV, {DAYS[n]: {RSV.file: version(n), "large.bin": large} for n in range(5)})
    github.publish(RSV, dict.fromkeys(["2025-01-01_pre", "20250102", "2999-01-01"], b"x"))
    assert [one.status for one in store.update("rsv", github.url).values()] == ["loaded"] * 5
    assert len(github.requests) == 7
    assert github.bytes_sent < 50_000

    github.requests.clear()
    assert store.update("rsv", github.url) == {}
    assert len(github.requests) == 1

    github.publish(RSV, {DAYS[5]: version(5)})
    assert list(store.update("rsv", github.url)) == [DAYS[5]]
    assert len(github.requests) == 1 + 7
    shelf = Shelf(store.folder, "rsv")
    kept = [
        gzip.decompress(shelf.file_of(entry).read_bytes()) for (entry,) in shelf.entries().values()
    ]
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


def test_a_commit_without_a_tag_is_the_version_of_its_day_in_berlin(store, github):
    def at(day, hour):
        return datetime.combine(day, time(hour), UTC)

    commits = {
        at(date(2025, 1, 2), 7): b"a draft before the first tag",
        DAYS[0]: version(0),
        at(DAYS[1], 6): b"replaced on the same day",
        at(DAYS[1], 7): version(1),
        at(DAYS[1], 8): {RSV.file: version(1), "README.md": b"only this changes"},
        at(DAYS[2] - timedelta(1), 23): version(2),
        at(DAYS[5], 7): b"dated after the tag that follows it",
        DAYS[3]: version(3),
        "2025-02-05_pre": b"tagged as a preview",
        at(DAYS[4], 7): version(4),
    }
    github.publish(RSV, commits)
    verdicts = store.update("rsv", github.url)
    assert {day: one.newest_date for day, one in verdicts.items()} == {
        day: day - timedelta(4) for day in DAYS[:5]
    }


def test_the_users_proxy_applies(store, github, users_configuration):
    github.publish(RSV, {DAYS[0]: version(0)})
    with users_configuration.open("a") as file:
        file.write(f"[http]\nproxy = {github.url}\n")
    assert store.update("rsv", github.url)[DAYS[0]].is_loaded
    assert all(path.startswith(github.url) for path in github.requests)


def test_the_users_certificate_applies(store, github, users_configuration, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    monkeypatch.delenv("GIT_SSL_CAINFO", raising=False)
    github.socket = context.wrap_socket(github.socket, server_side=True)
    github.publish(RSV, {DAYS[0]: version(0)})
    url = github.url.replace("http:", "https:")
    with pytest.raises(PlainError, match="could not be verified"):
        store.update("rsv", url)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with users_configuration.open("a") as file:
        file.write(f'[http "{url}"]\nsslCAInfo = {tmp_path}/ca.pem\n')
    assert store.update("rsv", url)[DAYS[0]].is_loaded


def test_a_file_past_the_limit_is_not_kept_and_hides_no_other(store, github):
    files = [version(0), version(1) * 3, {"other": b"x"}, {"other": b"x"}, version(4)]
    github.publish(RSV, dict(zip(DAYS, files, strict=False)))
    verdicts = list(store.update(replace(RSV, max_megabytes=0.01), github.url).values())
    assert [one.is_loaded for one in verdicts] == [True, False, False, False, True]
    assert "larger than this series' limit of 0.01 MiB" in verdicts[1].reason
    assert len(list(store.folder.root.glob("raw/rsv/*.tsv.gz"))) == 2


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


def test_a_mirror_of_another_owner_is_read_once_the_user_trusts_it(
    store, github, users_configuration, tmp_path, monkeypatch
):
    github.publish(RSV, {DAYS[0]: version(0)})
    mirror, wrapper = github.repository(RSV), tmp_path / "bin" / "git"
    # Only root can give a folder away, so git is told that every folder is another user's.
    wrapper.parent.mkdir()
    wrapper.write_text(
        f'#!/bin/sh\nGIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec {shutil.which("git")} "$@"\n'
    )
    wrapper.chmod(0o755)
    monkeypatch.setenv("PATH", f"{wrapper.parent}{os.pathsep}{os.environ['PATH']}")
    before = users_configuration.read_text()
    users_configuration.write_text(f"{before}[safe]\ndirectory = /it's elsewhere\n")
    with pytest.raises(PlainError, match="belongs to another user") as raised:
        store.update("rsv", github.root.as_uri())
    assert f"--add safe.directory '{mirror}'" in str(raised.value)

    users_configuration.write_text(f"{before}[safe]\ndirectory = {mirror}\n")
    assert store.update("rsv", github.root.as_uri())[DAYS[0]].is_loaded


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
