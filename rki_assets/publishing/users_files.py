"""Files that someone else put into a published folder outlive its replacement."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path

from rki_assets.storage.edition import DESCRIPTOR, listed_files
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.staging import link_or_copy, set_aside

_log = logging.getLogger(__name__)


def carry_over(folder: DataFolder, staged: Path) -> None:
    """Links them into the new folder. One that has no place there goes to `kept/`."""
    for name in _foreign(folder.published):
        path = folder.published / name
        if _is_folder(path):
            (staged / name).mkdir(parents=True, exist_ok=True)
        elif os.path.lexists(staged / name):
            _keep(folder, path)
        else:
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
            link_or_copy(path, staged / name)
    for name in _foreign(folder.previously_published):
        path, twin = folder.previously_published / name, folder.published / name
        if not (_is_folder(path) or _is_same(path, twin)):
            _keep(folder, path)


def drop_carried(folder: DataFolder) -> None:
    """After the swap, so that a file which its owner then deletes is really gone."""
    for name in _foreign(folder.previously_published):
        path, twin = folder.previously_published / name, folder.published / name
        if not _is_folder(path) and _is_same(path, twin):
            path.unlink()


def _foreign(published: Path) -> Iterator[Path]:
    """Files, links and empty folders."""
    ours = {DESCRIPTOR, *listed_files(published)}
    for path in sorted(published.rglob("*")):
        name = path.relative_to(published)
        if name.as_posix() not in ours and not (_is_folder(path) and any(path.iterdir())):
            yield name


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _is_same(one: Path, other: Path) -> bool:
    if not os.path.lexists(other):
        return False
    first, second = one.lstat(), other.lstat()
    return (first.st_size, first.st_mtime_ns) == (second.st_size, second.st_mtime_ns)


def _keep(folder: DataFolder, path: Path) -> None:
    _log.warning(f"Moved {path} to {set_aside(path, folder.kept)}, as its place is needed.")
