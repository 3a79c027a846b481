"""One offline page with the chart, built from the report's modules, style and catalogues."""

from base64 import b64encode
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from rki_assets.forecast_file.answer import Answer
from rki_assets.forecast_file.catalogues import all_catalogues
from rki_assets.forecast_file.curves import Curve, curves_of
from rki_assets.forecast_file.wording import Wording
from rki_assets.models.versions import day_numbers

_OURS, _REPORTS = Path(__file__).parent / "static", Path(str(files("rki_assets.report"))) / "static"
_CHART_WEEKS = 10 * 52
_FAN = ["q025", "q25", "q50", "q75", "q975"]


def page(answer: Answer, source: str, language: str | None) -> str:
    """It has both languages. Without `language` it opens in the browser's."""
    catalogues = all_catalogues()
    wordings = {name: Wording(answer, name) for name in catalogues}
    data = {
        "language": language,
        "source": {"credit": source, "published": answer.file.day},
        "title": answer.file.title,
        "curves": [_drawn(curve) for curve in curves_of(answer).values()],
        "cautions": {name: one.cautions() for name, one in wordings.items()},
        "sections": {name: one.sections() for name, one in wordings.items()},
        "catalogues": catalogues,
        # The report's modules expect these.
        **{name: {} for name in ("sources", "places", "indicators")},
    }
    paths = {f"lib/{path.name}": path for path in sorted(_REPORTS.glob("lib/*.js"))}
    paths |= {"views/bar.js": _REPORTS / "views" / "bar.js", "main.js": _OURS / "main.js"}
    modules = {
        name: f"data:text/javascript;base64,{b64encode(path.read_bytes()).decode()}"
        for name, path in paths.items()
    }
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return environment.from_string((_OURS / "page.html.jinja").read_text("utf-8")).render(
        data=data, modules=modules, style=(_REPORTS / "page.css").read_text("utf-8")
    )


def _drawn(curve: Curve) -> dict[str, object]:
    values, forecasts = curve.values.tail(_CHART_WEEKS), curve.forecasts.dropna(subset="q50")
    fan = forecasts[_FAN].to_numpy().round(curve.decimals + 2).tolist()
    return {
        "name": curve.name,
        "decimals": curve.decimals,
        "values": [*zip(day_numbers(values["date"]).tolist(), values["value"], strict=True)],
        "forecast": [*zip(day_numbers(forecasts["date"]).tolist(), fan, strict=True)],
    }
