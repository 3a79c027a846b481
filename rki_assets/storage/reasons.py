"""How a reason is stored with its kinds and figures: in a table, and in a Pydantic model."""

from typing import Annotated

from pydantic import PlainSerializer, PlainValidator

from rki_assets.reasons import Parts, Said

PARTS = "as a JSON list of kinds with their figures, which stay the same if the wording changes."
"""The end of the description of a column of parts."""


def _read(stored: object) -> str:
    if isinstance(stored, list):
        return Said.of(stored)
    if isinstance(stored, str):
        return stored
    raise ValueError("a reason is a text or a list of parts")


def _written(text: str) -> Parts | str:
    return text.parts if isinstance(text, Said) else text


StoredReason = Annotated[str, PlainValidator(_read), PlainSerializer(_written, when_used="json")]
