"""The weekly series: a first load, the next week, and a run with nothing new."""

import shutil
import sys
import tempfile
from pathlib import Path

from stopwatch import CLI, Bench

from rki_assets.series.raw.origins import ChosenOrigin
from rki_assets.series.rki import RKI_SERIES
from rki_assets.settings import Settings

PANDAS, DAGSTER = "pandas reads the files", "importing the libraries"
_IMPORT = "import dagster, duckdb, pandas, pandera.pandas"
_READ = """import pathlib, sys, pandas
for file in pathlib.Path(sys.argv[1]).glob("*/*.tsv"):
    pandas.read_csv(file, sep="\\t")"""

# The same command, with the assets of the outlook, the summary and the age groups taken out.
_WITHOUT_THE_OUTLOOK = """from rki_assets.series import gold
from rki_assets.series.gold import issued, outlook, outlook_scores, season, summary
for one in (outlook.OUTLOOK, season.BY_AGE, summary.SUMMARY):
    gold.DERIVED.remove(one)
issued.RECORDS.remove(issued.OUTLOOKS)
from rki_assets.importing import without_collecting
with without_collecting():
    from rki_assets.defs.gold import ASSETS
views = (outlook_scores.SCORES.key, outlook_scores.RECORD.key)
ASSETS[:] = [one for one in ASSETS if one.key.path not in views]
from rki_assets.cli.main import main
main()"""
_CHANCE = """import sys, rki_assets
rki_assets.open(sys.argv[1]).chance("influenza_cases", region="Sachsen", above=3500, weeks=30)"""
FIRST, NEXT, WITHOUT = "all weekly versions", "one more version of each", ", without the outlook"


def series(bench: Bench) -> None:
    files = plain_files(bench)
    load = (files, CLI, "series", "--source", files)
    plain = (files, sys.executable, "-c", _WITHOUT_THE_OUTLOOK, *load[2:])
    for _ in range(bench.repeats):
        bench.start_from()
        bench.time(FIRST + WITHOUT, *plain)
        bench.time(PANDAS, files, sys.executable, "-c", _READ, files)
        bench.time(DAGSTER, files, sys.executable, "-c", _IMPORT)
        bench.start_from()
        bench.time(FIRST, *load)
        bench.time("a chance", files, sys.executable, "-c", _CHANCE, bench.data)
        published = _stamps(bench.data / "published")
        bench.time("nothing new", *load)
        if _stamps(bench.data / "published") != published:
            sys.exit("A run with nothing new has touched published/.")
    print(f"{len(list(files.glob('*/*')))} versions; the warehouse has {bench.megabytes():.1f} MB")
    bench.show(PANDAS)
    bench.show(FIRST, PANDAS)
    bench.show(FIRST, FIRST + WITHOUT)
    bench.show("a chance")
    bench.show("nothing new", DAGSTER)

    newest = [max(folder.iterdir()) for folder in files.iterdir()]
    for name, command in ((NEXT + WITHOUT, plain), (NEXT, load)):
        held_back = [file.rename(file.with_suffix(".later")) for file in newest]
        bench.start_from()
        bench.time("set-up", *command)
        before = bench.snapshot()
        for file in held_back:
            file.rename(file.with_suffix(".tsv"))
        for _ in range(bench.repeats):
            bench.start_from(before)
            bench.time(name, *command)
    bench.show(NEXT, DAGSTER)
    bench.show(NEXT, NEXT + WITHOUT)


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
