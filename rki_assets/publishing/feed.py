"""`signals.atom` and `signals.de.atom`: the lead and the newest signals, for a feed reader."""

import re
from contextlib import suppress
from datetime import date
from pathlib import Path
from urllib.parse import urlencode
from uuid import UUID, uuid4, uuid5
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from duckdb import DuckDBPyConnection

from rki_assets.report import news
from rki_assets.report.headlines import Headline
from rki_assets.report.language import languages
from rki_assets.report.lead import lead
from rki_assets.report.places import GERMANY
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.realness import is_simulated
from rki_assets.storage.staging import write_whole

_MOST_ENTRIES = 500
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write(folder: DataFolder, db: DuckDBPyConnection, staged: Path, told: list[Headline]) -> None:
    """`told` are Germany's headlines."""
    signals, own_id = news.signals_since(db, date.min), _own_id(folder)
    leads, simulated = lead(told, GERMANY, languages()), bool(is_simulated(db))
    day = signals[-1].publication_date if signals else date(1970, 1, 1)
    for name, file in news.FEEDS.items():
        language, namespace = languages()[name], uuid5(own_id, name)
        t = language.t
        feed = Element("feed", {"xmlns": "http://www.w3.org/2005/Atom", "xml:lang": name})
        title = f"{t('SIMULATED')}: " * simulated + t("Signals from surveillance data")
        _describe(feed, namespace, title, day, {"lang": name})
        SubElement(feed, "link", rel="self", href=file)
        _text(SubElement(feed, "author"), "name", "rki-assets")
        whose = t("Worked out by rki-assets. These are not statements by RKI.")
        _text(feed, "subtitle", f"{leads[name]} {whose}".strip())
        for title, lines, (signal, *_) in news.items(signals, language)[::-1][:_MOST_ENTRIES]:
            entry = SubElement(feed, "entry")
            id_ = uuid5(namespace, signal._replace(region_id=None).key)
            view = {"indicator": signal.indicator, "region": signal.region_id}
            view = view if signal.region_id else {}
            _describe(entry, id_, title, signal.publication_date, view | {"lang": name})
            SubElement(entry, "category", term=signal.kind)
            _text(entry, "summary", "\n".join(lines))
        indent(feed)
        ElementTree(feed).write(staged / file, encoding="utf-8", xml_declaration=True)


def _own_id(folder: DataFolder) -> UUID:
    """A reader takes entries with one id for the same, so no two installations may share any."""
    with suppress(FileNotFoundError, ValueError):
        return UUID(folder.feed_id.read_text(encoding="utf-8").strip())
    new = uuid4()
    write_whole(folder.root, folder.feed_id, f"{new}\n")
    return new


def _describe(
    parent: Element, id_: UUID, title: str, day: date, view: dict[str, str | None]
) -> None:
    _text(parent, "id", id_.urn)
    _text(parent, "title", title)
    _text(parent, "updated", f"{day}T00:00:00Z")
    SubElement(parent, "link", rel="alternate", href=f"report.html#{urlencode(view)}")


def _text(parent: Element, tag: str, text: str) -> None:
    """Atom takes an element without a type for plain text."""
    SubElement(parent, tag).text = _NOT_IN_XML.sub(" ", text)
