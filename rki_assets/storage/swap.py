"""Replaces a whole folder so that a reader sees the old one or the new one."""

import ctypes
import os
import shutil
import sys
from pathlib import Path

_AT_FDCWD = -100
_EXCHANGE = 2


def swap_in(staged: Path, target: Path, previous: Path | None = None) -> None:
    """Makes `staged` the `target`. The old folder becomes `previous`, or takes `staged`'s place.

    `staged` lies in a staging folder, so whatever ends up beside it is cleared away.
    """
    finish_interrupted_swap(target)
    if not target.exists():
        staged.rename(target)
        return
    if previous:
        # Going through `previous` means that no kill can strand the old folder in staging.
        if previous.exists():
            previous.rename(staged.with_name(f"{staged.name}.outdated"))
        staged = staged.rename(previous)
    if not _exchange(staged, target):
        aside = target.rename(_aside(target))
        staged.rename(target)
        aside.rename(staged)


def finish_interrupted_swap(target: Path) -> None:
    """Only file systems that cannot exchange folders, such as NFS, ever need this."""
    aside = _aside(target)
    if aside.exists():
        if target.exists():
            shutil.rmtree(aside)
        else:
            aside.rename(target)


def _aside(target: Path) -> Path:
    return target.with_name(f".{target.name}.swapping")


def _exchange(one: Path, other: Path) -> bool:
    libc, first, second = ctypes.CDLL(None), os.fsencode(one), os.fsencode(other)
    if sys.platform == "darwin":
        return bool(libc.renamex_np(first, second, _EXCHANGE) == 0)
    return hasattr(libc, "renameat2") and (
        libc.renameat2(_AT_FDCWD, first, _AT_FDCWD, second, _EXCHANGE) == 0
    )
