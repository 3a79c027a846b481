"""Refs, and one file at many commits, in a handful of requests however many tags there are.

No error from here repeats a URL's credentials, and no command line holds them.
"""

import os
import re
import shlex
import shutil
import signal
import subprocess
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from rki_assets.errors import PlainError
from rki_assets.sources.download import UnreachableError, redacted

PAUSES_SECONDS: Sequence[float] = (1, 3)
STALL_SECONDS = 20
LIST_SECONDS = 60
FETCH_SECONDS = 900
_SLOWEST_BYTES_A_SECOND = 100
_BYTES_AT_ONCE = 32 << 20
# What git says, what we say, and whether another attempt is worth it.
_CAUSES = (
    (
        r"dubious ownership in repository at '(.*)'",
        "it belongs to another user, so git will not read it. If you trust them, run "
        "`git config --global --add safe.directory '{}'`",
        False,
    ),
    (r"error: 429|HTTP 429", "the server is limiting requests (HTTP 429); try again later", False),
    (r"(?:error:|HTTP) (5\d\d)", "the server answered HTTP {}", True),
    (r"(?:error:|HTTP) (4\d\d)", "the server answered HTTP {}", False),
    (r"could not read Username|Authentication", "it does not exist, or needs credentials", False),
    (r"not found|not appear to be a git|not exported", "there is no such repository", False),
    (r"Operation too slow|timed out", "the server stalled", False),
    (r"certificate", "the TLS connection could not be verified", False),
    (r"dumb http|not valid: is this a git", "the server does not speak git's protocol", False),
    (r"resolve (?:host|proxy)|[Cc]onnect", "the connection failed", True),
    (r"early EOF|hung up|RPC failed|Empty reply", "the connection was cut", True),
)
_FETCH = [
    *("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no"),
    *("--filter=blob:none", "--stdin", "origin"),
]
# How to reach a server and log in there. All else in the user's configuration is left out.
_USERS_SETTINGS = r"^(http\.|credential\.|safe\.directory$|core\.(sshcommand|askpass)$)"
_USERS_VARIABLES = ("GIT_SSL", "GIT_PROXY_SSL", "GIT_HTTP_PROXY", "GIT_SSH")


class Refs(NamedTuple):
    tags: dict[str, str]
    """Each tag's object id."""
    head: str | None
    """The newest commit of the default branch."""


class Change(NamedTuple):
    """A commit that gave a file new content."""

    commit: str
    at: datetime
    tags: list[str]
    """Those at which the file has this content."""


class File(NamedTuple):
    path: str
    size: int | None
    """None if the commit lacks the file."""
    content: bytes
    """Empty if it is too large."""


class _Blob(NamedTuple):
    id: str
    path: str


def refs(url: str) -> Refs:
    # The old protocol lists them in its first answer, where the new one takes two.
    command = ["-c", "protocol.version=0", "ls-remote", "origin"]
    lines = _ask(url, Path(os.devnull), command, seconds=LIST_SECONDS).decode(errors="replace")
    ids = {name: id_ for id_, name in re.findall(r"^(\w+)\t([^^\n]+)$", lines, re.MULTILINE)}
    prefix = "refs/tags/"
    tags = {name.removeprefix(prefix): ids[name] for name in ids if name.startswith(prefix)}
    return Refs(tags, ids.get("HEAD", ids.get("refs/heads/main")))


def changes(url: str, known: Refs, paths: Sequence[str]) -> list[Change]:
    """Oldest first. It fetches the commits and their trees, and no content."""
    tips = [*known.tags.values(), *filter(None, [known.head])]
    with TemporaryDirectory() as scratch:
        repository = _fetched(url, Path(scratch), tips)
        blobs = _blobs(url, repository, list(known.tags.values()), paths)
        command = ["log", "--stdin", "--reverse", "--topo-order", "--format=%H %at %ct"]
        command += ["--raw", "--no-abbrev", "--no-renames", "--", *paths]
        log = _local(url, repository, command, tips).decode(errors="replace")
    return [
        Change(
            commit,
            datetime.fromtimestamp(min(int(authored), int(committed)), UTC),
            [tag for tag, id_ in known.tags.items() if id_ in blobs and blobs[id_].id == blob],
        )
        for commit, authored, committed, blob in re.findall(
            r"^(\w+) (\d+) (\d+)\n\n(?:.* D\t.*\n)*:\d+ \d+ \w+ (\w+) [AM]", log, re.MULTILINE
        )
    ]


