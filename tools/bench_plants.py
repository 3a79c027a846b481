"""A large series of one's own: simulated wastewater by plant, declared as in the docs."""

import shutil
import sys
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv
from stopwatch import ROOT, Bench

_PLANTS, _DATES, _VERSIONS, _BYTES = 150, 3400, 20, 60_000_000
_LAST = date(2026, 6, 28)
_LOAD = """import sys, rki_assets
done = rki_assets.load_series(sys.argv[1], source=sys.argv[2], own_series=sys.argv[3])
sys.exit(done.failures or 0)
"""
_PANDAS = """import pathlib, sys, pandas
for file in pathlib.Path(sys.argv[1]).glob("*/*.csv"):
    pandas.read_csv(file)"""


def plants(bench: Bench) -> None:
    """Each version adds a week of days, and revises one in fifty of the half million values."""
    folder, random = bench.work / "plants", np.random.default_rng(0)
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "plants").mkdir(parents=True)
    page = (ROOT / "docs" / "own-series.md").read_text("utf-8")
    declaration = page.partition("`plants.py`:\n\n```python\n")[2].partition("```")[0]
    (own := folder / "plants.py").write_text(
        declaration.replace("    model=", '    period="day",\n    model=')
    )
    plant, day = (axis.ravel() for axis in np.indices((_PLANTS, _DATES)))
    rows = pd.DataFrame(
        {
            "plant": np.array([f"Klärwerk {number}" for number in range(_PLANTS)])[plant],
            "state": plant % 16 + 1,
            "people": 20_000 + 1000 * plant,
            "date": pd.date_range(end=_LAST, periods=_DATES).date[day],
            "load": random.lognormal(9, 0.5, len(day)).round(2),
            "remark": "x" * (_BYTES // len(day) - 47),
        }
    )
    for back in reversed(range(_VERSIONS)):
        rows["load"] += random.random(len(rows)) < 0.02
        version = pa.Table.from_pandas(rows[day < _DATES - 7 * back], preserve_index=False)
        name = f"{_LAST + timedelta(1 - 7 * back)}_simulated.csv"
        arrow_csv.write_csv(version, file := folder / "plants" / name)
    print(
        f"{_VERSIONS} versions of up to {file.stat().st_size / 1e6:.0f} MB and {len(rows):,} rows"
    )
    bench.time("pandas reads the files", folder, sys.executable, "-c", _PANDAS, folder)
    bench.start_from()
    bench.time("all versions", folder, sys.executable, "-c", _LOAD, bench.data, folder, own)
    if bench.query("SELECT count(*) FROM silver.indicators") != [(len(rows),)]:
        sys.exit("The newest version has not come back whole.")
    bench.show("all versions", "pandas reads the files")
