"""Takes a stored reason apart into kinds and figures, and words it in another language."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date
from functools import cache
from pathlib import Path
from string import Formatter
from typing import NamedTuple

from babel.messages.pofile import read_po

from rki_assets.reasons import Reason
from rki_assets.report.queries import Row

FOLDER = Path(__file__).parent / "locales" / "reasons"
Wordings = Mapping[str, str]


class Said(NamedTuple):
    text: str
    kind: Reason | None
    """None for words that are not ours, such as those of a user's check."""
    figures: dict[str, str]


_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_NUMBER = r"[-+]?\d[\d,]*(?:\.\d+)?(?:e[-+]\d+)?"
# Any other figure ends within its sentence.
_WORDS = r"(?:(?!\.\s).)*?"


def read(text: str) -> Iterator[Said]:
    """Takes a stored reason apart into its sentences."""
    while text := text.lstrip():
        matches = ((kind, _pattern(kind).match(text)) for kind in Reason if kind.is_sentence)
        said = _closest(matches) or Said(re.split(r"(?<=\.)\s", text)[0], None, {})
        yield said
        text = text[len(said.text) :]


def read_phrase(figure: str) -> Said | None:
    return _closest(
        (kind, _pattern(kind).fullmatch(figure)) for kind in Reason if not kind.is_sentence
    )


def _closest(matches: Iterable[tuple[Reason, re.Match[str] | None]]) -> Said | None:
    """The shortest, and among those the one with the most words of its own."""
    found = [Said(match[0], kind, match.groupdict()) for kind, match in matches if match]
    return min(
        found, key=lambda said: (len(said.text), len("".join(said.figures.values()))), default=None
    )


@cache
def _pattern(kind: Reason) -> re.Pattern[str]:
    pattern = ""
    for words, name, number_format, conversion in Formatter().parse(kind.value):
        figure = _QUOTED if conversion else _NUMBER if number_format else _WORDS
        pattern += re.escape(words) + (f"(?P<{name}>{figure})" if name else "")
    return re.compile(pattern + r"(?=\s|$)")


@cache
def wordings() -> dict[str, Wordings]:
    """By language. The English wording is the key."""
    found: dict[str, Wordings] = {}
    for path in sorted(FOLDER.glob("*.po")):
        with path.open("rb") as file:
            found[path.stem] = {str(one.id): str(one.string) for one in read_po(file) if one.id}
    return found


def translated(text: str, words: Wordings) -> list[tuple[str, bool]]:
    """Each sentence, and whether it could be translated."""
    return [(_worded(said, words), said.kind is not None) for said in read(text)]


def _worded(said: Said, words: Wordings) -> str:
    if said.kind is None:
        return said.text
    figures = {}
    for _, name, number_format, conversion in Formatter().parse(said.kind.value):
        if name:
            figure = said.figures[name]
            if number_format:
                figure = figure.translate(str.maketrans("1,000.0", words["1,000.0"]))
            figures[name] = figure if number_format or conversion else _figure(figure, words)
    return words[said.kind.value].format(**figures)


def _figure(text: str, words: Wordings) -> str:
    with suppress(ValueError):
        if str(day := date.fromisoformat(text)) == text:
            return day.strftime(words["%Y-%m-%d"])
    phrase = read_phrase(text)
    return _worded(phrase, words) if phrase else words.get(text, text)


def in_every_language(data: Row) -> dict[str, dict[str, list[tuple[str, bool]]]]:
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
            holder[field] = keys.setdefault(text, str(len(keys)))
    return {key: {"en": [(text, True)]} | dict(_translations(text)) for text, key in keys.items()}


def _translations(text: str) -> Iterator[tuple[str, list[tuple[str, bool]]]]:
    for language, words in wordings().items():
        sentences = translated(text, words)
        if any(is_ours for _, is_ours in sentences):
            yield language, sentences
