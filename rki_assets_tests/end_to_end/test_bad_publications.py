"""What the commands and the published folder make of bad and odd files."""

from datetime import timedelta

import pytest

from rki_assets_tests.support import (
    DAYS,
    GERMAN,
    SHARED,
    Project,
    cleaned,
    doubled,
    fetch,
    needs_shared,
    tables_of,
    total,
    totals,
)

BEFORE, DAY = DAYS[:2]
CASES = SHARED / "cases"


@pytest.mark.slow
@pytest.mark.usefixtures("after_first_day")
def test_a_refusal_fails_the_run_changes_no_figure_and_is_published(project):
    before = project.tables()
    project.publish(DAY, doubled(project.rows(DAY)))
    message = project.error("run", DAY)
    assert len(message.strip().splitlines()) == 1
    for part in (f"Refused {DAY}", "but the flags say", str(project.file(DAY)), "--accept-impl"):
        assert part in message
    after = tables_of(project.folder.published_database)
    assert [name for name in after if after[name] != before[name]] == ["gold.publications"]
    [(reason,)] = fetch(
        project.folder.published_database, "SELECT max(reason) FROM gold.publications"
    )
    assert "but the flags say" in reason
    assert "--accept" not in reason

    assert f"{total(project.rows(DAY)):,}" in project.cli("run", DAY, "--accept-implausible")


@pytest.mark.slow
def test_late_totals_withdraw_a_day_from_every_table(project, tmp_path):
    good = project.posing_as_real().rows(DAY)
    project.publish(DAY, doubled(good))
    project.cli("run", DAY)
    project.set_totals({DAY: totals(good)})
    assert f"Withdrew {DAY}" in project.error("run", DAY)
    assert fetch(project.folder.published_database, "SELECT count(*) FROM gold.incidence") == [(0,)]
    assert f"Withdrawn: {DAY}" in (project.folder.published / "CHANGELOG.md").read_text()

    project.cli("run", DAYS[2])
    other = Project(tmp_path / "other", project.source)
    other.set_totals({DAY: totals(good)})
    other.error("run", DAY, DAYS[2])
    assert project.tables() == other.tables() == tables_of(project.folder.published_database)


@pytest.mark.slow
def test_dagster_fails_the_run_with_the_reason(project):
    project.publish(DAY, project.rows(DAY)[:900])
    code, output = project.materialize(DAY)
    assert code != 0
    assert f"Refused {DAY}" in output
    assert "Traceback" not in output
    assert "accept" not in output.split(f"Refused {DAY}")[1].splitlines()[0]
    assert "counties are missing" in project.cli("status")


@pytest.mark.slow
def test_oddities_load_with_warnings_and_still_count(project):
    rows = project.rows(DAY)
    one = rows[0] | dict.fromkeys(GERMAN[9:], "0") | {"AnzahlFall": "1", "NeuerFall": "0"}
    one |= {"NeuerTodesfall": "-9", "NeuGenesen": "-9"}
    odd = [
        one | {"IdLandkreis": "0-1"},
        one | {"IdLandkreis": "9999"},
        one | {"IdLandkreis": "16056"},
        one | {"Refdatum": "1956-03-01", "IstErkrankungsbeginn": "1"},
        one | {"Meldedatum": str(DAY + timedelta(3))},
        one | {"Altersgruppe": "", "Geschlecht": ""},
    ]
    project.publish(DAY, rows + odd)
    output = project.cli("run", BEFORE, DAY)
    for warning in (
        "Unknown county ids (0-1, 09999)",
        "onset date",
        "on or after",
        "the flags say",
    ):
        assert warning in output

    def cases_in(region):
        return project.sql(
            f"""SELECT cases_total FROM gold.incidence_as_published
            WHERE publication_date = '{DAY}' AND region_id = '{region}'"""
        )[0][0]

    assert cases_in("00") == total(rows) + 6
    assert cases_in("09") == total(row for row in rows if int(row["IdLandkreis"]) // 1000 == 9) + 1
    assert cases_in("16063") == total(row for row in rows if row["IdLandkreis"] == "16063")
    assert project.sql(
        """SELECT region_id, population FROM gold.incidence_as_published
        WHERE region_id IN ('16056', '16063') ORDER BY publication_date, region_id"""
    ) == [("16063", 123_025 + 42_370), ("16056", 42_370), ("16063", 123_025)]
    assert cases_in("16056") == 1
    unknown = one | {"Altersgruppe": "unbekannt", "Geschlecht": "unbekannt"}
    assert project.silver(DAY).keys() >= cleaned([unknown]).keys()


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "days", "query", "expected"),
    [
        (
            "everything-retracted",
            ["2024-01-08", "2024-01-10"],
            "SELECT status, cases_total FROM gold.publications ORDER BY publication_date",
            [("loaded", 41_100), ("refused", None), ("loaded", 41_103)],
        ),
        (
            "repeated-flags",
            ["2024-03-02", "2024-03-03"],
            "SELECT cases_total, new_cases FROM gold.publications ORDER BY publication_date",
            [(41_130, 30), (41_130, 0)],
        ),
        (
            "eisenach-as-published",
            ["2020-11-19"],
            """SELECT region_id, cases_7d, incidence_7d FROM gold.incidence_as_published
            WHERE region_id IN ('16056', '16063') ORDER BY 1""",
            [("16056", 14, 33.1), ("16063", 62, 52.1)],
        ),
        (
            "population-before-october-2020",
            ["2020-10-07"],
            "SELECT incidence_7d FROM gold.incidence_as_published WHERE region_id = '11'",
            [(42.4,)],
        ),
        ("renamed-headers", ["2020-05-04"], "SELECT cases_total FROM gold.publications", [(411,)]),
    ],
)
def test_the_known_cases(tmp_path, case, days, query, expected):
    project = Project(tmp_path, CASES / case)
    for official in project.source.glob("totals.csv"):
        project.environment["RKI_TOTALS"] = str(official)
    project.attempt("run", *days)
    assert fetch(project.folder.published_database, query) == expected
