"""The version of the code that builds a table, found by following the package's own imports."""

import hashlib
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
# Parsing the files with `ast` would take ten times as long, at the start of every run.
_IMPORT = re.compile(
    rb"^ *(?:from (rki_assets[\w.]*) import (\([^)]*|.*)|import (rki_assets[\w.]*))", re.MULTILINE
)


@cache
def code_version(*modules: str) -> str:
    """A digest of `files_of` these modules. It does not depend on where they are installed."""
    return hashlib.sha256(b"".join(map(_digest, files_of(*modules)))).hexdigest()[:16]


def files_of(*modules: str) -> list[Path]:
    """The modules, all of ours that they import in turn, and the data files beside those."""
    found: set[Path] = set()
    waiting = {file for module in modules if (file := _file(module))}
    while waiting:
        found |= waiting
        waiting = {imported for file in waiting for imported in _imports(file)} - found
    data = (file for folder in {file.parent for file in found} for file in _data_files(folder))
    return sorted([*found, *data], key=str)


@cache
def _file(module: str) -> Path | None:
    """None for another package's module, and for a name that is no module."""
    package, *parts = module.split(".")
    path = _PACKAGE.joinpath(*parts)
    files = (path / "__init__.py", path.with_suffix(".py")) if package == _PACKAGE.name else ()
    return next(filter(Path.is_file, files), None)


@cache
def _imports(file: Path) -> set[Path]:
    def imported() -> Iterator[Path | None]:
        for source, names, module in _IMPORT.findall(file.read_bytes()):
            yield _file(module.decode())
            for name in re.findall(r"(\w+)(?: as \w+)?", names.decode()):
                yield _file(f"{source.decode()}.{name}") or _file(source.decode())

    return set(filter(None, imported()))


@cache
def _data_files(folder: Path) -> list[Path]:
    """Those in the folder and below it, apart from subpackages, which have their own."""
    found = []
    for path in folder.iterdir():
        if path.suffix == ".py" or path.name.startswith((".", "__")):
            continue
        if path.is_file():
            found.append(path)
        elif not (path / "__init__.py").exists():
            found += _data_files(path)
    return found


@cache
def _digest(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes()).digest()
