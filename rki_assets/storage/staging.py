"""Locks and scratch folders that a killed process cannot leave stale."""

import itertools
import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from rki_assets.errors import PlainError

LONGEST_WAIT_SECONDS = 1800
_SILENT_WAIT_SECONDS = 3
# Most locks are held for a millisecond, and filelock would sleep for fifty.
_POLL_SECONDS = 0.005
_log = logging.getLogger(__name__)


class BusyError(PlainError):
    """Another process holds a lock."""


@contextmanager
def lock(root: Path, name: str, wait: bool = True) -> Iterator[None]:
    """A lock that the operating system releases when its holder dies."""
    (root / ".locks").mkdir(parents=True, exist_ok=True)
    file = FileLock(root / ".locks" / name, thread_local=False)
    what = f"the lock '{name}' in {root}, which another run or query holds"
    try:
        file.acquire(_SILENT_WAIT_SECONDS if wait else 0, poll_interval=_POLL_SECONDS)
    except Timeout:
        if not wait:
            raise BusyError(f"Not waiting for {what}.") from None
        _log.warning(f"Waiting for {what}.")
        try:
            file.acquire(LONGEST_WAIT_SECONDS)
        except Timeout:
            minutes = LONGEST_WAIT_SECONDS // 60
            raise BusyError(f"Gave up after {minutes} minutes of waiting for {what}.") from None
    try:
        yield
    finally:
        file.release()


@contextmanager
def staging_folder(root: Path) -> Iterator[Path]:
    """A private folder on the file system of `root`. Clears those that dead processes left."""
    parent = root / ".staging"
    with lock(root, "staging"):
        parent.mkdir(exist_ok=True)
        for folder in parent.iterdir():
            with suppress(Timeout, OSError), FileLock(folder / "owner", timeout=0):
                shutil.rmtree(folder, ignore_errors=True)
        folder = Path(tempfile.mkdtemp(dir=parent))
        owner = FileLock(folder / "owner", thread_local=False)
        owner.acquire()
    try:
        yield folder
    finally:
        with lock(root, "staging"):
            owner.release()
            shutil.rmtree(folder, ignore_errors=True)
            with suppress(OSError):
                parent.rmdir()


def move_into_place(staged: Path, target: Path) -> None:
    """Replaces `target` in one step, once the new bytes are on disk."""
    with staged.open("rb") as file:
        os.fsync(file.fileno())
    target.parent.mkdir(parents=True, exist_ok=True)
    staged.replace(target)


def write_whole(root: Path, target: Path, text: str) -> None:
    """`target` lies under `root`, and is never seen half written."""
    with staging_folder(root) as staging:
        (staging / "text").write_text(text, encoding="utf-8")
        move_into_place(staging / "text", target)


def set_aside(path: Path, folder: Path) -> Path:
    """Moves a file into `folder`, under a name that is free there."""
    names = (f"{path.stem}{f'.{n}' if n else ''}{path.suffix}" for n in itertools.count())
    folder.mkdir(parents=True, exist_ok=True)
    return path.rename(next(folder / name for name in names if not os.path.lexists(folder / name)))


def link_or_copy(source: str | Path, target: str | Path) -> None:
    """Some file systems have no hard links."""
    try:
        os.link(source, target, follow_symlinks=False)
    except OSError:
        shutil.copy2(source, target, follow_symlinks=False)
