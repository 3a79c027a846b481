"""Moves finished files into an output folder without losing any file of the user's."""

import hashlib
import json
import shutil
from collections.abc import Mapping
from pathlib import Path

from rki_assets.storage.staging import link_or_copy, move_into_place, write_whole
from rki_assets.storage.swap import swap_in


class Publisher:
    """Remembers what a recipe wrote. Any other file in the way is first copied to a new name.

    Use it under the folder's writer lock, which `scratch` comes with.
    """

    def __init__(self, out: Path, recipe: str, scratch: Path) -> None:
        self._out = out
        self._scratch = scratch
        self._record = out / f".written-by-{recipe}.json"
        self.notes: list[str] = []

    def replace_files(self, staged: Mapping[str, Path]) -> None:
        self._prepare(staged)
        for name, path in staged.items():
            move_into_place(path, self._out / name)

    def replace_folder(self, name: str, staged: Mapping[str, Path]) -> None:
        """Replaces files of one subfolder in a single step. Its other files stay."""
        self._prepare({f"{name}/{file}": path for file, path in staged.items()})
        target, folder = self._out / name, self._scratch / f"new-{name}"
        if target.exists():
            shutil.copytree(target, folder, symlinks=True, copy_function=link_or_copy)
        for file, path in staged.items():
            move_into_place(path, folder / file)
        swap_in(folder, target)

    def keep_copy(self, content: Path, of: Path) -> None:
        copy = of.with_stem(f"{of.stem}.kept-{checksum(content)[:12]}")
        if not copy.exists():
            move_into_place(Path(shutil.copy2(content, self._scratch / "copy")), copy)
        self.notes.append(f"{of} was not as this recipe wrote it, and is kept as {copy.name}.")

    def _prepare(self, staged: Mapping[str, Path]) -> None:
        written = self._written()
        for name, path in staged.items():
            target, ours = self._out / name, [checksum(path)]
            if target.exists() and (present := checksum(target)) not in ours:
                if present in written.get(name, []):
                    # A run that is killed now leaves the old file, which is still ours.
                    ours.append(present)
                else:
                    self.keep_copy(target, of=target)
            written[name] = ours
        write_whole(self._out, self._record, json.dumps(written, indent=2, sort_keys=True))

    def _written(self) -> dict[str, list[str]]:
        try:
            return dict(json.loads(self._record.read_text()))
        except (FileNotFoundError, ValueError, TypeError):
            return {}


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
