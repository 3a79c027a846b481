"""What the parts of the benchmark share: files to work on, and timing of whole processes."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from functools import cached_property
from pathlib import Path
from statistics import median

import duckdb

from rki_assets.infections.raw import fetching
from rki_assets.infections.raw.newest import newest_day
from rki_assets.infections.raw.source import Source
from rki_assets.sources.download import NotPublishedError
from rki_assets.tabular import unpack

ROOT = Path(__file__).resolve().parent.parent
BIN = Path(sys.executable).parent
CLI = BIN / "rki-assets"
SCRIPT = "DuckDB script"


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.repeats = options, options.repeats
        self.work: Path = options.work.resolve()
        self.data = self.work / "data"
        self.source = Source(options.source)
        self.runs: dict[str, list[tuple[float, float]]] = defaultdict(list)

    @cached_property
    def newest(self) -> date:
        return self.options.newest or newest_day(self.source)

    def files(self, name: str, days: Iterable[date]) -> Path:
        """A fresh folder with those of the days that the source has, as plain CSV."""
        folder = self.work / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        for day in days:
            target = folder / f"{day}.csv"
            offer = self.source.look(day) if self.source.listed_days() else None
            if offer and offer.name.endswith(".csv"):
                target.symlink_to(offer.origin)
                continue
            try:
                fetching.download(self.source, day, self.work / "download")
            except NotPublishedError:
                continue
            with target.open("wb") as plain:
                plain.writelines(
                    b.data for b in unpack.read_blocks(self.work / "download", 1 << 24)
                )
        return folder

    def start_from(self, snapshot: Path | None = None) -> None:
        shutil.rmtree(self.data, ignore_errors=True)
        if snapshot:
            shutil.copytree(snapshot, self.data)

    def snapshot(self, name: str = "snapshot") -> Path:
        shutil.rmtree(self.work / name, ignore_errors=True)
        return self.data.rename(self.work / name)

    def time(self, name: str, source: Path, *command: object) -> None:
        ours = ("RKI_", "DAGSTER_", "PYTHONDONTWRITEBYTECODE")
        environment = {k: v for k, v in os.environ.items() if not k.startswith(ours)}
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

    def script(self, files: Path) -> None:
        """The yardstick, on the newest file."""
        script = self.options.script or [ROOT / "tools" / "bare_duckdb.py"]
        self.time(SCRIPT, files, sys.executable, *script, max(files.iterdir()))

    def seconds(self, name: str) -> float:
        return median(seconds for seconds, _ in self.runs[name])

    def show(self, name: str, *against: str, per: float = 1) -> None:
        seconds, peak = self.seconds(name) / per, max(peak for _, peak in self.runs[name])
        ratios = "".join(f"  {seconds / self.seconds(other):.2f} x {other}" for other in against)
        print(f"{name:46}{seconds:7.2f} s {peak:5.2f} GB{ratios}", flush=True)

    def query(self, sql: str) -> list[tuple[object, ...]]:
        with duckdb.connect(str(self.data / "warehouse.duckdb"), read_only=True) as db:
            db.execute("SET enable_progress_bar = false")
            return [tuple(row) for row in db.execute(sql).fetchall()]

    def megabytes(self) -> float:
        return (self.data / "warehouse.duckdb").stat().st_size / 1e6
