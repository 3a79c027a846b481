"""Names and outlines of the regions. They come with the package, so every page has them."""

import csv
from functools import cache
from pathlib import Path

from rki_assets import reference
from rki_assets.report.language import Language
from rki_assets.report.queries import Row

GERMANY = "00"
STATES = [f"{number:02}" for number in range(1, 17)]


def places(published: dict[str, str]) -> dict[str, Row]:
    """A former county among the `published` ones is a place, `within` its successor's outline."""
    names = _names()
    found: dict[str, Row] = {GERMANY: {"name": names[GERMANY], "others": []}}
    for shape in reference_rows("boundaries.csv"):
        found[shape["region_id"]] = {
            "name": names[shape["region_id"]],
            "others": [],
            "box": [int(shape[side]) for side in ("left", "top", "right", "bottom")],
            "path": shape["path"],
        }
    for other in reference_rows("place_names.csv"):
        region_id, former_id = other.pop("region_id"), other["former_id"]
        if former_id in published:
            found[former_id] = {"name": published[former_id], "others": [], "within": region_id}
        else:
            found[region_id]["others"].append(other)
    return found


def reference_rows(name: str) -> list[dict[str, str]]:
    """The rows of a CSV file in `reference/`, read without importing pandas."""
    with Path(reference.__file__).with_name(name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@cache
def _names() -> dict[str, str]:
    return {place["region_id"]: place["name"] for place in reference_rows("regions.csv")}


def name_of(region_id: str, language: Language) -> str:
    t = language.t
    larger = {
        GERMANY: t("Germany"),
        "north": t("Northern Germany"),
        "middle": t("Central western Germany"),
        "south": t("Southern Germany"),
        "east": t("Eastern Germany"),
    }
    return larger.get(region_id) or _names().get(region_id, region_id)
