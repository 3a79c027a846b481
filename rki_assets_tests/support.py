"""Helpers that the tests share. Expected values are computed here with the standard library."""

import csv
import hashlib
import lzma
import os
import subprocess
import sys
import tarfile
from collections import Counter
from datetime import date, timedelta
from pathlib import Path
from unittest.mock import patch

import dagster as dg
import duckdb
import pyarrow as pa
import pytest
from click.testing import CliRunner

from rki_assets.cli.main import main
from rki_assets.infections.gold import publications
from rki_assets.infections.raw.source import Source
from rki_assets.report.reasons import in_language
from rki_assets.runs import case_file, planner
from rki_assets.runs.execution import with_settings
from rki_assets.runs.launcher import Launcher
from rki_assets.settings import Settings
from rki_assets.storage.folder import DataFolder
from rki_assets.warehouse.opening import Warehouse

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared" / "data"
BIN = Path(sys.executable).parent
needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="RKI's real publications are not in ../shared/data"
)

DAYS = [date(2020, 6, 1) + timedelta(offset) for offset in range(6)]
GERMAN = [
    *("IdLandkreis", "Altersgruppe", "Geschlecht", "Meldedatum", "Refdatum"),
    *("IstErkrankungsbeginn", "NeuerFall", "NeuerTodesfall", "NeuGenesen"),
    *("AnzahlFall", "AnzahlTodesfall", "AnzahlGenesen"),
]


def read_rows(path):
    opener = lzma.open if path.suffix == ".xz" else open
    with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), **{"lineterminator": "\n", **dialect})
        writer.writeheader()
        writer.writerows(rows)
    return path


def cleaned(rows):
    """The silver rows that RKI's rows must give, with their repeats."""
    return Counter(
        (
            row["IdLandkreis"].zfill(5).replace("16056", "16063"),
            row["Altersgruppe"].replace("unbekannt", "unknown"),
            row["Geschlecht"].replace("unbekannt", "unknown"),
            date.fromisoformat(row["Meldedatum"]),
            date.fromisoformat(row["Refdatum"]),
            row["IstErkrankungsbeginn"] == "1",
            *(int(row[name]) for name in GERMAN[6:]),
        )
        for row in rows
    )


def total(rows, flag="NeuerFall", count="AnzahlFall"):
    return sum(int(row[count]) for row in rows if int(row[flag]) >= 0)


def totals(rows):
    return total(rows), total(rows, "NeuerTodesfall", "AnzahlTodesfall")


def doubled(rows):
    return [row | {name: 2 * int(row[name]) for name in GERMAN[9:]} for row in rows]


def fetch(database, sql):
    with duckdb.connect(str(database), read_only=True) as db:
        return [tuple(row) for row in db.execute(sql).fetchall()]


def tables_of(database):
    """A digest of every silver and gold table, whatever the order of its rows."""
    with duckdb.connect(str(database), read_only=True) as db:
        names = db.execute(
            "SELECT schema_name || '.' || table_name FROM duckdb_tables()"
            " WHERE schema_name IN ('silver', 'gold')"
        ).fetchall()
        # Equal rows can share out their intervals in several ways, with the same changes.
        names = [name.replace("silver.history", "silver.changes") for (name,) in names]
        # No two loads issue their forecasts at the same time.
        records = "gold.issued_forecasts", "gold.issued_outlooks"
        rows = {one: f"(SELECT * EXCLUDE (issued_at) FROM {one})" for one in records}
        query = "SELECT count(*), sum(hash(t)) FROM {} t"
        return {
            name: tuple(db.execute(query.format(rows.get(name, name))).fetchall()[0])
            for name in sorted(names)
        }


def unpack(archive, folder, is_wanted=lambda name: True):
    with tarfile.open(archive) as opened:
        # Debian's Python 3.11 lacks the argument `filter`, and later ones warn without a filter.
        opened.extraction_filter = lambda member, _: member
        opened.extractall(folder, [member for member in opened if is_wanted(member.name)])


def files_of(folder):
    return {
        str(path.relative_to(folder)): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in folder.rglob("*")
        if path.is_file()
    }


