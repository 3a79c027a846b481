"""Whether a data folder is simulated, for the steps that fetch and do not hold the warehouse."""

from itertools import chain

from rki_assets.infections.raw import fetch_log
from rki_assets.series.raw.shelf import Shelf
from rki_assets.storage.folder import DataFolder
from rki_assets.warehouse.glance import glance


def holds_simulated(folder: DataFolder) -> bool | None:
    """Any file in raw/ tells, as each had to be of the folder's kind. None for an empty folder."""
    shelves = (Shelf(folder, log.parent.name) for log in folder.root.glob("raw/*/log.jsonl"))
    fetched = chain(
        (file.simulated for record in fetch_log.each(folder) for file in record.files),
        (entries[0].simulated for shelf in shelves for entries in shelf.entries().values()),
    )
    first = next(fetched, None)
    return glance(folder).simulated if first is None else first
