"""Times whole processes against the baseline scripts, in turn, and prints medians and ratios.

Needs ../shared, an otherwise idle machine and 25 GB of disk for the simulated full-size files.
"""

import argparse
import csv
import lzma
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from statistics import median

import duckdb

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
BIN = Path(sys.executable).parent
CLI = BIN / "rki-assets"
MATERIALIZE = [BIN / "dagster", "asset", "materialize", "-m", "rki_assets.definitions"]


@dataclass
class Bench:
    work: Path
    repeats: int

    def __post_init__(self) -> None:
        self.runs: dict[str, list[tuple[float, float]]] = defaultdict(list)
        self.data = self.work / "data"

    def source(self, name: str, first: str, last: str, *options: str) -> Path:
        folder = self.work / name
        if not any(folder.glob(f"{last}*")):
            maker = SHARED / "tools" / "make_full_size.py"
            subprocess.run([sys.executable, maker, folder, first, last, *options], check=True)
        return folder

    def start_from(self, snapshot: Path | None = None) -> None:
        shutil.rmtree(self.data, ignore_errors=True)
        if snapshot:
            shutil.copytree(snapshot, self.data)

    def snapshot(self) -> Path:
        shutil.rmtree(self.work / "snapshot", ignore_errors=True)
        return self.data.rename(self.work / "snapshot")

    def time(self, name: str, source: Path, *command: object) -> None:
        environment = {
            k: v for k, v in os.environ.items() if not k.startswith(("RKI_", "DAGSTER_"))
        }
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        environment |= {"RKI_DATA_DIR": str(self.data), "RKI_SOURCE": str(source)}
        # Otherwise one process pays for flushing what the one before wrote.
        os.sync()
        with tempfile.TemporaryFile("w+") as log:
            start = time.perf_counter()
            process = subprocess.Popen(
                list(map(str, command)), env=environment, cwd=ROOT, stdout=log, stderr=log
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            log.seek(0)
            if status:
                sys.exit(f"{name} failed:\n{log.read()[-3000:]}")
        kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
        self.runs[name].append((seconds, kilobytes * 1024 / 1e9))

    def baseline(self, name: str, source: Path) -> None:
        file = next(source.glob("2025-11-18*"))
        self.time(name, source, sys.executable, SHARED / "tools" / "baselines.py", name, file)

    def seconds(self, name: str) -> float:
        return median(seconds for seconds, _ in self.runs[name])

    def show(self, name: str, *against: str, per: int = 1) -> None:
        seconds, peak = self.seconds(name) / per, max(peak for _, peak in self.runs[name])
        ratios = "".join(f"  {seconds / self.seconds(other):.2f} x {other}" for other in against)
        print(f"{name:42}{seconds:7.2f} s {peak:5.2f} GB{ratios}", flush=True)

    def query(self, sql: str) -> list[tuple[object, ...]]:
        with duckdb.connect(str(self.data / "warehouse.duckdb"), read_only=True) as db:
            return [tuple(row) for row in db.execute(sql).fetchall()]

    def megabytes(self) -> float:
        return (self.data / "warehouse.duckdb").stat().st_size / 1e6


def full_size(bench: Bench) -> Path:
    return bench.source("full", "2025-11-10", "2025-11-30")


def as_xz(bench: Bench) -> Path:
    plain, folder = next(full_size(bench).glob("2025-11-18*")), bench.work / "xz"
    if not folder.exists():
        folder.mkdir()
        with (
            plain.open("rb") as file,
            lzma.open(folder / f"{plain.name}.xz", "wb", preset=1) as packed,
        ):
            shutil.copyfileobj(file, packed)
    return folder


def day(bench: Bench) -> None:
    source, packed = full_size(bench), as_xz(bench)
    for _ in range(bench.repeats):
        bench.start_from()
        bench.time("first day", source, CLI, "run", "2025-11-17")
    before = bench.snapshot()
    for _ in range(bench.repeats):
        bench.baseline("duckdb", source)
        bench.start_from(before)
        bench.time("next day, rki-assets run", source, CLI, "run", "2025-11-18")
        bench.start_from(before)
        bench.time("from xz, as in the archive", packed, CLI, "run", "2025-11-18")
        bench.baseline("polars", source)
        bench.start_from(before)
        selection = ["--select", "*", "--partition", "2025-11-18"]
        bench.time("next day, dagster asset materialize", source, *MATERIALIZE, *selection)
        county = "FROM gold.incidence_as_of('2025-11-17') WHERE region_id = '09162'"
        bench.time("one county as of a day", source, CLI, "query", county, "--format", "csv")
        bench.time("--help", source, CLI, "--help")
        bench.time("status", source, CLI, "status")
    for name in bench.runs:
        bench.show(name, "duckdb")


def notebook(bench: Bench) -> None:
    bench.baseline("notebook", full_size(bench))
    bench.show("notebook", *(name for name in bench.runs if name.startswith("next day")))


def backfill(bench: Bench) -> None:
    source = full_size(bench)
    bench.start_from()
    bench.time("set-up", source, CLI, "run", "2025-11-10")
    before = bench.snapshot()
    for _ in range(bench.repeats):
        bench.baseline("duckdb", source)
        bench.baseline("polars", source)
        for name, start in (("after a loaded day", before), ("into an empty folder", None)):
            bench.start_from(start)
            bench.time(f"8 days {name}, per day", source, CLI, "run", "2025-11-11", "2025-11-18")
    for name in [name for name in bench.runs if name.startswith("8 days")]:
        bench.show(name, "duckdb", "polars", per=8)


def ten_times(bench: Bench) -> None:
    tenfold = bench.source("ten", "2025-11-15", "2025-11-16", "--copies", "10")
    for label, source in (("once", full_size(bench)), ("ten times", tenfold)):
        bench.start_from()
        bench.time(f"rows {label}, first day", source, CLI, "run", "2025-11-15")
        bench.time(f"rows {label}, next day", source, CLI, "run", "2025-11-16")
    for which in ("first", "next"):
        bench.show(f"rows ten times, {which} day", f"rows once, {which} day")


def history(bench: Bench) -> None:
    source, per_row = SHARED / "data" / "publications", []
    for name, loaded_until in (("2nd real day", "2020-09-17"), ("47th real day", "2020-11-01")):
        bench.start_from()
        bench.time("set-up", source, CLI, "run", "2020-09-17", loaded_until)
        before, next_day = bench.snapshot(), date.fromisoformat(loaded_until) + timedelta(1)
        for _ in range(bench.repeats):
            bench.start_from(before)
            bench.time(name, source, CLI, "run", next_day)
        [(rows,)] = bench.query(
            "SELECT arg_max(row_count, publication_date) FROM gold.publications"
        )
        per_row.append(bench.seconds(name) / rows)
        bench.show(name)
    print(f"per row, 47th against 2nd: {per_row[1] / per_row[0]:.2f}")
    print(f"warehouse of the 47 days: {bench.megabytes():.1f} MB")


def growth(bench: Bench) -> None:
    wave = bench.source("wave", "2022-10-11", "2022-10-22")
    for name, source in (("November 2025", full_size(bench)), ("October 2022", wave)):
        first, *later = sorted(path.name[:10] for path in source.iterdir())
        bench.start_from()
        bench.time("set-up", source, CLI, "run", first)
        if source == wave:
            # The generator's very first file flags every row as new, so the second restates all.
            alone = bench.megabytes()
            bench.time("set-up", source, CLI, "run", later.pop(0))
            print(f"restating every row: {alone:.1f} MB to {bench.megabytes():.1f} MB")
        before = bench.megabytes()
        bench.time(f"{name}, per day", source, CLI, "run", later[0], later[-1], "--prune-keep", 1)
        grown = (bench.megabytes() - before) / len(later)
        bench.show(f"{name}, per day", per=len(later))
        print(f"  pruning as it goes; {before:.1f} MB, then {grown:.2f} MB a day over {len(later)}")


def incidence(bench: Bench) -> None:
    """Not a timing, but it needs a full-size file too."""
    bench.start_from()
    bench.time("set-up", full_size(bench), CLI, "run", "2025-11-16")
    ours = {
        (str(after), str(age).replace("A", "").replace("all", "00+")): (cases, rate)
        for after, age, cases, rate in bench.query(
            """SELECT reporting_date + 1, age_group, cases_7d, incidence_7d
            FROM gold.incidence WHERE region_id = '00'"""
        )
    }
    official = SHARED / "data" / "official" / "2025-11-16_7-Tage-Inzidenz_Deutschland.csv"
    equal = [
        ours[row["Meldedatum"], row["Altersgruppe"]]
        == (int(row["Faelle_7-Tage"]), float(row["Inzidenz_7-Tage"]))
        for row in csv.DictReader(official.read_text(encoding="utf-8-sig").splitlines())
        if row["Meldedatum"] >= "2020-01-10"
    ]
    print(f"national incidence equals RKI's in {sum(equal):,} of {len(equal):,} rows")


def sales(bench: Bench) -> None:
    pick, file = random.Random(1).randint, bench.work / "sales.csv"
    with file.open("w") as out:
        print("transaction_id,date,customer_id,store_id,product_id,quantity,price", file=out)
        for number in range(1_000_000):
            when = f"2024-{pick(1, 12)}-{pick(1, 30)} {pick(0, 23)}:{pick(10, 59)}"
            ids = f"C{pick(1, 10**6):07},S{pick(1, 50)},P{pick(1, 5000)}"
            print(f"TX{number:012},{when},{ids},{pick(1, 20)},{pick(1, 10**7) / 100:.2f}", file=out)
    bench.start_from()
    bench.time("a million sales", file, CLI, "recipe", "sales", file, "--out", bench.data)
    bench.show("a million sales")


PARTS: list[Callable[[Bench], None]] = [
    *(day, notebook, backfill, ten_times),
    *(history, growth, incidence, sales),
]


def main() -> None:
    names = [part.__name__ for part in PARTS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=names, help=f"any of {', '.join(names)}")
    parser.add_argument("--work", type=Path, default=ROOT / "data" / "bench")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(names):
        parser.error(f"there is no part {unknown.pop()}")
    if not SHARED.is_dir():
        sys.exit("The benchmark needs the generator, the baselines and the real days in ../shared.")
    arguments.work.mkdir(parents=True, exist_ok=True)
    bench = Bench(arguments.work.resolve(), arguments.repeats)
    for part in PARTS:
        if part.__name__ in arguments.parts:
            part(bench)


if __name__ == "__main__":
    main()
