import pandas as pd
import pytest

from rki_assets.errors import PlainError
from rki_assets.recipes import columns, countries
from rki_assets.recipes.countries import read_countries, run_countries


@pytest.fixture
def inputs(write):
    return [
        write(
            "Countries.csv",
            "Countries,Population",
            *("Aland,1234567", "NA,500", "=Evil(),2000", "'=Quoted,", "L'Île,30", "Lonely,1"),
            *("aland,1234567", "Minus,-1", "Words,many", ",5", "Total,1237098"),
        ),
        write(
            "Countries_metadata.csv",
            "country_names,Land_Area,Region",
            *("NA,0,NA", "ALAND,2000,+North", "=Evil(),8,", "'=Quoted,1,-5", "L\u2019Île,4,007"),
            *("Orphan,10,South", "Endless,inf,South"),
        ),
    ]


def test_divides_renames_joins_and_reports(inputs, out, records):
    result = run_countries(inputs, out)
    assert records(out / "Countries.csv")[0] == {
        "Countries": "Aland",
        "Population_per_k": "1234.567",
    }
    assert records(out / "Countries_metadata.csv")[1] == {
        "country_names": "ALAND",
        "Land_Area_per_k": "2",
        "Region": "'+North",
    }
    assert result.countries.Countries.dtype == "category"
    assert result.metadata.country_names.dtype == "category"
    joined = result.joined.set_index("Countries")
    assert joined.Density.dropna().to_dict() == pytest.approx(
        {"Aland": 617.2835, "=Evil()": 250, "L'Île": 7.5}
    )
    assert joined.Found_In[joined.Found_In != "both"].to_dict() == {
        "Lonely": "countries only",
        "Orphan": "metadata only",
    }
    assert result.warnings[1:] == [
        "Countries without metadata: 1 ('Lonely'). Names only in the metadata: 1 ('Orphan')."
    ]
    assert [row["reason"] for row in records(out / "rejected.csv")] == [
        "duplicate Countries",
        "Population is negative",
        "Population is not a number",
        "Countries is missing",
        "a totals row, not a country",
        "Land_Area is not a number",
    ]


@pytest.mark.parametrize("german", [False, True])
def test_reading_back_gives_the_original_text_and_types(inputs, out, german):
    result, saved = run_countries(inputs, out, german_excel=german), read_countries(out)
    assert list(saved.countries.Countries[1:4]) == ["NA", "=Evil()", "'=Quoted"]
    for name in saved._fields:
        pd.testing.assert_frame_equal(getattr(saved, name), getattr(result, name))


@pytest.mark.parametrize("skipped", ["countries", "metadata"])
def test_saving_either_is_optional(inputs, out, skipped):
    run_countries(inputs, out, **{f"save_{skipped}": False})
    assert [name for name, frame in read_countries(out)._asdict().items() if frame is None] == [
        skipped
    ]


def test_reading_back_names_the_missing_file(out):
    with pytest.raises(PlainError, match=r"Countries_joined\.csv does not exist"):
        read_countries(out)


def test_german_files_of_any_name_in_either_order(write):
    land = write("a.csv", "COUNTRY_NAMES;land area", "Österland;82.409,5", encoding="utf-16")
    people = write(
        "meta.csv", "Titel", "countries;POPULATION", "Österland;9.006.398", encoding="cp1252"
    )
    (row,) = run_countries([land, people]).joined.itertuples()
    assert row[1:4] == ("Österland", 9006.398, 82.4095)


def test_never_overwrites_its_inputs(inputs, tmp_path, contents):
    before = contents(tmp_path)
    (tmp_path / "link").symlink_to(tmp_path)
    with pytest.raises(PlainError, match="would overwrite an input"):
        run_countries(inputs, tmp_path / "link")
    assert contents(tmp_path) == before


def test_names_what_is_missing(inputs, write):
    with pytest.raises(PlainError, match=r"or two files with one each\. .* column Land_Area"):
        run_countries(inputs[0])
    with pytest.raises(PlainError, match="not 3 files"):
        run_countries([*inputs, write("third.csv", "Countries,Population")])
    with pytest.raises(PlainError, match=r"area\.csv: .* lacks the column Land_Area"):
        run_countries([write("area.csv", "country_names,Size", "A,1"), inputs[0]])


def test_one_empty_input_stops_both_tables(inputs, write, out):
    with pytest.raises(PlainError, match=r"area\.csv has no rows"):
        run_countries([inputs[0], write("area.csv", "country_names,Land_Area")], out)
    assert not out.exists()


@pytest.fixture
def clean(write, read):
    def clean_lines(*lines, year=None):
        rows = read([write("pop.csv", *lines)], columns.COUNTRIES, countries.Countries)
        kept = countries.in_thousands(
            rows, countries.Countries, countries.CountriesOptions(year=year)
        )
        return kept.dropna().to_numpy().tolist(), rows

    return clean_lines


YEARS = [
    "Country Name,Jahr,Population",
    *("A,1960,1000", "A,YR2023,4000", "A,2000.0,2000", "A,2024,"),
    *("B,2000,7000", "B,1960,6000", "C,2023,9000"),
]


