"""RKI's 829 real versions, against a reading of their files that shares no code with ours."""

import csv
import shutil
from datetime import date, timedelta

import pytest

from rki_assets_tests.series.git_server import serving_git
from rki_assets_tests.series.versions import RESPIRATORY, SERIES, Store, real_versions
from rki_assets_tests.support import SHARED, needs_shared

pytestmark = [needs_shared, pytest.mark.slow]

SPELLINGS = """
CREATE TEMP MACRO sunday(week) AS
    date_trunc('week', make_date(week[:4]::INT, 1, 4))::DATE + 7 * week[7:]::INT - 1;
CREATE TEMP MACRO band(age) AS CASE
    WHEN age = '00+' THEN 'all' WHEN age = 'Unbekannt' THEN 'unknown'
    WHEN age LIKE '%+' THEN 'A' || age
    ELSE printf('A%02d-A%02d', split_part(age, '-', 1)::INT, split_part(age, '-', 2)::INT) END;
CREATE TEMP MACRO state(name) AS printf('%02d', list_position(
    ['Bun', 'Sch', 'Ham', 'Nie', 'Bre', 'Nor', 'Hes', 'Rhe', 'Bad', 'Bay', 'Saa', 'Ber', 'Bra',
     'Mec', 'Sac', 'S-A', 'Th_'],
    CASE WHEN name = 'Sachsen-Anhalt' THEN 'S-A' WHEN name LIKE 'Th%' THEN 'Th_' ELSE name[:3] END
) - 1);
"""


def expected_sql(name, day):
    """Indicator, region, age, date and the value as text, from the table `file`."""
    notified = "Region_Id, band(Altersgruppe), sunday(Meldewoche)"
    weekly = "band(Altersgruppe), sunday(Kalenderwoche)"
    daily = "state(Bundesland), band(Altersgruppe), Datum::DATE"
    virus = """'wastewater_' || lower(
        replace(replace(regexp_replace(typ, '[ -]', '_', 'g'), '+', '_plus_'), '/', '_or_'))"""
    if name in ("influenza", "rsv"):
        return [
            f"'{name}_cases', {notified}, Fallzahl",
            f"'{name}_incidence', {notified}, Inzidenz",
        ]
    if name == "sari" and day < date(2024, 10, 10):
        return [f"'sari_incidence', '00', {weekly}, SARI_Hospitalisierungsinzidenz"]
    if name == "wastewater":
        loads = {f"{virus} || '_normalised'": "viruslast_normalisiert", virus: "viruslast"}
        if day < date(2025, 8, 20):
            loads = {f"{virus} || if(typ = 'SARS-CoV-2', '_normalised', '')": "viruslast"}
        if day < date(2024, 10, 23):
            loads = {"'wastewater_sars_cov_2_normalised'": "viruslast"}
        prefix = "loess_" * (day.year < 2026)
        details = {"smoothed": f"{prefix}vorhersage", "plants": "n"}
        details |= {"smoothed_lower": f"{prefix}untere_schranke"}
        details |= {"smoothed_upper": f"{prefix}obere_schranke"}
        (plain,) = (what for what, load in loads.items() if load == "viruslast")
        loads |= {
            f"{plain} || '_{suffix}'": f"if(viruslast = 'NA', 'NA', {column})"
            for suffix, column in details.items()
        }
        return [f"{what}, '00', 'all', datum::DATE, {load}" for what, load in loads.items()]
    return {
        "sari": [
            f"""replace(replace('sari_' || lower(SARI), '_gesamt', ''), '-19', '') || '_incidence',
            '00', {weekly}, Hospitalisierungsinzidenz"""
        ],
        "are": [f"'are_incidence', state(Bundesland), {weekly}, ARE_Konsultationsinzidenz"],
        "grippeweb": [
            f"""'grippeweb_' || lower(Erkrankung) || '_incidence',
            map {{'B': '00', 'N': 'north', 'M': 'middle', 'S': 'south', 'O': 'east'}}[Region[1]],
            {weekly}, Inzidenz"""
        ],
        "hospitalisations": [
            f"""'covid_hospitalisations_7d', {daily}, "7T_Hospitalisierung_Faelle" """,
            f"""'covid_hospitalisation_incidence_7d', {daily}, "7T_Hospitalisierung_Inzidenz" """,
        ],
    }[name]


