"""Damages one of five versions in a row: the first, the middle one or the last.

`pytest -s` prints the damage that still loads.
"""

import os
import re
from collections import deque
from datetime import date
from io import BytesIO
from itertools import islice

import numpy as np
import pandas as pd
import pytest

from rki_assets.series import is_region
from rki_assets.series.silver import sweep
from rki_assets.series.simulate import simulate
from rki_assets_tests.series.damage import KINDS_OF_DAMAGE, Damage, changes_a_figure, dates, figures
from rki_assets_tests.series.versions import RESPIRATORY, SERIES, real_versions
from rki_assets_tests.support import needs_shared

pytestmark = pytest.mark.slow
SEED = int(os.environ.get("DAMAGE_SEED", "0"))
PLACES = {"start": 0, "middle": 2, "end": 4}
# The five, and the file of four versions before them.
NEEDED = 9
GONE, JUMP = "History is gone|is cut|seems cut|do not add up", "rises from|than the population"
RESTATED = "are far from|do not add up|than the population"
CAUSES = dict.fromkeys(KINDS_OF_DAMAGE, RESTATED) | {
    **{kind: GONE for kind in KINDS_OF_DAMAGE if re.search("cut|missing|older", kind)},
    **{kind: JUMP for kind in KINDS_OF_DAMAGE if re.search("(newest|date).*times", kind)},
    **{kind: "dates have moved|cannot be that of" for kind in KINDS_OF_DAMAGE if "dates_a" in kind},
    "newest_of_one_part_times_100": f"{JUMP}|do not add up",
    "newest_all_zero": "falls from .* to 0",
    "last_month_zero": "missing or 0|falls from .* to 0",
    "two_parts_swapped": f"are swapped|{RESTATED}|{GONE}",
    "values_sorted_apart_from_their_rows": f"{RESTATED}|{JUMP}",
    "rows_twice": "key is repeated",
}


def table_of(content):
    separator = "\t" if b"\t" in content[:200] else ","
    table = pd.read_csv(BytesIO(content), sep=separator, dtype=str, keep_default_na=False)
    # The daily series are cut down to half a year or more, to keep the test quick.
    since = {"Datum": "2021-08", "datum": "2025"}.get(dates(table).name)
    return table[dates(table) >= since] if since and len(table) > 30_000 else table


def real(name, rng, _):
    versions = deque(islice(real_versions(name), rng.integers(20, 75)), NEEDED)
    return [(day, table_of(content)) for day, content in versions]


def simulated(name, rng, folder):
    if not folder.exists():
        simulate(folder, date.fromordinal(date(2021, 1, 1).toordinal() + rng.integers(365)), 9, 9)
    files = sorted((folder / name).iterdir())
    return [(date.fromisoformat(file.name[:10]), table_of(file.read_bytes())) for file in files]


def trials(store, name, versions, rng):
    """For each damage that matters, its kind, its place, and the verdicts of all five."""
    older, versions = versions[0][1], versions[-5:]

    def parsed(day, table):
        store.serve(name, day, table.to_csv(sep="\t", index=False))
        return {day: store.parse(SERIES[name])[day][:1]}

    good, before = {}, {day: figures(table) for day, table in versions}
    for day, table in versions:
        good |= parsed(day, table)
    for kind in KINDS_OF_DAMAGE:
        for place, number in PLACES.items():
            day, table = versions[number]
            damage = Damage(table, day, older, rng)
            if "part" in kind and len(damage._parts) < 2:
                continue
            if changes_a_figure(before[day], damaged := getattr(damage, kind)()):
                bronze = good | parsed(day, damaged)
                found = sweep.sweep(store.database.connection, store.folder, SERIES[name], bronze)
                yield kind, place, found.versions


@pytest.mark.parametrize("source", [pytest.param(real, marks=needs_shared), simulated])
def test_damage_is_refused_with_its_cause_and_keeps_no_good_version_out(stores, source, tmp_path):
    rng, loaded, count = np.random.default_rng(SEED), [], 0
    for name in RESPIRATORY:
        versions = source(name, rng, tmp_path / "simulated")
        for kind, place, verdicts in trials(stores(), name, versions, rng):
            damaged = verdicts.pop(PLACES[place])
            assert [one.reason for one in verdicts if not one.is_loaded] == [], (name, kind, place)
            count += 1
            if damaged.is_loaded:
                loaded.append(f"{name}: {kind} at the {place}")
            else:
                assert re.search(CAUSES[kind], damaged.reason), (name, kind, damaged.reason)
    print(f"{count - len(loaded)} of {count} refused. These load:", *loaded, sep="\n  ")
    assert count > 400
    assert len(loaded) <= 0.05 * count


@needs_shared
@pytest.mark.parametrize("name", ["icu", "mortality"])
def test_damage_to_a_version_that_has_one_before_it_is_refused(store, name):
    versions = [(day, table_of(file)) for day, file in deque(sorted(real_versions(name)), NEEDED)]
    if name == "mortality":
        # Places of death are not stored.
        versions = [(day, table[~is_place_of_death(table.Gruppe)]) for day, table in versions]
    loaded = set()
    for kind, place, verdicts in trials(store, name, versions, np.random.default_rng(SEED)):
        damaged = verdicts.pop(PLACES[place])
        assert [one.reason for one in verdicts if not one.is_loaded] == [], (kind, place)
        if damaged.is_loaded and place != "start":
            loaded.add(kind)
        elif not damaged.is_loaded:
            assert re.search(CAUSES[kind], damaged.reason), (kind, damaged.reason)
    # A window may drop its oldest dates, which stay as they last stood.
    assert loaded == ({"oldest_half_missing"} if SERIES[name].is_moving_window else set())


def is_place_of_death(group):
    return ~(is_region(group) | group.str.match(r"\d"))
