"""The texts of an answer in each language."""

from functools import cache
from pathlib import Path

from babel.messages.pofile import read_po

from rki_assets.report.catalogues import Catalogue, catalogues

FOLDER = Path(__file__).parent / "locales"


@cache
def all_catalogues() -> dict[str, Catalogue]:
    """The report's, with the texts of this command."""
    found = {name: {**words} for name, words in catalogues().items()}
    for path in FOLDER.glob("*.po"):
        with path.open("rb") as file:
            found[path.stem] |= {str(one.id): str(one.string) for one in read_po(file) if one.id}
    return found
