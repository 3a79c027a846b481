"""Times whole processes against a bare DuckDB script, in turn, and prints medians and ratios.

It needs an otherwise idle machine, and up to 25 GB of disk for full-size files.
"""

import argparse
import random
import shlex
from datetime import date
from pathlib import Path

import bench_cases
import bench_file
from bench_nowcasts import nowcasts
from bench_plants import plants
from bench_series import series
from bench_year import year
from contests import contests
from peaks import peaks
from stopwatch import CLI, ROOT, Bench

from rki_assets.infections.raw.source import ARCHIVE_START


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


PARTS = {
    part.__name__: part
    for part in (
        bench_cases.day,
        bench_cases.backfill,
        bench_cases.archive,
        bench_cases.tenfold,
        bench_cases.incidence,
        series,
        year,
        nowcasts,
        contests,
        bench_file.file,
        bench_file.companion,
        peaks,
        plants,
        sales,
    )
}


def main() -> None:
    parser, day = argparse.ArgumentParser(description=__doc__), date.fromisoformat
    parser.add_argument("parts", nargs="*", default=[*PARTS], help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--source", help="a folder or URL of case files (RKI's archive)")
    parser.add_argument("--series-source", help="a folder or git mirrors of the series (RKI's)")
    parser.add_argument("--incidence", type=Path, help="RKI's national 7-day incidence file")
    parser.add_argument("--hubs", type=Path, help="the folder of the forecast hubs' contests")
    parser.add_argument("--loaded", type=Path, help="a data folder with RKI's weekly series")
    parser.add_argument("--newest", type=day, help="the newest day to use (the source's)")
    parser.add_argument("--first", type=day, default=ARCHIVE_START, help="where `archive` starts")
    parser.add_argument("--every", type=int, default=14, help="`archive` takes every Nth day")
    parser.add_argument("--weeks", type=int, default=52, help="how many `year` lives through")
    parser.add_argument("--script", type=shlex.split, help="another yardstick, given the file last")
    parser.add_argument("--work", type=Path, default=ROOT / "data" / "bench")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    options.work.mkdir(parents=True, exist_ok=True)
    for name in options.parts:
        print(f"== {name}")
        PARTS[name](Bench(options))


if __name__ == "__main__":
    main()
