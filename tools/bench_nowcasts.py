"""What nowcasts and forecasts add to a first load of the weekly series, and to a new week."""

import sys

from bench_series import plain_files
from stopwatch import Bench

_COMMAND = "from rki_assets.cli.main import main; main()"
# The same run, with every indicator declared to get less.
_WITHOUT = """from rki_assets.importing import without_collecting
with without_collecting():
    from rki_assets.series import Indicator
declare = Indicator.__init__
Indicator.__init__ = lambda *given, **named: declare(*given, **named | dict({}))
"""
_NEITHER, _NOWCASTS, _BOTH = "without either", "with nowcasts", "with forecasts too"
_PROGRAMS = {
    _NEITHER: _WITHOUT.format("gets_forecast=False, gets_nowcast=False") + _COMMAND,
    _NOWCASTS: _WITHOUT.format("gets_forecast=False") + _COMMAND,
    _BOTH: _COMMAND,
}


def nowcasts(bench: Bench) -> None:
    files = plain_files(bench)
    newest = [max(folder.iterdir()) for folder in files.iterdir()]
    for _ in range(bench.repeats):
        for name, program in _PROGRAMS.items():
            load = (files, sys.executable, "-c", program, "series", "--source", files)
            held_back = [file.rename(file.with_suffix(".later")) for file in newest]
            bench.start_from()
            bench.time(f"a first load {name}", *load)
            for file in held_back:
                file.rename(file.with_suffix(".tsv"))
            bench.time(f"a new week {name}", *load)
    for run in ("a first load", "a new week"):
        bench.show(f"{run} {_NEITHER}")
        bench.show(f"{run} {_NOWCASTS}", f"{run} {_NEITHER}")
        bench.show(f"{run} {_BOTH}", f"{run} {_NOWCASTS}")
