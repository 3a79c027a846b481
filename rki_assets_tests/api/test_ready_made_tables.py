from collections import Counter
from datetime import date

import pytest

import rki_assets
from rki_assets_tests.support import DAYS

LAST = date(2020, 6, 8)


def counted(rows, key):
    """Cases by `key`, of the rows for which it gives one."""
    cases = Counter()
    for row in rows:
        if int(row["NeuerFall"]) >= 0 and key(row) is not None:
            cases[key(row)] += int(row["AnzahlFall"])
    return cases


def days_between(row, first, last):
    return (date.fromisoformat(str(row.get(last, last))) - date.fromisoformat(row[first])).days


def last_seven_days(project, day):
    def county(row):
        return (
            row["IdLandkreis"].zfill(5) if 1 <= days_between(row, "Meldedatum", day) <= 7 else None
        )

    return counted(project.rows(day), county)


def test_counties_are_compared_as_published_with_as_published(with_gap):
    data = rki_assets.open(with_gap.folder.root)
    ranking = data.table("gold.county_ranking")
    now, before = last_seven_days(with_gap, LAST), last_seven_days(with_gap, DAYS[0])
    assert len(ranking) == 411
    assert ranking.incidence_7d.is_monotonic_decreasing
    # No simulated county has the ten cases that a percentage needs.
    assert max(before.values()) < 10 and ranking.change.isna().all()
    trends = ranking.set_index("region_id").trend
    assert set(trends[trends == "steady"].index) == {c for c in trends.index if now[c] == before[c]}
    assert all(now[county] > before[county] + 1 for county in trends[trends == "rising"].index)
    germany = data.sql("FROM meta.case_trends(?) WHERE region_id = '00'", [LAST]).change.item()
    assert germany == pytest.approx(sum(now.values()) / sum(before.values()) - 1, abs=1e-4)
    assert data.table("county_ranking", as_of=DAYS[5]).change.isna().all()

    merged = data.table("gold.county_ranking_berlin_as_one").set_index("name")
    assert len(merged) == 400
    assert (
        merged.cases_7d["Berlin"]
        == data.table("county_ranking", region="Berlin").cases_7d.sum()
        > 0
    )
    assert (
        merged["rank"]["Berlin"] == 1 + (merged.incidence_7d > merged.incidence_7d["Berlin"]).sum()
    )


def test_only_a_known_onset_counts_for_the_curve_and_for_its_delay(with_gap):
    data = rki_assets.open(with_gap.folder.root)
    rows = [
        row
        for row in with_gap.rows(LAST)
        if row["IstErkrankungsbeginn"] == "1" and int(row["IdLandkreis"]) // 1000 == 9
    ]
    curve = data.table("cases_by_onset", region="Bayern", age_group="all")
    assert len(curve) == (LAST - date(2020, 1, 1)).days
    assert {str(r.onset_date.date()): r.cases for r in curve.itertuples() if r.cases} == counted(
        rows, lambda row: row["Refdatum"]
    )
    delays = data.table("delay_distribution", region="Bayern").query("stage == 'onset'")
    expected = counted(rows, lambda row: days_between(row, "Refdatum", "Meldedatum"))
    assert dict(zip(delays.days, delays.cases, strict=True)) == expected
    assert list(delays.share_so_far) == pytest.approx(
        delays.cases.cumsum() / expected.total(), abs=1e-6
    )


def test_publication_delays_come_from_consecutive_days_only(with_gap):
    def cells(day):
        return counted(
            with_gap.rows(day), lambda r: (r["IdLandkreis"], r["Altersgruppe"], r["Meldedatum"])
        )

    expected = Counter()
    for at in (1, 2, 5):
        for (*_, reported), cases in (cells(DAYS[at]) - cells(DAYS[at - 1])).items():
            expected[(DAYS[at] - date.fromisoformat(reported)).days] += cases
    delays = rki_assets.open(with_gap.folder.root).table("delay_distribution", region="DE")
    delays = delays.query("stage == 'publication'")
    assert dict(zip(delays.days, delays.cases, strict=True)) == expected
