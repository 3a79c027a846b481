"""Progress bars, shown on a terminal only."""

import shutil
import sys
from typing import Any

from tqdm import tqdm

# Asked now, because Dagster may pass stderr through a log file while a step runs.
_ON_TERMINAL = sys.stderr is not None and sys.stderr.isatty()


def progress_bar(**options: Any) -> "tqdm[Any]":
    # Left to itself, tqdm draws nothing on a terminal that reports no size, as some over ssh do.
    columns, lines = shutil.get_terminal_size()
    return tqdm(leave=False, disable=not _ON_TERMINAL, ncols=columns - 1, nrows=lines, **options)
