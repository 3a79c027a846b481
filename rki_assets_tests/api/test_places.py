import csv

import pytest

from rki_assets.api.places import region_ids
from rki_assets.errors import PlainError
from rki_assets_tests.support import ROOT

SPELLINGS = {
    "00": ["Deutschland", "germany", "DE", 0],
    "09": ["Bayern", " BAYERN ", "DE-BY", "by", "Bavaria", 9, "9", "09"],
    "16": ["thueringen", "Thuringen", "Thu\N{COMBINING DIAERESIS}ringen"],
    "08": ["Baden Württemberg"],
    "14": ["Sachsen"],
    "11": ["Berlin", "11000"],
    "04": ["Bremen"],
    "04011": ["Stadt Bremen"],
    "08311": ["Freiburg im Breisgau", "SK Freiburg i. Breisgau", "freiburg", 8311],
    "09184": ["Landkreis München", "München, Landkreis", "lk muenchen"],
    "15002": ["Halle (Saale)"],
    "03241": ["Hannover"],
    "06531": ["Giessen"],
    "11008": ["Neukölln", "Berlin-Neukölln"],
    "south": ["South"],
}


@pytest.mark.parametrize("region_id", SPELLINGS)
def test_regions_go_by_what_people_type(region_id):
    for typed in SPELLINGS[region_id]:
        assert region_ids(typed) == [region_id], typed


def test_every_region_goes_by_its_own_name():
    with (ROOT / "rki_assets/reference/regions.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            assert region_ids(row["name"]) == [row["region_id"]]
    assert (len(region_ids("states")), len(region_ids("counties"))) == (16, 411)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("München", r"SK München \(09162\) or LK München \(09184\)"),
        ("Frankfurt", r"am Main \(06412\) or SK Frankfurt \(Oder\)"),
        ("Bayren", r"Did you mean Bayern \(09\)"),
        ("Eisenach", "part of LK Wartburgkreis"),
        ("99", "The states are Schleswig-Holstein"),
        ("", "There is no region"),
    ],
)
def test_an_unclear_name_lists_the_candidates(typed, message):
    with pytest.raises(PlainError, match=message):
        region_ids(typed)
