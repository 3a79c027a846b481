"""`report.html`: one offline page drawn from the public tables."""

import json
import zlib
from base64 import b64encode
from datetime import date
from pathlib import Path

from duckdb import DuckDBPyConnection
from jinja2 import Environment, StrictUndefined

from rki_assets.report import sources
from rki_assets.report.cases import cases, county_names
from rki_assets.report.catalogues import catalogues
from rki_assets.report.headlines import Headline, headlines
from rki_assets.report.indicators import EARLIER_SEASONS, indicators
from rki_assets.report.language import languages
from rki_assets.report.lead import details, lead
from rki_assets.report.news import FEEDS
from rki_assets.report.outlook import PROBABLY
from rki_assets.report.places import GERMANY, places
from rki_assets.report.queries import Row
from rki_assets.report.reasons import in_every_language
from rki_assets.report.signals import signals
from rki_assets.report.summary import summaries
from rki_assets.report.topics import BEDS, CASE_FILE, COMPARISONS

_STATIC = Path(__file__).parent / "static"
_EPOCH = date(1970, 1, 1)
_AS_JSON: Row = {
    "separators": (",", ":"),
    "ensure_ascii": False,
    "default": lambda day: (day - _EPOCH).days,
}


def render(db: DuckDBPyConnection, told: dict[str, list[Headline]] | None = None) -> str:
    """Any source may be empty. The same tables give the same page.

    `told` are the tables' headlines, if the caller has them already.
    """
    told = told or headlines(db)
    data = _data(db, told)
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = _AS_JSON
    return environment.from_string(_static("page.html.jinja")).render(
        data=data,
        summaries=summaries(db, told[GERMANY], GERMANY),
        languages=languages(),
        feeds=FEEDS,
        style=_static("page.css"),
        modules=_modules(),
    )


def _data(db: DuckDBPyConnection, told: dict[str, list[Headline]]) -> Row:
    tried, listed = sources.sources(db), indicators(db)
    day = max(filter(None, (source.get("published") for source in tried.values())), default=None)
    newest_cases = tried.get(CASE_FILE, {}).get("published")
    known_places = places(county_names(db) if newest_cases else {})
    data: Row = {
        "day": day,
        "is_simulated": any(source.get("simulated") for source in tried.values()),
        "catalogues": catalogues(),
        "places": known_places,
        "sources": tried,
        "notes": sources.notes(db),
        "headlines": {
            region_id: _first_screen(some, region_id, listed) for region_id, some in told.items()
        },
        "feeds": FEEDS,
        "beds": BEDS,
        "comparisons": [comparison._asdict() for comparison in COMPARISONS],
        "probably": PROBABLY,
        "earlier_seasons": EARLIER_SEASONS,
        "indicators": listed,
        "signals": signals(db, day, listed) if day else [],
        "cases": newest_cases and cases(db, newest_cases),
    }
    data["reasons"] = in_every_language(data)
    data["regions"] = _packed({name: one.pop("regions") for name, one in listed.items()})
    return data


def _first_screen(told: list[Headline], region_id: str, listed: dict[str, Row]) -> Row:
    return {
        "lead": lead(told, region_id, languages()),
        "details": {name: details(told, region_id, one) for name, one in languages().items()},
        "tiles": [
            {"label": one.topic.label, "indicator": one.indicator, "instead_of": one.instead_of}
            for one in told
            if one.indicator in listed
        ],
    }


def _packed(figures: Row) -> str:
    """Six seasons of every region and age group would otherwise take over 3 MB."""
    return b64encode(zlib.compress(json.dumps(figures, **_AS_JSON).encode(), level=3)).decode()


def _modules() -> dict[str, str]:
    """An import map that holds the modules themselves, so that one file needs no bundler."""
    return {
        path.relative_to(_STATIC).as_posix(): "data:text/javascript;base64,"
        + b64encode(path.read_bytes()).decode()
        for path in sorted(_STATIC.rglob("*.js"))
    }


def _static(name: str) -> str:
    return (_STATIC / name).read_text(encoding="utf-8")
