"""Locks and scratch folders that a killed process cannot leave stale."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout


def lock(root: Path, name: str) -> BaseFileLock:
    """A lock that the operating system releases when its holder dies."""
    (root / ".locks").mkdir(parents=True, exist_ok=True)
    return FileLock(root / ".locks" / name, thread_local=False)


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
