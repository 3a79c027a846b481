"""Intensive care and mortality. RKI's real versions are read here with the standard library."""

import csv
import re
from collections import defaultdict
from datetime import date, timedelta

import pytest

from rki_assets_tests.series.versions import SERIES, Store, real_versions
from rki_assets_tests.support import ROOT, SHARED, Project, fetch, needs_shared, write_rows

STATES = "Deu Schl Ham Nie Bre Nor Hes Rhe Bad Bay Saa Ber Bra Mec Sachsen$ Sachsen- Th"
ICU = {
    "icu_covid_patients": "faelle_covid_aktuell",
    "icu_beds_occupied": "intensivbetten_belegt",
    "icu_beds_free": "intensivbetten_frei",
    "icu_wards": "anzahl_meldebereiche",
}
MORTALITY = {
    "mortality_deaths": "Sterbefallzahl",
    "mortality_expected": "Erwartete_Sterbefahllzahl",
    "mortality_zscore": "zscore",
}
LAST, NEWEST = date(2021, 2, 3), date(2021, 1, 24)


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("burden"))
    with store.database:
        for name in ("icu", "mortality"):
            store.update(name, str(SHARED / "burden"))
        yield store


def rows_of(content, separator):
    return csv.DictReader(content.decode("utf-8-sig").splitlines(), delimiter=separator)


def stored(store, day, name):
    query = f"""SELECT indicator, region_id, age_group, date::VARCHAR, value, is_estimate
        FROM silver.indicators_as_of('{day}') WHERE indicator LIKE '{name}%'"""
    return {row[:4]: row[4:] for row in store.rows(query)}


@needs_shared
@pytest.mark.slow
def test_every_whole_icu_version_comes_back_with_germany_as_the_sum(real):
    noted = """SELECT publication_date, status, reason FROM gold.series_publications
        WHERE reason NOT NULL"""
    [(cut, status, reason)] = real.rows(noted)
    assert (cut, status) == (date(2024, 9, 17), "refused") and "History is gone" in reason
    versions = [version for version in real_versions("icu") if version[0] != cut]
    assert len(versions) == 28
    for day, content in versions:
        expected, by_date = {}, defaultdict(list)
        for row in rows_of(content, ","):
            for name, column in ICU.items():
                if row[column] != "NA":
                    key = name, row["bundesland_id"].zfill(2), "all", row["datum"]
                    expected[key] = int(row[column]), False
                    by_date[name, "00", "all", row["datum"]].append(int(row[column]))
        expected |= {key: (sum(all_), False) for key, all_ in by_date.items() if len(all_) == 16}
        assert stored(real, day, "icu") == expected, day


@needs_shared
@pytest.mark.slow
def test_every_mortality_version_comes_back_with_the_weeks_that_rolled_out(real):
    expected, versions = {}, sorted(real_versions("mortality"))
    for day, content in versions:
        for row in rows_of(content, "\t"):
            group = row["Gruppe"]
            ages = [f"A{int(years):02}" for years in re.findall(r"\d+", group)]
            states = [f"{n:02}" for n, name in enumerate(STATES.split()) if re.match(name, group)]
            for name, column in MORTALITY.items() if ages or states else ():
                age = "-".join(ages) + "+" * ("+" in group) or "all"
                is_estimate = row["Hochrechnung"] == "ja" and name != "mortality_expected"
                key = name, (states or ["00"])[0], age, row["Wochendatum"]
                expected[key] = float(row[column]), is_estimate
        assert stored(real, day, "mortality") == expected, day
    assert len(versions) == 12 and len(expected) == 3 * (23 * 532 - 2 * 5)
    assert min(value for value, _ in expected.values()) < -3


