"""RKI's own national totals per publication day, which ours are compared with."""

import logging
import tempfile
from datetime import date
from functools import cached_property
from pathlib import Path

from rki_assets.errors import BadFileError, PlainError
from rki_assets.infections.bronze.file_stats import Totals
from rki_assets.infections.raw.source import Offer, Source
from rki_assets.sources import download
from rki_assets.tabular import DateReader, DelimitedFile, read_numbers

_COLUMNS = ("Berichtsdatum", "Faelle_gesamt", "Todesfaelle_gesamt")
_MAX_BYTES = 16 << 20
_log = logging.getLogger(__name__)


class OfficialTotals:
    """Downloads them when they are first needed, and once for all runs of a command."""

    def __init__(self, location: str | None) -> None:
        self._location = location

    @cached_property
    def by_day(self) -> dict[date, Totals]:
        return official_totals(self._location)


def official_totals(location: str | None, patient: bool = True) -> dict[date, Totals]:
    """Never raises: without the totals a publication is merely not compared."""
    if location is None:
        return {}
    try:
        with tempfile.NamedTemporaryFile() as copy:

            def save(offer: Offer) -> None:
                copy.truncate(copy.seek(0))
                for chunk in offer.chunks:
                    if copy.tell() + copy.write(chunk) > _MAX_BYTES:
                        raise BadFileError("The file is too large to be RKI's totals.")
                copy.flush()

            Source(location, patient, single_file=True).open(date.min, save)
            return _parse(Path(copy.name))
    except download.NotPublishedError:
        _log.warning(
            f"RKI's totals are not compared: {download.redacted(location)} does not exist."
        )
    except (PlainError, OSError) as error:
        _log.warning(f"RKI's totals are not compared. {error}")
    return {}


def _parse(path: Path) -> dict[date, Totals]:
    file = DelimitedFile(path, _COLUMNS)
    rows = [
        [row.cells[file.header.positions[name]] for name in _COLUMNS]
        for row in file.rows()
        if len(row.cells) == len(file.header.names)
    ]
    dates = DateReader().read(row[0] for row in rows)
    numbers = read_numbers(cell for row in rows for cell in row[1:])
    values = ((dates[day], numbers[cases], numbers[deaths]) for day, cases, deaths in rows)
    return {
        day: Totals(int(cases), int(deaths))
        for day, cases, deaths in values
        if day and cases is not None and deaths is not None
    }
