"""What `rki-assets ui` serves: the definitions, with a link to the report at its address."""

import dagster as dg

from rki_assets import definitions
from rki_assets.defs import published
from rki_assets.settings import Settings


@dg.definitions
def defs() -> dg.Definitions:
    settings = Settings.from_environment()
    return published.with_report_link(definitions.for_settings(settings), settings)
