"""The benchmark's parts for the case file."""

import lzma
import shutil
import sys
from datetime import date
from pathlib import Path

import duckdb
from stopwatch import BIN, CLI, SCRIPT, Bench

from rki_assets import days
from rki_assets.days import DAY
from rki_assets.storage.sql import literal

MATERIALIZE = [BIN / "dagster", "asset", "materialize", "-m", "rki_assets.definitions"]
BACKFILL_DAYS = 8
# So many plain files are on disk at a time.
BATCH_DAYS = 30
SAMPLED_DAYS = 10
DIGEST = "SELECT count(*), sum(hash(hash(*COLUMNS(*))))"


def day(bench: Bench) -> None:
    """With a short history."""
    newest, before = bench.newest, bench.newest - DAY
    files, packed = bench.files("files", [before, newest]), bench.files("packed", [])
    with (
        (files / f"{newest}.csv").open("rb") as plain,
        lzma.open(packed / f"{newest}.csv.xz", "wb", preset=0) as xz,
    ):
        shutil.copyfileobj(plain, xz)
    bench.start_from()
    bench.time("first day", files, CLI, "run", before)
    loaded = bench.snapshot()
    county = f"FROM gold.incidence_as_of('{before}') WHERE region_id = '09162'"
    for _ in range(bench.repeats):
        bench.script(files)
        for name, source, *command in (
            ("next day", files, CLI, "run", newest),
            ("next day, from xz", packed, CLI, "run", newest),
            (
                "next day, dagster asset materialize",
                files,
                *MATERIALIZE,
                "--select",
                "*",
                "--partition",
                newest,
            ),
        ):
            bench.start_from(loaded)
            bench.time(name, source, *command)
        bench.time("one county as of a day", files, CLI, "query", county, "--format", "csv")
        bench.time("status", files, CLI, "status")
    for name in bench.runs:
        bench.show(name, SCRIPT)


def backfill(bench: Bench) -> None:
    first, *later = days.between(bench.newest - BACKFILL_DAYS * DAY, bench.newest)
    files, name = (
        bench.files("files", [first, *later]),
        f"{BACKFILL_DAYS} days after a loaded one, per day",
    )
    bench.start_from()
    bench.time("set-up", files, CLI, "run", first)
    loaded = bench.snapshot()
    for _ in range(bench.repeats):
        bench.script(files)
        bench.start_from(loaded)
        bench.time(name, files, CLI, "run", later[0], later[-1])
    bench.show(SCRIPT)
    bench.show(name, SCRIPT, per=BACKFILL_DAYS)


