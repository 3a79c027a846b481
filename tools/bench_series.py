"""The weekly series: a first load, the next week, and a run with nothing new."""

import shutil
import sys
import tempfile
from pathlib import Path

from stopwatch import CLI, Bench

from rki_assets.series.raw.origins import ChosenOrigin
from rki_assets.series.rki import RKI_SERIES
from rki_assets.settings import Settings

PANDAS, DAGSTER = "pandas reads the files", "Dagster starts"
_READ = """import pathlib, sys, pandas
for file in pathlib.Path(sys.argv[1]).glob("*/*.tsv"):
    pandas.read_csv(file, sep="\\t")"""


def series(bench: Bench) -> None:
    files = plain_files(bench)
    load = (files, CLI, "series", "--source", files)
    for _ in range(bench.repeats):
        bench.time(PANDAS, files, sys.executable, "-c", _READ, files)
        bench.time(DAGSTER, files, sys.executable, "-c", "import rki_assets.definitions")
        bench.start_from()
        bench.time("all weekly versions", *load)
        published = _stamps(bench.data / "published")
        bench.time("nothing new", *load)
        if _stamps(bench.data / "published") != published:
            sys.exit("A run with nothing new has touched published/.")
    print(f"{len(list(files.glob('*/*')))} versions; the warehouse has {bench.megabytes():.1f} MB")
    bench.show(PANDAS)
    bench.show("all weekly versions", PANDAS)
    bench.show("nothing new", DAGSTER)

    newest = [max(folder.iterdir()) for folder in files.iterdir()]
    held_back = [file.rename(file.with_suffix(".later")) for file in newest]
    bench.start_from()
    bench.time("set-up", *load)
    before = bench.snapshot()
    for file in held_back:
        file.rename(file.with_suffix(".tsv"))
    for _ in range(bench.repeats):
        bench.start_from(before)
        bench.time("one more version of each", *load)
    bench.show("one more version of each", DAGSTER)


def plain_files(bench: Bench) -> Path:
    """Unpacked or fetched beforehand, so that both sides read the same files."""
    folder = bench.work / "series"
    shutil.rmtree(folder, ignore_errors=True)
    origin = ChosenOrigin(Settings(series_source=bench.options.series_source)).get()
    assert origin
    for one in (one for one in RKI_SERIES if one.period == "week" and origin.has(one)):
        (folder / one.name).mkdir(parents=True)
        with tempfile.TemporaryDirectory(dir=bench.work) as scratch:
            for served in origin.files(one, origin.listing(one).stamps, Path(scratch)):
                if not served.problem:
                    (folder / one.name / f"{served.day}.tsv").write_bytes(served.content)
    return folder


def _stamps(folder: Path) -> dict[Path, int]:
    return {path: path.stat().st_ctime_ns for path in folder.rglob("*")}
