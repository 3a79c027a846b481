import pandas as pd
import pytest

from rki_assets.errors import PlainError
from rki_assets.recipes.countries import read_countries, run_countries


@pytest.fixture
def inputs(write):
    return [
        write(
            "Countries.csv",
            "Countries,Population",
            *("Aland,1234567", "NA,500", "=Evil(),2000", "'=Quoted,", "L'Île,30", "Lonely,1"),
            *("aland,9", "Minus,-1", "Words,many", ",5", "Total,1237098"),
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
    assert result.warnings == [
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


def test_reading_back_gives_the_original_text_and_types(inputs, out):
    result, saved = run_countries(inputs, out), read_countries(out)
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
    with pytest.raises(PlainError, match="takes two files"):
        run_countries(inputs[0])
    with pytest.raises(PlainError, match=r"area\.csv: .* lacks the column Land_Area"):
        run_countries([write("area.csv", "country_names,Size", "A,1"), inputs[0]])


def test_one_empty_input_stops_both_tables(inputs, write, out):
    with pytest.raises(PlainError, match=r"area\.csv has no rows"):
        run_countries([inputs[0], write("area.csv", "country_names,Land_Area")], out)
    assert not out.exists()


def test_the_tutorial(tutorials, out):
    result = run_countries(sorted(tutorials.glob("Countries*.csv")), out)
    saved = read_countries(out).countries.set_index("Countries")
    assert saved.Population_per_k["Germany"] == 83783.942
    assert (len(result.joined), result.warnings) == (10, [])
