"""`report.html`: one offline page drawn from the gold tables."""

from datetime import timedelta
from pathlib import Path

from duckdb import DuckDBPyConnection
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from rki_assets.report import figures, formats, library, series

_HERE = Path(__file__).parent
# Each may use the ones before it.
_SCRIPTS = (
    "text",
    "chart",
    "colours",
    "curve",
    "ages",
    "map",
    "county",
    "search",
    "changes",
    "main",
)


def render(db: DuckDBPyConnection) -> str:
    """Needs a loaded publication. The same tables give the same page."""
    newest = figures.newest_publication(db)
    day = newest["publication_date"]
    regions = figures.germany_and_states(db, day)
    counties = figures.counties(db, day)
    page = _environment().get_template("page.html.jinja")
    return page.render(
        newest=newest,
        week_start=day - timedelta(7),
        week_end=day - timedelta(1),
        attempts=figures.attempts(db),
        notes=figures.notes(db),
        regions=regions,
        germany=regions[0],
        record=figures.nowcast_record(db),
        counties=counties,
        fatality=figures.fatality(db),
        revision=figures.newest_revision(db, day),
        revised_weeks=figures.revised_weeks(db, day),
        delays=figures.delays(db),
        daily_weeks=series.DAILY_DAYS // 7,
        chart_data={
            "national": series.national_curve(db, day),
            "regional": series.regional_curves(db, day),
            "no_estimate": {region["region_id"]: region["reason"] for region in regions},
            "ages": series.weeks_by_age(db),
            "counties": counties,
            "changes": series.changed_days(db, day),
        },
        style=_static("page.css"),
        libraries=library.bundles(),
        scripts=[_static(f"{name}.js") for name in _SCRIPTS],
    )


def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    for write in (formats.number, formats.signed, formats.percent, formats.day, formats.ages):
        environment.filters[write.__name__] = write
    return environment


def _static(name: str) -> str:
    return (_HERE / "static" / name).read_text(encoding="utf-8")
