"""`rki-assets summary`: the report's lead and figures as plain text."""

from datetime import date

from rki_assets.api.places import label, region_ids
from rki_assets.api.reading import reading
from rki_assets.errors import PlainError
from rki_assets.report.headlines import headlines
from rki_assets.report.places import GERMANY, STATES
from rki_assets.report.summary import summaries
from rki_assets.storage.database import FORMAT_VERSION, format_of
from rki_assets.storage.folder import DataFolder


def summary(folder: DataFolder, region: str, language: str, as_of: date | None) -> str:
    region_id, *more = region_ids(region)
    if more or region_id not in (GERMANY, *STATES):
        named = region if more else label(region_id)
        raise PlainError(f"A summary is for Germany or one state, and not for {named}.")
    with reading(folder.root) as db:
        if format_of(db) != FORMAT_VERSION:
            raise PlainError("An earlier release published this folder. Run `rki-assets run` once.")
        if not (told := headlines(db, as_of)[region_id]):
            when = f" up to {as_of}" if as_of else ""
            raise PlainError(
                f"Nothing on flu, RSV, COVID-19 or respiratory infections is loaded{when}."
            )
        heading, lead, *rest = summaries(db, told, region_id, as_of)[language]
    return "\n".join([heading, "", lead, "", *rest])
