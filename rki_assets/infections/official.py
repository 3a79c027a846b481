"""RKI's own national totals per publication day, which ours are compared with."""

import tempfile
import time
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from pathlib import Path

from rki_assets.errors import BadFileError, PlainError
from rki_assets.infections.records import OfficialTotals
from rki_assets.infections.source import Offer, Source
from rki_assets.sources import download
from rki_assets.tabular import DateReader, DelimitedFile, read_numbers

_COLUMNS = ("Berichtsdatum", "Faelle_gesamt", "Todesfaelle_gesamt")
_MAX_BYTES = 16 << 20
# A backfill asks once per day loaded; the server, or its timeout, is needed far less often.
_REMEMBER_SECONDS = 600


@dataclass(frozen=True)
class Official:
    totals: dict[date, OfficialTotals] = field(default_factory=dict)
    why_absent: str = "RKI's totals do not hold this day yet."


def official_totals(location: str | None) -> Official:
    """Never raises: without the totals a publication is merely not compared."""
    if location is None:
        return Official(why_absent="RKI_TOTALS is not set.")
    if download.is_url(location):
        return _load(location, int(time.monotonic() // _REMEMBER_SECONDS))
    path = Path(location).expanduser()
    return _load(location, path.stat().st_mtime_ns if path.exists() else 0)


@lru_cache(maxsize=1)
def _load(location: str, _version: int) -> Official:
    try:
        with tempfile.NamedTemporaryFile() as copy:

            def save(offer: Offer) -> None:
                copy.truncate(copy.seek(0))
                for chunk in offer.chunks:
                    if copy.tell() + copy.write(chunk) > _MAX_BYTES:
                        raise BadFileError("The file is too large to be RKI's totals.")
                copy.flush()

            Source(location, attempts=2, single_file=True).open(date.min, save)
            return Official(_parse(Path(copy.name)))
    except download.NotPublishedError:
        return Official(why_absent=f"{download.redacted(location)} does not exist.")
    except (PlainError, OSError) as error:
        return Official(why_absent=f"RKI's totals could not be read. {error}")


def _parse(path: Path) -> dict[date, OfficialTotals]:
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
        day: OfficialTotals(cases=int(cases), deaths=int(deaths))
        for day, cases, deaths in values
        if day and cases is not None and deaths is not None
    }
