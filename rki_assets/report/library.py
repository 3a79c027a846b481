"""BokehJS, read from the installed package. Importing `bokeh` itself would take a second."""

from importlib.metadata import distribution
from pathlib import Path

_BUNDLES = ("bokeh.min.js", "bokeh-api.min.js")


def bundles() -> list[str]:
    """Each begins with Bokeh's licence notice, which so travels with the page."""
    folder = Path(str(distribution("bokeh").locate_file("bokeh/server/static/js")))
    return [(folder / name).read_text(encoding="utf-8") for name in _BUNDLES]