class Project:
    """A data folder and a source folder, used as a user would."""

    def __init__(self, root, source):
        self.folder = DataFolder(root)
        self.source = source
        self.environment = {"RKI_DATA_DIR": str(root), "RKI_SOURCE": str(source)}

    def attempt(self, *arguments):
        """Runs `rki-assets` in this process. Any exception but an exit fails the test."""
        restored = dict.fromkeys(["RKI_TOTALS", "DAGSTER_HOME"])
        return CliRunner().invoke(
            main, list(map(str, arguments)), env=restored | self.environment, catch_exceptions=False
        )

    def cli(self, *arguments):
        result = self.attempt(*arguments)
        assert result.exit_code == 0, result.output
        return result.stdout if arguments[0] == "query" else result.output

    def error(self, *arguments):
        result = self.attempt(*arguments)
        assert result.exit_code != 0, result.output
        assert "Traceback" not in result.output
        assert "Stack Trace" not in result.output
        return result.output

    def load(self, *days, **options):
        """As `run --force` does, as far as silver. Returns each day's last outcome."""
        source, options = Source(str(self.source)), case_file.DayOptions(**options)
        outcomes = []
        with Launcher(self.settings) as launcher, patch.object(planner, "has_content") as publishes:
            publishes.return_value = False
            case_file._wanted(launcher, days, options)
            outcomes += [case_file._load_day(launcher, source, day, options, True) for day in days]
            launcher.finish(lambda run, result: outcomes.append(case_file._outcome(run, result)))
        return {outcome.day: outcome for outcome in outcomes}

    @property
    def settings(self):
        named = ("RKI_TOTALS", "RKI_SERIES_SOURCE", "RKI_OWN_SERIES", "RKI_WEBHOOK_URL")
        totals, series, own, hook = map(self.environment.get, named)
        return Settings(
            self.folder.root,
            str(self.source),
            totals,
            series_source=series,
            own_series=own,
            webhook_url=hook,
        )

    def execute(self, job, day=None, assets=(), **options):
        """Runs a job in this process, and returns Dagster's result."""
        return (
            with_settings(self.settings)
            .resolve_job_def(job)
            .execute_in_process(
                partition_key=day and str(day),
                asset_selection=[dg.AssetKey.from_user_string(key) for key in assets] or None,
                raise_on_error=False,
                **options,
            )
        )

    def publications(self):
        """The rows that gold.publications would get now, by day."""
        with Warehouse(self.folder) as warehouse:
            frame = publications.frame(warehouse.connection, self.folder)
        rows = pa.Table.from_pandas(frame).to_pylist()
        return {row["publication_date"]: row for row in rows}

    def set_totals(self, totals):
        rows = [
            {"Berichtsdatum": day, "Faelle_gesamt": cases, "Todesfaelle_gesamt": deaths}
            for day, (cases, deaths) in totals.items()
        ]
        self.environment["RKI_TOTALS"] = str(write_rows(self.source.parent / "totals.csv", rows))

    def start(self, program, *arguments, **options):
        return subprocess.Popen(
            [BIN / program, *map(str, arguments)],
            env=os.environ | self.environment,
            text=True,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, **options},
        )

    def materialize(self, day, select="*"):
        """Runs `dagster asset materialize`, and returns its exit code and output."""
        command = ["asset", "materialize", "-m", "rki_assets.definitions", "--select", select]
        process = self.start("dagster", *command, *(["--partition", day] if day else []))
        output = process.communicate()[0]
        return process.returncode, output

    def sql(self, query):
        return fetch(self.folder.warehouse, query)

    def change(self, sql):
        with duckdb.connect(str(self.folder.warehouse)) as db:
            db.execute(sql)

    def silver(self, day):
        return Counter(self.sql(f"FROM silver.infections_as_of('{day}')"))

    def tables(self):
        return tables_of(self.folder.warehouse)

    def file(self, day):
        return next(self.source.glob(f"{day}*"))

    def rows(self, day):
        return read_rows(self.file(day))

    def publish(self, day, rows):
        """Replaces the source's file of that day."""
        return write_rows(
            next(self.source.glob(f"{day}*.csv"), self.source / f"{day}_simulated.csv"), rows
        )

    def posing_as_real(self):
        """Simulated files are not compared with RKI's totals, so those tests rename them."""
        for path in list(self.source.iterdir()):
            path.rename(path.with_name(path.name.replace("simulated", "Infektionen")))
        return self


def german(reason):
    return in_language(reason, "de")


def words_without_a_kind(reason):
    """Those that a German page would show in English."""
    return [part for part in reason.parts if isinstance(part, str) and len(part) > 1]
