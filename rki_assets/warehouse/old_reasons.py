"""Gives the reasons of formats 1 to 3, which stored sentences alone, their kinds and figures.

old_reasons.json has the wordings of that time, so it never changes.
"""

import ast
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from string import Formatter

from duckdb import DuckDBPyConnection

from rki_assets.infections import ledger
from rki_assets.infections.bronze.file_stats import FileStats
from rki_assets.reasons import Reason, Said, joined, to_json
from rki_assets.series.raw.shelf import Shelf
from rki_assets.series.silver.shared_tables import VERDICTS, loaded_files
from rki_assets.storage.folder import DataFolder

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_NUMBER = r"[-+]?\d[\d,]*(?:\.\d+)?(?:e[-+]\d+)?"
# Any other figure ends within its sentence.
_WORDS = r"(?:(?!\.\s).)*?"
_LABELS = dict.fromkeys(("region", "age"), r"(?:(?!\.\s)[^,])*?")


def upgrade(folder: DataFolder, db: DuckDBPyConnection) -> None:
    """gold.publications gets its parts when the next run builds it from the ledger."""
    _in_the_ledger(db)
    query = f"SELECT DISTINCT reason FROM {VERDICTS.name} WHERE reason <> ''"
    texts = [text for (text,) in db.execute(query).fetchall()]
    db.execute(
        f"""UPDATE {VERDICTS.name} SET reason_parts = parts
        FROM (SELECT unnest(?::VARCHAR[]) AS text, unnest(?::VARCHAR[]) AS parts)
        WHERE reason = text""",
        [texts, [to_json(read(text)) for text in texts]],
    )
    for series in loaded_files(db):
        shelf = Shelf(folder, series)
        # The log is only added to, so it suits both formats should the transaction not finish.
        for *_, newest in shelf.entries().values():
            if newest.problem and not isinstance(newest.problem, Said):
                shelf.log(newest.model_copy(update={"problem": read(newest.problem)}))


def _in_the_ledger(db: DuckDBPyConnection) -> None:
    known = ledger.read(db)
    for day, load in known.loads.items():
        if load.overridden or load.stats.warnings or load.stats.faults:
            load.overridden = list(map(read, load.overridden))
            _in_stats(load.stats)
            ledger.set_load(db, day, load)
    for day, rejection in known.rejections.items():
        rejection.reason = read(rejection.reason)
        if rejection.stats:
            _in_stats(rejection.stats)
        ledger.set_rejection(db, day, rejection)


def _in_stats(stats: FileStats) -> None:
    stats.warnings = list(map(read, stats.warnings))
    stats.faults = {check: list(map(read, faults)) for check, faults in stats.faults.items()}


def read(text: str) -> str:
    """Words that are not ours, such as those of a user's check, stay as they are."""
    found = []
    while text:
        matches = ((kind, _pattern(kind).match(text)) for kind in _kinds(sentences=True))
        other = re.split(r"(?<=\.)(?=\s)|(?<=^\s)", text)[0]
        old, said = (not other.isspace() and _closest(matches)) or (other, other)
        found.append(said)
        text = text[len(old) :]
    return joined(found, "")


@cache
def wordings() -> dict[Reason, str]:
    stored = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    return {Reason[name]: wording for name, wording in stored.items()}


def _kinds(sentences: bool) -> list[Reason]:
    return [kind for kind, old in wordings().items() if old.endswith((".", ":")) == sentences]


def _closest(matches: Iterable[tuple[Reason, re.Match[str] | None]]) -> tuple[str, str] | None:
    """The old and the new text of the shortest match, or of the one with most words of its own."""
    found = [(kind, match) for kind, match in matches if match]
    found.sort(key=lambda one: (len(one[1][0]), len("".join(one[1].groups()))))
    for kind, match in found:
        # A user's words can look like a figure without being one.
        with suppress(ValueError, SyntaxError):
            return match[0], kind(**_figures(kind, match))
    return None


def _figures(kind: Reason, match: re.Match[str]) -> dict[str, object]:
    figures = {}
    for _, name, number_format, conversion in Formatter().parse(wordings()[kind]):
        if name and (number_format or conversion):
            text = match[name]
            figures[name] = ast.literal_eval(text if conversion else text.replace(",", ""))
        elif name:
            phrases = list(map(_phrase, match[name].split("; ")))
            figures[name] = joined(phrases, "; ") if phrases[1:] else phrases[0]
    return figures


def _phrase(text: str) -> str:
    if text == "1 row":
        return Reason.ROWS(count=1)
    found = _closest((kind, _pattern(kind).fullmatch(text)) for kind in _kinds(sentences=False))
    return found[1] if found else text


@cache
def _pattern(kind: Reason) -> re.Pattern[str]:
    pattern = ""
    for words, name, number_format, conversion in Formatter().parse(wordings()[kind]):
        figure = (
            _QUOTED if conversion else _NUMBER if number_format else _LABELS.get(name or "", _WORDS)
        )
        pattern += re.escape(words) + (f"(?P<{name}>{figure})" if name else "")
    return re.compile(pattern + r"(?=\s|$)")