def scaled(column, factor, when):
    return lambda file: file.assign(
        **{column: file[column].mask(when(file), file[column] * factor)}
    )


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("icu", lambda file: file[:-5], "seems cut"),
        ("icu", lambda file: file[file.bundesland_id != "09"], "History is gone"),
        ("icu", scaled("intensivbetten_frei", 10, lambda f: f.datum == LAST), "rises from"),
        ("mortality", lambda file: file[file.Gruppe != "Bayern"], "History is gone"),
        ("mortality", lambda file: file[: len(file) // 2], "ends on|History is gone"),
        ("mortality", scaled("Sterbefallzahl", 2, lambda f: f.Hochrechnung != ""), "far from"),
        ("mortality", scaled("Sterbefallzahl", 3, lambda f: f.Wochendatum == NEWEST), "rises from"),
        ("mortality", scaled("Erwartete_Sterbefahllzahl", 10, lambda f: f.Gruppe > ""), "far from"),
        *(
            ("mortality", lambda f, by=by: f.assign(Wochendatum=f.Wochendatum + by), "have moved")
            for by in map(timedelta, (2, 7, -7))
        ),
    ],
)
def test_a_damaged_simulated_version_is_refused(store, name, damage, cause):
    series = SERIES[name]
    before = LAST - timedelta(series.period_days)
    assert store.load(name, series.simulate(before).to_csv(index=False), before).is_loaded
    verdict = store.load(name, damage(series.simulate(LAST)).to_csv(index=False), LAST)
    assert not verdict.is_loaded and re.search(cause, verdict.reason)


@pytest.mark.parametrize("factor", [0, 3, 100])
@pytest.mark.slow
def test_a_refusal_reads_the_same_whether_the_version_before_was_stored_or_came_with_it(
    stores, factor
):
    icu, before = SERIES["icu"], LAST - timedelta(1)
    damaged = icu.simulate(LAST)
    damaged.loc[damaged.datum >= (LAST if factor == 100 else date.min), [*ICU.values()]] *= factor
    reasons = []
    for is_stored in (False, True):
        store = stores()
        for back in range(8, -1, -1):
            day = before - timedelta(back)
            store.serve("icu", day, icu.simulate(day).to_csv(index=False))
        if is_stored:
            store.update("icu")
        reasons.append(store.load("icu", damaged.to_csv(index=False), LAST).reason)
    assert reasons[0] and reasons[0] == reasons[1]


def test_a_first_load_of_icu_takes_a_week_of_versions(store, github):
    icu, days = SERIES["icu"], [LAST - timedelta(back) for back in (30, 7, 6, 0)]
    github.publish(icu, {day: icu.simulate(day).to_csv(index=False).encode() for day in days})
    assert list(store.update("icu", github.url)) == days[2:]


@pytest.mark.parametrize("name", ["icu", "mortality"])
def test_a_series_is_one_short_file_that_only_two_others_name(name):
    package = ROOT / "rki_assets"
    assert len((package / "series" / "rki" / f"{name}.py").read_text("utf-8").splitlines()) < 100
    naming = {
        path.relative_to(package).as_posix()
        for path in [*package.rglob("*.py"), *package.rglob("*.js")]
        if re.search(rf"\b{name}(\b|_)", path.read_text("utf-8"), re.IGNORECASE)
    }
    assert naming - {"report/topics.py"} == {f"series/rki/{name}.py", "series/rki/__init__.py"}


@needs_shared
@pytest.mark.slow
def test_the_beds_go_on_when_rki_drops_the_covid_columns(tmp_path):
    user, versions = Project(tmp_path / "data", tmp_path), sorted(real_versions("icu"))[-5:]
    (tmp_path / "icu").mkdir()
    for number, (day, content) in enumerate(versions):
        rows = [
            {name: cell for name, cell in row.items() if number < 2 or "covid" not in name}
            for row in rows_of(content, ",")
        ]
        write_rows(tmp_path / "icu" / f"{day}.csv", rows)
    assert "no values of icu_covid_patients" in user.cli("series", "--source", tmp_path)
    (_, (last_with, _), (first_without, _), _, (newest, _)) = versions
    free = sum(int(row["intensivbetten_frei"]) for row in rows if row["datum"] == str(newest))
    database = user.folder.published_database
    season = "SELECT indicator, date, value FROM gold.season WHERE region_id = '00' ORDER BY 1"
    beds, _, covid = fetch(database, season)
    assert (beds, covid[1]) == (("icu_beds_free", newest, free), last_with)
    assert fetch(database, "SELECT publication_date, kind, indicator, date FROM gold.signals") == [
        (first_without, "indicator_ended", "icu_covid_patients", last_with)
    ]
    assert "No longer in the file: icu_covid_patients" in user.cli("status")
