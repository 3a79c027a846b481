"""Each layout's rows become the right indicator values."""

import gzip
from datetime import date

import pytest

from rki_assets_tests.series.versions import DAYS, NOTIFIED, notified, text


def test_influenza_leaves_out_zeros_and_a_missing_value_is_none(store):
    store.load(
        "influenza",
        [
            NOTIFIED,
            ["2020-W53", "Deutschland", "00", "00+", "3", "0"],
            ["2020-W53", "Deutschland", "00", "Unbekannt", "3", "NA"],
            ["2020-W53", "Bremen", "04", "00+", "2", "Inf"],
            ["2020-W53", "Bremen", "04", "Unbekannt", "2", "NA"],
            ["2020-W53", "NA", "NA", "00+", "1", "NA"],
            ["2020-W53", "NA", "NA", "Unbekannt", "1", "NA"],
            ["2021-W02", "Deutschland", "00", "00+", "NA", ""],
        ],
    )
    values = store.values()
    assert values["influenza_cases", "04", "unknown", "2021-01-03"] == 2
    assert values["influenza_cases", "unknown", "all", "2021-01-03"] == 1
    assert values["influenza_cases", "09", "all", "2021-01-03"] == 0
    assert values["influenza_cases", "00", "all", "2021-01-10"] == 0
    assert values["influenza_incidence", "00", "all", "2021-01-10"] == 0
    assert ("influenza_incidence", "04", "all", "2021-01-03") not in values
    assert ("influenza_cases", "00", "all", "2021-01-17") not in values
    assert not [key for key in values if key[0] == "influenza_incidence" and "unknown" in key]
    assert {key[3] for key in values} == {"2021-01-03", "2021-01-10", "2021-01-17"}


def test_a_running_week_is_partial_until_a_version_after_it_has_news(store):
    for day, number in zip(DAYS, (1, 1, 1, 2), strict=False):
        store.load("rsv", notified(number), day)
    query = "SELECT DISTINCT date FROM silver.indicators_as_of('{}') WHERE is_partial"
    for day in DAYS[:3]:
        assert store.rows(query.format(day)) == [(date(2025, 1, 12),)]
    assert store.rows(query.format(DAYS[3])) == []
    assert store.values(DAYS[0]) == store.values(DAYS[1])


def test_sari_in_both_layouts_with_a_new_diagnosis(store):
    old = "Kalenderwoche\tAltersgruppe\tSARI_Hospitalisierungsinzidenz\n2025-W01\t0-4\t33\n"
    store.load("sari", old)
    new = [["Kalenderwoche", "Altersgruppe", "SARI", "Hospitalisierungsinzidenz"]]
    new += [["2025-W01", "0-4", name, "1.5"] for name in ("Gesamt", "COVID-19", "hMPV")]
    store.load("sari", new, DAYS[1])
    key = ("00", "A00-A04", "2025-01-05")
    assert store.values(DAYS[0]) == {("sari_incidence", *key): 33}
    assert store.values() == {
        (name, *key): 1.5
        for name in ("sari_incidence", "sari_covid_incidence", "sari_hmpv_incidence")
    }
    assert store.rows("SELECT count(SARI), count(*) FROM bronze.sari") == [(3, 4)]


def test_two_spellings_of_a_diagnosis_lose_no_row(store):
    header = "Kalenderwoche,Altersgruppe,SARI,Hospitalisierungsinzidenz\n"
    store.load("sari", f"{header}2025-W01,0-4,Gesamt,1\n2025-w1,80+,GESAMT,2\n")
    assert store.values() == {
        ("sari_incidence", "00", age, "2025-01-05"): value
        for age, value in (("A00-A04", 1), ("A80+", 2))
    }


