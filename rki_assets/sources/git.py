"""Tags, and one file at many tags, in a handful of requests however many tags there are.

No error from here repeats a URL's credentials, and no command line holds them.
"""

import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from rki_assets.errors import PlainError
from rki_assets.sources.download import UnreachableError, redacted

PAUSES_SECONDS: Sequence[float] = (1, 3)
STALL_SECONDS = 20
LIST_SECONDS = 60
FETCH_SECONDS = 900
_SLOWEST_BYTES_A_SECOND = 100
_FILES_AT_ONCE = 12
# What git says, what we say, and whether another attempt is worth it.
_CAUSES = (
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


class File(NamedTuple):
    tag: str
    size: int | None
    """None if the tag lacks the file."""
    content: bytes
    """Empty if it is too large."""


def tags(url: str) -> dict[str, str]:
    """Each tag's object id."""
    # The old protocol lists them in its first answer, where the new one takes two.
    command = ["-c", "protocol.version=0", "ls-remote", "--tags", "--refs", "origin"]
    lines = _ask(url, Path(os.devnull), command, seconds=LIST_SECONDS).decode(errors="replace")
    return {tag: id_ for id_, tag in re.findall(r"^(\w+)\trefs/tags/(.+)$", lines, re.MULTILINE)}


def files(
    url: str, wanted: Sequence[str], path: str, scratch: Path, max_bytes: int
) -> Iterator[File]:
    """Takes the tags' trees without any content, and then just the contents that are wanted."""
    repository = scratch / "repository.git"
    local = partial(_local, url, repository)
    local(["init", "--quiet", "--bare", "--template="])
    fetch = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no"]
    fetch += ["--filter=blob:none", "--stdin", "origin"]
    refs = (f"refs/tags/{tag}:refs/tags/{tag}" for tag in wanted)
    _ask(url, repository, [*fetch, "--depth=1"], refs)

    blobs: dict[str, str] = {}
    remaining = list(wanted)
    while remaining:
        # It stops at the first tag that lacks the file.
        names = [f"refs/tags/{tag}:{path}" for tag in remaining]
        ids = local(["rev-parse", "--revs-only", *names]).decode().split()
        blobs.update(zip(remaining, ids, strict=False))
        remaining = remaining[len(ids) + 1 :]
    if blobs:
        _ask(url, repository, ["-c", "fetch.negotiationAlgorithm=noop", *fetch], {*blobs.values()})
    listed = local(["cat-file", "--batch-check=%(objectsize)"], blobs.values()).split()
    sizes = dict(zip(blobs, map(int, listed), strict=True))

    for start in range(0, len(wanted), _FILES_AT_ONCE):
        some = wanted[start : start + _FILES_AT_ONCE]
        readable = [tag for tag in some if tag in sizes and sizes[tag] <= max_bytes]
        output = BytesIO(local(["cat-file", "--batch"], (blobs[tag] for tag in readable)))
        for tag in some:
            content = b""
            if tag in readable:
                _, content, _ = output.readline(), output.read(sizes[tag]), output.readline()
            yield File(tag, sizes.get(tag), content)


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
    """The user's proxy and certificates apply. The repository of a hook that calls us does not."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(("GIT_SSL", "GIT_SSH", "GIT_CONFIG_"))
    }
    settings = {
        "remote.origin.url": url,
        "protocol.version": "2",
        "http.lowSpeedLimit": str(_SLOWEST_BYTES_A_SECOND),
        "http.lowSpeedTime": str(STALL_SECONDS),
        "maintenance.auto": "false",
        "gc.auto": "0",
        "fetch.unpackLimit": "1",
    }
    first = int(inherited.get("GIT_CONFIG_COUNT") or 0)
    for number, (key, value) in enumerate(settings.items(), first):
        inherited |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    count = str(first + len(settings))
    return inherited | {"GIT_CONFIG_COUNT": count, "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}


def _in_own_words(said: str) -> tuple[str, bool]:
    for pattern, cause, may_pass in _CAUSES:
        if match := re.search(pattern, said):
            return cause.format(*match.groups()), may_pass
    return f"git says: {_last_line(said)}", False


def _last_line(said: str) -> str:
    return re.sub(r"\S*://\S+", "the repository", said.strip().rpartition("\n")[2]).rstrip(".")
