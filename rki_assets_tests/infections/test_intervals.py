"""History against plain counting, on tiny files in which most rows repeat."""

import random
from collections import Counter
from datetime import date, timedelta

import duckdb
import pyarrow as pa
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rki_assets.infections import silver
from rki_assets.infections.bronze import parquet
from rki_assets.infections.bronze.file_stats import Figures, FileStats
from rki_assets.infections.schemas import Bronze, History
from rki_assets.infections.silver import history
from rki_assets.storage import tables
from rki_assets_tests.support import DAYS, GERMAN

KINDS = [(date(2020, 5, 1) + timedelta(day), count) for day in range(3) for count in (1, 2)]


def file_of(day, copies, path):
    rows = [
        dict(zip(GERMAN, ["01001", "A80+", "M", on, on, 0, 0, -9, -9, count, 0, 0], strict=True))
        for on, count in copies.elements()
    ]
    table = pa.Table.from_pylist(rows, tables.arrow_schema(Bronze))
    stats = FileStats(
        day=day, sha256="", licence="", simulated=True, figures=Figures(), warnings=[]
    )
    parquet.write([table], stats, path)
    return parquet.read(path)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(seed=st.integers(0, 10_000))
def test_any_sequence_of_insertions_replacements_and_removals(tmp_path, seed):
    rng, loaded, db = random.Random(seed), {}, duckdb.connect()
    db.execute("CREATE SCHEMA meta; CREATE SCHEMA silver")
    db.execute(f"CREATE TABLE meta.fingerprints ({history.TABLES['meta.fingerprints']})")
    tables.create_table(db, "silver.history", tables.columns(History))
    db.execute(silver.CHANGES.stored_sql)
    for _ in range(9):
        day = rng.choice(DAYS[:5])
        db.execute("BEGIN")
        if day in loaded and rng.random() < 0.5:
            history.remove(db, day, loaded)
            del loaded[day]
        else:
            # Starting from another day's rows leaves some reporting days the same.
            copies = rng.choice([*loaded.values(), Counter(KINDS)]).copy()
            for kind in rng.sample(KINDS[1:], rng.randrange(4)):
                copies[kind] = rng.randrange(4)
            file = file_of(day, copies, tmp_path / "day.parquet")
            history.store(db, history.clean_day(db, file, loaded, tmp_path / "rows"), loaded)
            loaded[day] = +copies
        db.execute("COMMIT")

        expected, before = Counter(), Counter()
        for on in sorted(loaded):
            for sign, difference in ((1, loaded[on] - before), (-1, before - loaded[on])):
                expected.update({(*kind, on, sign): n for kind, n in difference.items()})
            before = loaded[on]
            visible = f"""SELECT reporting_date, number_of_cases FROM silver.history
                WHERE {history.visible_on(on)}"""
            assert Counter(map(tuple, db.execute(visible).fetchall())) == before
        changes = (
            "SELECT reporting_date, number_of_cases, publication_date, change FROM silver.changes"
        )
        assert Counter(map(tuple, db.execute(changes).fetchall())) == expected