def files(
    url: str, wanted: Sequence[str], paths: Sequence[str], scratch: Path, max_bytes: int
) -> Iterator[File]:
    """Takes the trees of these tags or commits, and then just the contents that are wanted."""
    repository = _fetched(url, scratch, wanted, "--depth=1")
    local, blobs = partial(_local, url, repository), _blobs(url, repository, wanted, paths)
    if ids := [blob.id for blob in blobs.values()]:
        _ask(url, repository, ["-c", "fetch.negotiationAlgorithm=noop", *_FETCH], {*ids})
    listed = local(["cat-file", "--batch-check=%(objectsize)"], ids).split()
    sizes = dict(zip(blobs, map(int, listed), strict=True))

    at_once = max(_BYTES_AT_ONCE // max([1, *sizes.values()]), 1)
    for start in range(0, len(wanted), at_once):
        some = wanted[start : start + at_once]
        readable = [id_ for id_ in some if id_ in sizes and sizes[id_] <= max_bytes]
        output = BytesIO(local(["cat-file", "--batch"], (blobs[id_].id for id_ in readable)))
        for id_ in some:
            content = b""
            if id_ in readable:
                _, content, _ = output.readline(), output.read(sizes[id_]), output.readline()
            yield File(blobs[id_].path if id_ in blobs else paths[0], sizes.get(id_), content)


def _fetched(url: str, scratch: Path, ids: Sequence[str], *options: str) -> Path:
    """A new repository with these commits, which hashes as the server's does."""
    repository, hash_ = scratch / "repository.git", "sha1" if len(ids[0]) == 40 else "sha256"
    _local(
        url, repository, ["init", "--quiet", "--bare", "--template=", f"--object-format={hash_}"]
    )
    _ask(url, repository, [*_FETCH, *options], {*ids})
    return repository


def _blobs(
    url: str, repository: Path, ids: Sequence[str], paths: Sequence[str]
) -> dict[str, _Blob]:
    """For each commit, the first of the paths that it has."""
    blobs: dict[str, _Blob] = {}
    for path in paths:
        left = [id_ for id_ in ids if id_ not in blobs]
        while left:
            # It stops at the first commit that lacks the file.
            command = ["rev-parse", "--revs-only", *(f"{id_}:{path}" for id_ in left)]
            found = _local(url, repository, command).decode().split()
            blobs |= {id_: _Blob(blob, path) for id_, blob in zip(left, found, strict=False)}
            left = left[len(found) + 1 :]
    return blobs


def _ask(
    url: str,
    repository: Path,
    command: list[str],
    lines: Iterable[str] = (),
    seconds: float | None = None,
) -> bytes:
    lines = list(lines)
    for pause in (*PAUSES_SECONDS, None):
        done = _git(url, repository, command, lines, seconds or FETCH_SECONDS)
        if done.returncode == 0:
            return done.stdout
        cause, may_pass = _in_own_words(done.stderr.decode(errors="replace"))
        if pause is None or not may_pass:
            break
        time.sleep(pause)
    raise UnreachableError(f"{redacted(url)} is unreachable: {cause}.")


def _local(url: str, repository: Path, command: list[str], lines: Iterable[str] = ()) -> bytes:
    done = _git(url, repository, command, lines, LIST_SECONDS)
    if done.returncode:
        raise PlainError(
            f"git {command[0]} failed: {_last_line(done.stderr.decode(errors='replace'))}."
        )
    return done.stdout


def _git(
    url: str, repository: Path, command: list[str], lines: Iterable[str], seconds: float
) -> "subprocess.CompletedProcess[bytes]":
    if not shutil.which("git"):
        raise PlainError("The series are fetched with git, which is not installed.")
    pipe = subprocess.PIPE
    with subprocess.Popen(
        ["git", f"--git-dir={repository}", *command],
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        env=_environment(url),
        start_new_session=True,
    ) as process:
        try:
            output = process.communicate("".join(f"{line}\n" for line in lines).encode(), seconds)
        except BaseException as error:
            # The whole group, as the process that holds the connection is git's child.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            if not isinstance(error, subprocess.TimeoutExpired):
                raise
            raise UnreachableError(
                f"{redacted(url)} is unreachable: git had not finished after {seconds:g} seconds."
            ) from None
    return subprocess.CompletedProcess(command, process.returncode, *output)


def _environment(url: str) -> dict[str, str]:
    """Git reads no configuration file, and is told the user's proxies, certificates and logins."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_USERS_VARIABLES)
    }
    ours = {
        "remote.origin.url": url,
        "protocol.version": "2",
        "http.lowSpeedLimit": str(_SLOWEST_BYTES_A_SECOND),
        "http.lowSpeedTime": str(STALL_SECONDS),
        "maintenance.auto": "false",
        "gc.auto": "0",
        "fetch.unpackLimit": "1",
    }
    users = _users_settings()
    if url.startswith(("file://", "/")):
        # Git's own process that reads a local mirror is not handed the settings below.
        trusted = [f"{key}={value}" for key, value in users if key == "safe.directory"]
        options = [word for setting in trusted for word in ("-c", setting)]
        ours["remote.origin.uploadpack"] = shlex.join(["git", *options, "upload-pack"])
    settings = [*users, *ours.items()]
    for number, (key, value) in enumerate(settings):
        inherited |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return inherited | {
        "GIT_CONFIG_COUNT": str(len(settings)),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_TERMINAL_PROMPT": "0",
        "LC_ALL": "C",
    }


def _users_settings() -> list[tuple[str, str]]:
    command = ["git", f"--git-dir={os.devnull}", "config", "--null", "--get-regexp"]
    listed = subprocess.run([*command, _USERS_SETTINGS], capture_output=True, check=False).stdout
    entries = (entry.partition("\n") for entry in os.fsdecode(listed).split("\0") if entry)
    # A key without a value is true.
    return [(key, value if has_value else "true") for key, has_value, value in entries]


def _in_own_words(said: str) -> tuple[str, bool]:
    for pattern, cause, may_pass in _CAUSES:
        if match := re.search(pattern, said):
            return cause.format(*match.groups()), may_pass
    return f"git says: {_last_line(said)}", False


def _last_line(said: str) -> str:
    return re.sub(r"\S*://\S+", "the repository", said.strip().rpartition("\n")[2]).rstrip(".")
