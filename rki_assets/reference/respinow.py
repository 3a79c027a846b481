"""The RESPINOW hub's places, ages and populations (KITmetricslab/RESPINOW-Hub, MIT licence)."""

import re
from functools import cache

from rki_assets.reference.ages import ALL
from rki_assets.reference.iso_codes import ISO_CODES

_GERMANY = 83_138_368
_BY_AGE = {
    (0, 4): 3_954_455,
    (5, 14): 7_504_156,
    (15, 34): 18_915_114,
    (35, 59): 28_676_427,
    (60, 79): 18_150_355,
    (80, 99): 5_934_038,
}
_BY_LOCATION = {
    "DE-BB-BE": 6_185_976,
    "DE-BW": 11_097_559,
    "DE-BY": 13_143_271,
    "DE-HE": 6_289_594,
    "DE-MV": 1_617_005,
    "DE-NI-HB": 8_700_286,
    "DE-NW": 17_933_411,
    "DE-RP-SL": 5_100_554,
    "DE-SH-HH": 4_784_977,
    "DE-SN": 4_088_171,
    "DE-ST": 2_179_946,
    "DE-TH": 2_120_909,
}
_STATE_IDS = {code.removeprefix("DE-"): id_ for id_, code in ISO_CODES.items()}
STATES_IN = {name: [_STATE_IDS[code] for code in name.split("-")[1:]] for name in _BY_LOCATION}
_GRIPPEWEB_PARTS = {
    "north": "DE-NI-HB DE-SH-HH",
    "middle": "DE-HE DE-NW DE-RP-SL",
    "south": "DE-BW DE-BY",
    "east": "DE-BB-BE DE-MV DE-SN DE-ST DE-TH",
}
LOCATIONS = ("DE", *_BY_LOCATION)
AGE_GROUPS = ("00+", "00-04", "05-14", "15-34", "35-59", "60-79", "80+", "60+")


def age_label(age_group: str) -> str:
    return "00+" if age_group == ALL else age_group.replace("A", "")


def location_of(region: str) -> str | None:
    return next((name for name, states in STATES_IN.items() if region in states), None)


def people(region: str, age: str) -> float:
    """0 if unknown. Where the hub has no figure, its larger one is split as the official one is."""
    bands, location = _bands(age), location_of(region)
    if ISO_CODES.get(region) == "DE" and bands:
        return _GERMANY if age == ALL else sum(_BY_AGE[band] for band in bands)
    if region in _GRIPPEWEB_PARTS and age == ALL:
        return sum(_BY_LOCATION[name] for name in _GRIPPEWEB_PARTS[region].split())
    if not (location and bands):
        return 0
    official = _official()
    whole = sum(official[state, band] for state in STATES_IN[location] for band in _BY_AGE)
    return _BY_LOCATION[location] * sum(official[region, band] for band in bands) / whole


@cache
def _bands(age: str) -> list[tuple[int, int]]:
    """The hub's bands that make up an age group. Empty if they do not."""
    if not (match := re.fullmatch(r"A(\d\d)(?:-A(\d\d)|\+)", "A00+" if age == ALL else age)):
        return []
    low, high = int(match[1]), int(match[2] or 99)
    bands = [band for band in _BY_AGE if low <= band[0] and band[1] <= high]
    return bands if bands and (bands[0][0], bands[-1][1]) == (low, high) else []


@cache
def _official() -> dict[tuple[str, tuple[int, int]], int]:
    # Imported here, as it needs pandas.
    from rki_assets.reference.regions import population

    rows = population().sort_values("used_from")[["region_id", "age_group", "population"]]
    return {(region, _bands(age)[0]): people for region, age, people in rows.values if age != ALL}
