"""The page's texts in each language, from gettext catalogues. The English text is the key."""

from functools import cache
from pathlib import Path

from babel.messages.pofile import read_po

Catalogue = dict[str, str | list[str]]
FOLDER = Path(__file__).parent / "locales"


@cache
def catalogues() -> dict[str, Catalogue]:
    return {"en": {}} | {path.stem: _read(path) for path in sorted(FOLDER.glob("*.po"))}


def translatable(text: str) -> str:
    """Marks a text for extraction. The page translates it."""
    return text


def _read(path: Path) -> Catalogue:
    with path.open("rb") as file:
        messages = [message for message in read_po(file) if message.id and not message.fuzzy]
    found: Catalogue = {}
    for message in messages:
        if not (message.string and all(message.string)):
            continue
        if isinstance(message.id, str):
            found[message.id] = str(message.string)
        else:
            found[message.id[0]] = list(message.string)
    return found
