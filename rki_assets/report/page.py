"""`report.html`: one offline page drawn from the public tables."""

from base64 import b64encode
from datetime import date
from pathlib import Path

from duckdb import DuckDBPyConnection
from jinja2 import Environment, StrictUndefined

from rki_assets.report import sources
from rki_assets.report.answer import answer
from rki_assets.report.cases import cases, county_names
from rki_assets.report.catalogues import catalogues
from rki_assets.report.headlines import headlines
from rki_assets.report.indicators import EARLIER_SEASONS, indicators
from rki_assets.report.language import Language
from rki_assets.report.places import GERMANY, places
from rki_assets.report.queries import Row
from rki_assets.report.reasons import in_every_language
from rki_assets.report.signals import signals
from rki_assets.report.summary import summary
from rki_assets.report.topics import CASE_FILE, COMPARISONS

_STATIC = Path(__file__).parent / "static"
_EPOCH = date(1970, 1, 1)


def render(db: DuckDBPyConnection) -> str:
    """Any source may be empty. The same tables give the same page."""
    data = _data(db)
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {
        "separators": (",", ":"),
        "ensure_ascii": False,
        "default": lambda day: (day - _EPOCH).days,
    }
    return environment.from_string(_static("page.html.jinja")).render(
        data=data,
        summaries={
            language: summary(data, data["answers"][language][GERMANY], Language(catalogue))
            for language, catalogue in data["catalogues"].items()
        },
        style=_static("page.css"),
        modules=_modules(),
    )


def _data(db: DuckDBPyConnection) -> Row:
    tried, listed = sources.sources(db), indicators(db)
    day = max(filter(None, (source.get("published") for source in tried.values())), default=None)
    newest_cases = tried.get(CASE_FILE, {}).get("published")
    known_places = places(county_names(db) if newest_cases else {})
    regions = [region_id for region_id in known_places if len(region_id) == len(GERMANY)]
    data: Row = {
        "day": day,
        "is_simulated": any(source.get("simulated") for source in tried.values()),
        "catalogues": catalogues(),
        "places": known_places,
        "sources": tried,
        "notes": sources.notes(db),
        "headlines": {region_id: headlines(listed, tried, region_id) for region_id in regions},
        "comparisons": [comparison._asdict() for comparison in COMPARISONS],
        "earlier_seasons": EARLIER_SEASONS,
        "indicators": listed,
        "signals": signals(db, day, listed) if day else [],
        "cases": newest_cases and cases(db, newest_cases),
    }
    data["answers"] = {
        name: {region_id: answer(data, region_id, Language(catalogue)) for region_id in regions}
        for name, catalogue in data["catalogues"].items()
    }
    data["reasons"] = in_every_language(data)
    return data


def _modules() -> dict[str, str]:
    """An import map that holds the modules themselves, so that one file needs no bundler."""
    return {
        path.relative_to(_STATIC).as_posix(): "data:text/javascript;base64,"
        + b64encode(path.read_bytes()).decode()
        for path in sorted(_STATIC.rglob("*.js"))
    }


def _static(name: str) -> str:
    return (_STATIC / name).read_text(encoding="utf-8")
