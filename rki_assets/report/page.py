"""`report.html`: one offline page drawn from the public tables."""

from base64 import b64encode
from datetime import date
from pathlib import Path

from duckdb import DuckDBPyConnection
from jinja2 import Environment, StrictUndefined

from rki_assets.report import sources
from rki_assets.report.cases import cases
from rki_assets.report.catalogues import catalogues
from rki_assets.report.indicators import EARLIER_SEASONS, indicators
from rki_assets.report.places import places
from rki_assets.report.queries import Row
from rki_assets.report.summary import summary
from rki_assets.report.topics import CASE_FILE, TOPICS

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
        is_simulated=any(source["simulated"] for source in data["sources"].values()),
        summaries={
            language: summary(data, catalogue) for language, catalogue in data["catalogues"].items()
        },
        style=_static("page.css"),
        modules=_modules(),
    )


def _data(db: DuckDBPyConnection) -> Row:
    tried = sources.sources(db)
    newest_cases = tried.get(CASE_FILE, {}).get("published")
    return {
        "day": max((source["last_tried"] for source in tried.values()), default=None),
        "catalogues": catalogues(),
        "places": places(),
        "sources": tried,
        "notes": sources.notes(db),
        "topics": [{"label": topic.label, "headlines": topic.headlines} for topic in TOPICS],
        "earlier_seasons": EARLIER_SEASONS,
        "indicators": indicators(db),
        "cases": newest_cases and cases(db, newest_cases),
    }


def _modules() -> dict[str, str]:
    """An import map that holds the modules themselves, so that one file needs no bundler."""
    return {
        path.relative_to(_STATIC).as_posix(): "data:text/javascript;base64,"
        + b64encode(path.read_bytes()).decode()
        for path in sorted(_STATIC.rglob("*.js"))
    }


def _static(name: str) -> str:
    return (_STATIC / name).read_text(encoding="utf-8")
