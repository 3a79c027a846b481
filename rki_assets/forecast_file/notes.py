"""Sentences that are worded once the reader's language is known."""

from typing import NamedTuple


class Note(NamedTuple):
    text: str
    """In English, which is its key in the catalogues."""
    values: dict[str, object]
    """Texts, days, numbers, or further notes."""


def note(text: str, /, **values: object) -> Note:
    return Note(text, values)


def listed(names: list[str], most: int = 8) -> str:
    """Such as `'Nord', 'Süd'`, and with an ellipsis if there are more."""
    return ", ".join([*map(repr, names[:most]), *["\N{HORIZONTAL ELLIPSIS}"] * (len(names) > most)])
