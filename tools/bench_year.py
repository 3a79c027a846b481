"""A year of the weekly series, one run a week: does it slow down, and what disk does it take?"""

import shutil
import sys
from datetime import date, timedelta
from pathlib import Path

from bench_series import plain_files
from stopwatch import CLI, Bench

FIRST, LAST = "the first week", "the last week"
_YEAR = 52


def year(bench: Bench) -> None:
    files, source = plain_files(bench), bench.work / "year"
    shutil.rmtree(source, ignore_errors=True)
    start, *weeks = _versions_by_week(files, bench.options.weeks, bench.options.newest)
    load = (source, CLI, "series", "--source", source)
    bench.start_from()
    _publish(start[1], source)
    bench.time("set-up", *load)
    disk = {"at the start": _megabytes(bench.data)}
    print(f"{len(start[1])} versions up to {start[0]} are loaded first")
    before = {}
    for number, (day, versions) in enumerate(weeks, 1):
        _publish(versions, source)
        if name := {1: FIRST, len(weeks): LAST}.get(number):
            before[name] = bench.snapshot(f"before {name}")
            bench.start_from(before[name])
        bench.time(f"{day}", *load)
        print(f"{day}  {len(versions):2} new versions {bench.seconds(f'{day}'):7.2f} s", flush=True)
    # A machine's speed drifts in ten minutes, so the two that decide the ratio run again in turn.
    later = [file for _, versions in weeks[1:] for file in versions]
    for _ in range(bench.repeats):
        for name, change in ((FIRST, _take_back), (LAST, _publish)):
            change(later, source)
            bench.start_from(before[name])
            bench.time(name, *load)
    bench.show(FIRST)
    bench.show(LAST, FIRST)
    disk[f"after {len(weeks)} weeks"] = _megabytes(bench.data)
    bench.time("prune", source, "env", f"RKI_SERIES_SOURCE={source}", CLI, "prune", "--keep", 7)
    disk["pruned"] = _megabytes(bench.data)
    _show_disk(disk, len(weeks))


def _versions_by_week(files: Path, count: int, last: date | None) -> list[tuple[date, list[Path]]]:
    """Each week's last day and files. Before these comes one entry with all earlier files.

    It takes the series that have over a year of versions, up to the last week that all have one in.
    """
    series = [sorted(folder.iterdir()) for folder in files.iterdir()]
    series = [versions for versions in series if len(versions) > _YEAR]
    if count < 2 or not series:
        sys.exit("It needs two weeks or more, and a series with over a year of versions.")
    days = [[*map(_day, versions)] for versions in series]
    last = last or max(
        end
        for end in set().union(*days)
        if all(any(0 <= (end - day).days < 7 for day in some) for some in days)
    )
    ends = [last - timedelta(weeks=back) for back in reversed(range(count + 1))]
    return [
        (end, [file for versions in series for file in versions if after < _day(file) <= end])
        for after, end in zip([date.min, *ends], ends, strict=False)
    ]


def _day(file: Path) -> date:
    return date.fromisoformat(file.stem)


def _publish(versions: list[Path], source: Path) -> None:
    """As links, since a file that was moved counts as changed and is fetched again."""
    for file in versions:
        (source / file.parent.name).mkdir(parents=True, exist_ok=True)
        (source / file.parent.name / file.name).symlink_to(file.resolve())


def _take_back(versions: list[Path], source: Path) -> None:
    for file in versions:
        (source / file.parent.name / file.name).unlink()


def _megabytes(data: Path) -> dict[str, float]:
    sizes = {
        part.name: sum(file.stat().st_size for file in [part, *part.rglob("*")] if file.is_file())
        for part in sorted(data.glob("[!.]*"))
    }
    return {name: size / 1e6 for name, size in (sizes | {"all": sum(sizes.values())}).items()}


def _show_disk(disk: dict[str, dict[str, float]], weeks: int) -> None:
    start, end, _ = disk.values()
    print(f"{'MB':20}", *(f"{title:>16}" for title in disk))
    for name in (name for name, size in end.items() if size >= 0.1):
        print(f"{name:20}", *(f"{sizes.get(name, 0):16.1f}" for sizes in disk.values()))
    # The first new version adds published.previous, which is no growth that goes on.
    grown = end["all"] - start["all"] - start["published"]
    how = "" if weeks == _YEAR else f", extrapolated from {weeks} weeks"
    print(f"A year adds {grown * _YEAR / weeks:.0f} MB without pruning{how}")