@pytest.fixture(scope="module")
def real(tmp_path_factory, real_series):
    store = Store(tmp_path_factory.mktemp("real"))
    shutil.copytree(real_series, store.folder.root)
    with store.database:
        store.database.connection.execute(SPELLINGS)
        yield store


def test_only_saris_empty_version_is_refused(real):
    query = "SELECT series, publication_date FROM gold.series_publications WHERE reason NOT NULL"
    assert real.rows(query) == [("sari", date(2023, 10, 19))]
    assert real.rows("SELECT count_if(status = 'loaded') FROM gold.series_publications") == [(828,)]


@pytest.mark.parametrize("name", RESPIRATORY)
def test_every_version_comes_back_value_for_value(real, name, tmp_path):
    compared = 0
    for day, content in real_versions(name):
        if (name, day) == ("sari", date(2023, 10, 19)):
            continue
        (tmp_path / "file").write_bytes(content)
        parts = " UNION ALL ".join(
            f"SELECT {columns} FROM file" for columns in expected_sql(name, day)
        )
        [(equal, wrong, zeros)] = real.rows(f"""
            WITH file AS (FROM read_csv('{tmp_path / "file"}', all_varchar=1, sample_size=5)),
            theirs AS (
                SELECT * EXCLUDE (text), true AS listed,
                    if(text IN ('NA', 'Inf'), NULL, text)::DOUBLE AS expected
                FROM ({parts}) AS t (indicator, region_id, age_group, date, text)),
            ours AS (
                FROM silver.indicators_as_of('{day}')
                SEMI JOIN (FROM gold.indicators WHERE series = '{name}') USING (indicator)
                WHERE indicator NOT LIKE '%few_plants')
            SELECT count_if(value = expected),
                count_if(if(listed, value IS DISTINCT FROM expected, value != 0)
                    OR is_partial != (date > '{day}')),
                count_if(listed IS NULL)
            FROM theirs FULL JOIN ours USING (indicator, region_id, age_group, date)""")
        assert (wrong, zeros > 0) == (0, name == "influenza"), day
        compared += equal
    assert compared > 10_000


def test_rsvs_outage_and_its_correction_load(store):
    for name, count in (("rsv", 77), ("sari", 71)):
        verdicts = store.update(name, str(SHARED / "outage")).values()
        assert [one.reason for one in verdicts] == [None] * count
    key = "rsv_cases", "00", "all", "2026-01-25"
    assert [store.values(day)[key] for day in ("2026-02-19", "2026-02-23")] == [104, 2872]


def test_the_hubs_outcomes_are_reproduced(real):
    with (SHARED / "official" / "hub_outcomes.csv").open() as file:
        outcomes = list(csv.DictReader(file))
    found = [
        real.rows(f"""
            SELECT value
            FROM silver.indicators_as_of('{date.fromisoformat(row["date"]) + timedelta(34)}')
            WHERE (indicator, region_id, age_group) = ('{row["series"]}_incidence', '00', 'all')
                AND date = '{row["date"]}'""")[0][0]
        for row in outcomes
    ]
    assert len(found) == 192
    assert found == [float(row["value"]) for row in outcomes]


def test_weeks_with_few_plants_are_marked_until_more_have_reported(real):
    query = """SELECT date FROM silver.indicators_as_of('{}') WHERE value = 1
        AND indicator = 'wastewater_sars_cov_2_normalised_few_plants'
        AND date BETWEEN '2024-09-01' AND '2024-10-30'"""
    # 98 plants had reported, after about 163 in each week before.
    assert real.rows(query.format("2024-11-06")) == [(date(2024, 10, 30),)]
    assert real.rows(query.format("2024-11-20")) == []


def test_rsvs_running_week(real):
    query = """SELECT value, is_partial FROM silver.indicators_as_of('{}')
        WHERE (indicator, region_id, age_group, date) = ('rsv_cases', '00', 'all', '2025-01-12')"""
    assert real.rows(query.format("2025-01-09")) == [(224, True)]
    assert real.rows(query.format("2025-01-16")) == [(1467, False)]


def test_a_hundred_versions_take_as_few_requests_as_one(real, store, tmp_path):
    with serving_git(tmp_path / "repositories") as server:
        server.publish(SERIES["sari"], dict(real_versions("sari")))
        assert len(store.update("sari", server.url)) == 104
        assert len(server.requests) == 5
    query = "FROM silver.indicator_history WHERE indicator LIKE 'sari%' ORDER BY ALL"
    assert store.rows(query) == real.rows(query)