def test_are_and_grippeweb_regions(store):
    header = "Kalenderwoche\tBundesland\tAltersgruppe\tARE_Konsultationsinzidenz\n"
    store.load("are", f"{header}2025-W01\tThueringen\t60+\t969\n2025-W01\tBayern\t60+\t\n")
    header = "Erkrankung\tAltersgruppe\tRegion\tKalenderwoche\tInzidenz\n"
    store.load("grippeweb", f"{header}ILI\t15+\tNorden (West)\t2025-W01\t344\n")
    assert store.values() == {
        ("are_incidence", "16", "A60+", "2025-01-05"): 969,
        ("grippeweb_ili_incidence", "north", "A15+", "2025-01-05"): 344,
    }


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("datum,viruslast\n2025-01-01,5.5\n2025-01-02,NA", {"sars_cov_2_normalised": 5.5}),
        (
            "datum,viruslast,normalisierung,typ\n2025-01-01,5,ja,SARS-CoV-2\n"
            "2025-01-01,6,nein,RSV A/B\n2025-01-02,NA,NA,RSV A/B",
            {"sars_cov_2_normalised": 5, "rsv_a_or_b": 6},
        ),
        (
            "datum,viruslast,viruslast_normalisiert,typ,neu\n2025-01-01,5,7,SARS-CoV-2,x\n"
            "2025-01-01,6,NA,Influenza A+B,x\n2025-01-01,8,NA,Norovirus GII,x",
            {"sars_cov_2": 5, "sars_cov_2_normalised": 7, "influenza_a_plus_b": 6}
            | {"norovirus_gii": 8},
        ),
    ],
)
def test_wastewater_keeps_its_two_meanings_apart(store, file, expected):
    store.load("wastewater", file)
    assert store.values() == {
        (f"wastewater_{name}", "00", "all", "2025-01-01"): load for name, load in expected.items()
    }
    assert len(store.rows("FROM gold.indicators")) == len(expected)


def test_a_state_under_germanys_id_is_put_right_by_its_name(store):
    store.load(
        "hospitalisations",
        "Datum,Bundesland,Bundesland_Id,Altersgruppe,7T_Hospitalisierung_Faelle,"
        "7T_Hospitalisierung_Inzidenz\n2025-01-09,Bundesgebiet,00,00-04,3,NA\n"
        "2025-01-09,Thüringen,00,00-4,2,NA\n2025-01-09,Baden-W?rttemberg,08,00-04,1,NA\n",
    )
    query = "SELECT region_id, age_group, value, is_partial FROM silver.indicators ORDER BY 1"
    assert store.rows(query) == [
        (region, "A00-A04", value, False) for region, value in (("00", 3), ("08", 1), ("16", 2))
    ]


def as_german_spreadsheet(rows):
    cells = [
        [
            week,
            name,
            str(int(id_)),
            age.replace("05-14", "Mai 14"),
            f"{int(count):,}".replace(",", "."),
            rate.replace(".", ","),
        ]
        for week, name, id_, age, count, rate in rows[1:]
    ]
    lines = [["Influenza", *[""] * 5], [name.upper() for name in rows[0]], *cells, [""] * 6]
    return text(lines, ";").replace("\n", "\r\n").encode("cp1252")


def test_a_file_saved_another_way_loads_like_the_clean_one(store):
    rows = notified(0)
    store.load("rsv", rows)
    saved = [
        as_german_spreadsheet(rows),
        text(rows).encode("utf-16"),
        text([[f'"{cell}"' for cell in reversed(row)] for row in rows], ",").encode("utf-8-sig"),
        text([[f" {cell} " for cell in row] for row in [*rows, [""] * 6]]).rstrip("\n").encode(),
        gzip.compress(text(rows).encode()),
    ]
    for day, content in zip(DAYS[1:], saved, strict=True):
        assert store.load("rsv", content, day).reason is None
    assert store.rows("SELECT DISTINCT valid_from, valid_to FROM silver.indicator_history") == [
        (DAYS[0], None)
    ]


def test_dates_and_decimals_as_a_spreadsheet_writes_them(store):
    store.load("wastewater", "Datum;Viruslast\n01.01.2025;1.234,5\n08.01.25;2.345\n")
    assert sorted(store.values().values()) == [1234.5, 2345]
    assert sorted(key[3] for key in store.values()) == ["2025-01-01", "2025-01-08"]