def archive(bench: Bench) -> None:
    """The day before the newest, then the archive from its start, pruning as it goes."""
    newest, before = bench.newest, bench.newest - DAY
    last_two = bench.files("files", [before, newest])
    older = _spaced(bench.source.listed_days() or days.between(bench.options.first, before), bench)
    bench.start_from()
    bench.time("set-up", last_two, CLI, "run", before)
    digests, loaded = {}, []
    for start in range(0, len(older), BATCH_DAYS):
        batch = bench.files("batch", older[start : start + BATCH_DAYS])
        present = sorted(date.fromisoformat(path.stem) for path in batch.iterdir())
        bench.script(last_two)
        if present:
            bench.time("batch", batch, CLI, "run", present[0], present[-1], "--prune-keep", 1)
        loaded += present
        sampled = older[:: max(len(older) // SAMPLED_DAYS, 1)]
        digests |= {on: _digest(batch / f"{on}.csv") for on in present if on in sampled}
    batches = bench.runs.pop("batch")
    bench.runs["backfill, per day"] = [(sum(s for s, _ in batches), max(gb for _, gb in batches))]
    bench.show(SCRIPT)
    bench.show("backfill, per day", SCRIPT, per=len(loaded))
    [(count, rows)] = bench.query(
        "SELECT (SELECT count(*) FROM meta.loads), count(*) FROM silver.history"
    )
    print(f"{count} of {len(loaded) + 1} days loaded: {rows:,} rows, {bench.megabytes():.0f} MB")
    whole = [
        bench.query(f"{DIGEST} FROM silver.infections_as_of('{on}')") == digest
        for on, digest in digests.items()
    ]
    print(f"{sum(whole)} of {len(whole)} sampled days come back row for row")
    _with_long_history(bench, last_two, list(digests))
    if not all(whole):
        sys.exit("History does not hold what was loaded.")


def tenfold(bench: Bench) -> None:
    """Every row ten times, to see that time grows no faster than the rows, and memory hardly."""
    both = [bench.newest - DAY, bench.newest]
    once, tenfold = bench.files("files", both), bench.files("tenfold", [])
    for file in once.iterdir():
        # Streamed, as a child process would report this one's peak memory as its own.
        with file.open("rb") as rows, (tenfold / file.name).open("wb") as out:
            start = out.write(rows.readline())
            for _ in range(10):
                rows.seek(start)
                shutil.copyfileobj(rows, out)
    for size, files in (("as they are", once), ("tenfold", tenfold)):
        bench.start_from()
        for name, on in zip(("first day", "next day"), both, strict=True):
            bench.time(f"{name}, {size}", files, CLI, "run", on, "--prune-keep", 0)
    shutil.rmtree(tenfold)
    for name in ("first day", "next day"):
        bench.show(f"{name}, tenfold", f"{name}, as they are")


def incidence(bench: Bench) -> None:
    """No timing: Germany's incidence against RKI's file of the newest day, after a daily update."""
    if not bench.options.incidence:
        print("Left out. Give RKI's incidence file of the newest day with --incidence.")
        return
    files = bench.files("files", [bench.newest - DAY, bench.newest])
    bench.start_from()
    for on in (bench.newest - DAY, bench.newest):
        bench.time("set-up", files, CLI, "run", on)
    # RKI labels a window with the day after its end. Its first windows reach back into 2019.
    [(equal, rows)] = bench.query(
        f"""SELECT count_if(cases_7d = "Faelle_7-Tage" AND incidence_7d = "Inzidenz_7-Tage"),
            count(*)
        FROM read_csv({literal(str(bench.options.incidence))}) LEFT JOIN gold.incidence
            ON region_id = '00' AND reporting_date + 1 = Meldedatum
            AND Altersgruppe = replace(replace(age_group, 'A', ''), 'all', '00+')
        WHERE Meldedatum >= '2020-01-10'"""
    )
    print(f"cases_7d and incidence_7d equal RKI's in {equal:,} of {rows:,} rows")
    if equal != rows:
        sys.exit("The incidence differs from RKI's.")


def _spaced(candidates: list[date], bench: Bench) -> list[date]:
    chosen = [bench.options.first - bench.options.every * DAY]
    for on in candidates:
        if (on - chosen[-1]).days >= bench.options.every and on < bench.newest - DAY:
            chosen.append(on)
    return chosen[1:]


def _with_long_history(bench: Bench, files: Path, past: list[date]) -> None:
    loaded = bench.snapshot()
    for _ in range(bench.repeats):
        bench.start_from(loaded)
        bench.time("next day, long history", files, CLI, "run", bench.newest)
        total = "SELECT sum(number_of_cases) FILTER (new_case >= 0) FROM silver.infections"
        bench.time("a sum over silver.infections", files, CLI, "query", total)
    for on in past:
        bench.time(f"{on}", files, CLI, "query", f"{DIGEST} FROM silver.infections_as_of('{on}')")
    bench.runs["a whole past day, the slowest"] = [max(bench.runs[f"{on}"][0] for on in past)]
    for name in (
        "next day, long history",
        "a sum over silver.infections",
        "a whole past day, the slowest",
    ):
        bench.show(name, SCRIPT)


def _digest(file: Path) -> list[tuple[object, ...]]:
    """Of the silver rows that the file must give, worked out by DuckDB alone."""
    with duckdb.connect() as db:
        db.execute("SET enable_progress_bar = false")
        rows = """SELECT replace(lpad(IdLandkreis::VARCHAR, 5, '0'), '16056', '16063'),
            replace(Altersgruppe, 'unbekannt', 'unknown'),
            replace(Geschlecht, 'unbekannt', 'unknown'),
            Meldedatum, Refdatum, IstErkrankungsbeginn = 1,
            NeuerFall::TINYINT, NeuerTodesfall::TINYINT, NeuGenesen::TINYINT,
            AnzahlFall::INTEGER, AnzahlTodesfall::INTEGER, AnzahlGenesen::INTEGER
            FROM read_csv(?)"""
        return [tuple(db.execute(f"{DIGEST} FROM ({rows})", [str(file)]).fetchall()[0])]