def test_each_country_gives_its_newest_year_with_a_value(clean):
    kept, rows = clean(*YEARS)
    assert kept == [["A", 4, "YR2023"], ["B", 7, "2000"], ["C", 9, "2023"]]
    assert rows.notes == [
        "pop.csv has the years 1960 to 2024. The newest with values, 2023, is used. Names that "
        "end earlier, and give their own newest: 1. Pick another with `year: 1960`."
    ]
    assert (len(rows.rejected()), len(rows.faults())) == (4, 0)


def test_a_year_can_be_asked_for(clean):
    kept, rows = clean(*YEARS, year=2000)
    assert kept == [["A", 2, "2000.0"], ["B", 7, "2000"]]
    assert rows.notes[0].endswith("2000 is used. Names without a row of it: 1.")
    with pytest.raises(PlainError, match="1960 to 2024, and no row of 1999"):
        clean(*YEARS, year=1999)


def test_a_disputed_newest_year_is_not_replaced_by_an_older_one(clean):
    kept, rows = clean(*YEARS, "A,2023,5000")
    assert [name for name, *_ in kept] == ["B", "C"]
    assert list(rows.faults().reason) == ["repeated with another Population"] * 2


def test_a_year_without_a_column_of_years_is_refused(inputs):
    with pytest.raises(PlainError, match="`year=2020` needs a column of years"):
        run_countries(inputs, year=2020)


def test_repeats_that_disagree_are_named(write):
    people = write("pop.csv", "Countries,Population", "A,1", "a,2", "B,", "B,3000", "B,3000")
    land = write("area.csv", "country_names,Land_Area,Region", "B,1,North", "B,1,South")
    result = run_countries([people, land])
    assert result.countries.to_numpy().tolist() == [["B", 3]]
    assert result.warnings[1:] == [
        "Rejected repeats that disagree in pop.csv: 2 ('A', 'a').",
        "Rejected repeats that disagree in area.csv: 1 ('B').",
    ]


def test_two_files_with_the_same_header_say_which_was_taken_for_which(write):
    land = write("area.csv", "Country Name,Year,Value", "A,2020,10")
    people = write("b.csv", "Country Name,Year,Value", "A,1960,1000", "A,2023,4000")
    result = run_countries([land, people], columns={"population": "Value", "Land_Area": "Value"})
    assert list(result.joined.Density) == [400]
    assert result.warnings[0] == f"Either file could be the population. It is from {people}."


def test_two_sheets_of_one_workbook(workbook):
    path = workbook(
        "both.xlsx",
        Land=[["Land", "Fläche"], ["A", 2.125]],
        Leute=[["Land", "Einwohner"], ["A", 17]],
    )
    assert list(run_countries(path, sheet=["land", "Leute"]).joined.Density) == [pytest.approx(8)]


def test_one_file_gives_all_tables_and_rejects_a_row_once(write, out):
    path = write(
        "world.csv",
        "Region;Land;Fläche;Einwohner;Jahr",
        *("Nord;A;2,5;1.000;2023", "Nord;A;2,5;900;2020", "Süd;B;;50;2023", "Süd;C;-1;-1;2023"),
        *("Süd;D;viel;5;2023", "Ost;E;1;5;2023", "Ost;E;2;5;2023", ";Summe;9;9;"),
    )
    result, saved = run_countries(path, out), read_countries(out)
    assert saved.countries.to_numpy().tolist() == [["A", 1], ["B", 0.05]]
    assert list(saved.metadata) == ["country_names", "Land_Area_per_k", "Jahr", "Region"]
    assert list(saved.joined)[3:] == ["Density", "Found_In", "Jahr", "Region"]
    assert list(saved.joined.Density.dropna()) == [400]
    assert list(zip(result.rejected.line, result.rejected.reason, strict=True)) == [
        (3, "not the newest year with Population and Land_Area"),
        (5, "Population is negative"),
        (6, "Land_Area is not a number"),
        (7, "repeated with another Land_Area"),
        (8, "repeated with another Land_Area"),
        (9, "a totals row, not a country"),
    ]
    much, repeats, year = result.warnings
    assert much.count("Much was rejected: 5 of 7 rows") == 1
    assert repeats == "Rejected repeats that disagree in world.csv: 2 ('E')."
    assert "2023, is used" in year


@pytest.mark.parametrize(
    ("lines", "year", "figures"),
    [
        (["A,2020,1000,10", "A,2022,2000,20", "A,2023,3000,"], None, [2, 0.02]),
        (["A,2020,1000,10", "A,2022,2000,20"], 2020, [1, 0.01]),
        (["A,2020,1000,", "A,2022,2000,", "A,2023,,"], None, [2]),
        (["A,,1000,", "a,,1000,10", "A,,,10"], None, [1, 0.01]),
    ],
)
def test_both_figures_come_from_one_row(write, read, lines, year, figures):
    path = write("world.csv", "Country,Year,Population,Land Area", *lines)
    rows = read([path], columns.BOTH_FIGURES, countries.BothFigures)
    options = countries.CountriesOptions(year=year)
    kept = countries.in_thousands(rows, countries.BothFigures, options)
    assert list(kept[["Population_per_k", "Land_Area_per_k"]].squeeze().dropna()) == figures
    assert len(rows.rejected()) == len(lines) - 1


@pytest.mark.slow
def test_the_tutorial(tutorials, out):
    result = run_countries(sorted(tutorials.glob("Countries*.csv")), out)
    saved = read_countries(out).countries.set_index("Countries")
    assert saved.Population_per_k["Germany"] == 83783.942
    assert (len(result.joined), result.warnings) == (10, [])
