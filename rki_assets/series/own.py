"""The series of a user's own, which are declared in the Python files that RKI_OWN_SERIES names."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType

from rki_assets.errors import PlainError
from rki_assets.series.declaration import Series
from rki_assets.series.faults import located
from rki_assets.series.rki import RKI_NAMES, RKI_SERIES
from rki_assets.series.schemas import Values
from rki_assets.series.spellings import slug


def known_series(own_files: str | None) -> list[Series]:
    paths = (
        Path(name).expanduser().resolve() for name in (own_files or "").split(os.pathsep) if name
    )
    return with_rkis([series for path in paths for series in _declared_in(path)])


def with_rkis(own: Sequence[Series]) -> list[Series]:
    # A file may import one of RKI's to build on it.
    own = [series for series in own if series not in RKI_SERIES]
    replaced = {series.name for series in own if series.replaces_rkis}
    if stray := replaced - RKI_NAMES:
        raise PlainError(f"{min(stray)} has replaces_rkis, and is not the name of one of RKI's.")
    known = [*(series for series in RKI_SERIES if series.name not in replaced), *own]
    names = [series.name for series in known]
    if twice := next((name for name in names if names.count(name) > 1), None):
        advice = ", or give it replaces_rkis=True" * (twice in RKI_NAMES - replaced)
        raise PlainError(f"Two series are named {twice}. Choose another name for your own{advice}.")
    return known


def _declared_in(path: Path) -> list[Series]:
    if not (path.is_file() and path.suffix == ".py"):
        raise PlainError(f"RKI_OWN_SERIES names {path}, which is not a Python file.")
    return _executed(path, path.read_bytes())


@cache
def _executed(path: Path, source: bytes) -> list[Series]:
    """The source is part of the cache's key, so a process that lives on sees each edit."""
    module = ModuleType(f"rki_own_series_{path.stem}")
    # Pandera looks a model's annotations up in its module.
    module.__file__, sys.modules[module.__name__] = str(path), module
    try:
        exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        return _stand_ins(path, source, located(error, str(path)))
    declared = [value for value in vars(module).values() if isinstance(value, Series)]
    if not declared:
        raise PlainError(f"{path} declares no series: assign a `Series(...)` to a name in it.")
    return declared


def _stand_ins(path: Path, source: bytes, fault: str) -> list[Series]:
    """For a file that cannot be run, a failing series under each name that its text gives one."""
    stated = re.findall(
        r"""Series\([^)]*?\bname\s*=\s*["']([a-z]\w*)["']""", source.decode(errors="replace")
    )
    found = []
    for name in dict.fromkeys(stated):
        with suppress(PlainError):
            found.append(_stand_in(name, fault))
    found = [one for one in found if one.name not in RKI_NAMES]
    return found or [_stand_in(f"own_{slug(path.stem)}", fault)]


def _stand_in(name: str, fault: str) -> Series:
    return Series(
        name=name, title=name, repository="", file="", model=Values, to_rows=dict, fault=fault
    )
