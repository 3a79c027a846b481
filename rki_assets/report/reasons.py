"""Words a reason's kinds and figures in each language."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any

from babel.messages.pofile import read_po

from rki_assets.models.case_model import MIN_HISTORY_DAYS
from rki_assets.models.history import LEAST_WEEKS, MOST_STEPS
from rki_assets.models.nowcasting.nowcaster import MIN_ERRORS
from rki_assets.models.outlook import LEAST_WINTERS
from rki_assets.reasons import English, Reason, parts_of
from rki_assets.report.queries import Row

FOLDER = Path(__file__).parent / "locales" / "reasons"
# Years of bad days must not swell the page; the tables have the whole text.
_LONGEST = 1000
# These figures are words of ours. Any other text may be a file's, and stays as it is.
_WORDS = {"age", "group", "measure", "noun", "before", "now"}
# Today's code made the estimates and their reasons, whose figures are its constants. So their
# tables need no column of parts.
OF_ESTIMATES = {
    text: text
    for text in (
        *(kind() for kind in Reason if "{" not in kind.value),
        Reason.TOO_FEW_DAYS(days=MIN_HISTORY_DAYS),
        Reason.TOO_FEW_ERRORS(count=MIN_ERRORS),
        Reason.TOO_FEW_WEEKS(weeks=LEAST_WEEKS),
        Reason.NEWEST_VALUE_IS_OLD(weeks=MOST_STEPS),
        Reason.TOO_FEW_WINTERS(count=LEAST_WINTERS),
    )
}
Pieces = list[tuple[str, bool]]
"""Each piece of a text, and whether it is in the language that was asked for."""


@dataclass(frozen=True)
class Translation(English):
    words: Mapping[str, str]

    def wording(self, kind: str) -> str:
        return self.words[kind]

    def figure(self, name: str, value: object) -> object:
        if not isinstance(value, str):
            return super().figure(name, value)
        return self.words.get(value, value) if name in _WORDS else value

    def format_field(self, value: Any, format_spec: str) -> str:
        text = super().format_field(value, format_spec)
        if not isinstance(value, str):
            return text.translate(str.maketrans("1,000.0", self.words["1,000.0"]))
        with suppress(ValueError):
            if str(day := date.fromisoformat(text)) == text:
                return day.strftime(self.words["%Y-%m-%d"])
        return text

    def pieces(self, text: str) -> Pieces:
        return [(self.text([part]), not isinstance(part, str)) for part in parts_of(text)]


@cache
def translations() -> dict[str, Translation]:
    """By language."""
    found = {}
    for path in sorted(FOLDER.glob("*.po")):
        with path.open("rb") as file:
            words = {str(one.id): str(one.string) for one in read_po(file) if one.id}
        found[path.stem] = Translation(words)
    return found


def in_language(text: str, language: str) -> str:
    translation = translations().get(language)
    return translation.text(parts_of(OF_ESTIMATES.get(text, text))) if translation else text


def in_every_language(data: Row) -> dict[str, dict[str, Pieces]]:
    """Replaces each reason in the page's data with a key of the result. Many rows share one."""
    cases = data["cases"] or {"newest": {}, "regions": {}}
    strata = [
        stratum
        for owner in (cases, *data["indicators"].values())
        for region in owner["regions"].values()
        for stratum in (region, *region.get("by_age", {}).values())
    ]
    keys: dict[str, str] = {}
    for holder, field in [
        *((note, "text") for note in data["notes"]),
        *((stratum, "reason") for stratum in strata),
        *((stratum.get("outlook", {}), "reason") for stratum in strata),
        (cases["newest"], "warnings"),
    ]:
        if text := holder.get(field):
            holder[field] = keys.setdefault(OF_ESTIMATES.get(text, text), str(len(keys)))
    return {key: dict(_worded(text)) for text, key in keys.items()}


def _worded(text: str) -> Iterator[tuple[str, Pieces]]:
    yield "en", _shortened([(text, True)])
    for language, translation in translations().items():
        pieces = translation.pieces(text)
        if any(is_ours for _, is_ours in pieces):
            # A space or a full stop is of no language.
            yield language, _shortened([(one, ours or len(one) < 2) for one, ours in pieces])


def _shortened(pieces: Pieces) -> Pieces:
    kept: Pieces = []
    room = _LONGEST
    for text, is_ours in pieces:
        if len(text) > room:
            return [*kept, (text[:room] + "…", is_ours)]
        kept.append((text, is_ours))
        room -= len(text)
    return kept
