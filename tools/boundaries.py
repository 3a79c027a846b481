"""Draws the report's map from a GeoJSON file of RKI's counties, each with a `county_id`.

python tools/boundaries.py counties.geojson > rki_assets/reference/boundaries.csv
"""

import csv
import json
import math
import sys
from itertools import pairwise
from pathlib import Path

import shapely
from shapely.geometry import shape

# One unit is about 200 m: less than a pixel, unless the map shows a city state alone.
UNITS_PER_DEGREE = 550
TOLERANCE = 4
# Anything smaller is a sliver where two counties' borders do not quite meet. Helgoland is larger.
SMALLEST_AREA = 15


def projected(points):
    """Sinusoidal around Germany's middle, so areas are true. y runs south, as in SVG."""
    return [
        (
            (5 + (east - 10.5) * math.cos(math.radians(north))) * UNITS_PER_DEGREE,
            (56 - north) * UNITS_PER_DEGREE,
        )
        for east, north in points
    ]


def svg_path(area):
    path = ""
    for ring in shapely.get_rings(shapely.get_parts(area)):
        if shapely.Polygon(ring).area < SMALLEST_AREA:
            continue
        points = [(round(x), round(y)) for x, y in ring.coords[:-1]]
        steps = " ".join(f"{x - x0} {y - y0}" for (x0, y0), (x, y) in pairwise(points))
        path += f"M{points[0][0]} {points[0][1]}l{steps}z"
    return path.replace(" -", "-")


def main(source):
    features = json.loads(source.read_text(encoding="utf-8"))["features"]
    ids = [feature["properties"]["county_id"] for feature in features]
    exact = [shapely.transform(shape(feature["geometry"]), projected) for feature in features]
    # Simplifying all at once keeps neighbours' borders on one line.
    simple = shapely.coverage_simplify(shapely.make_valid(exact, method="structure"), TOLERANCE)
    areas = dict(zip(ids, simple, strict=True))
    for state in {county[:2] for county in ids}:
        areas[state] = shapely.union_all([areas[id_] for id_ in ids if id_.startswith(state)])
    out = csv.writer(sys.stdout, lineterminator="\n")
    out.writerow(["region_id", "left", "top", "right", "bottom", "path"])
    for region_id, area in sorted(areas.items()):
        out.writerow([region_id, *map(round, area.bounds), svg_path(area)])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
