"""`signals.atom`: the newest signals, for a feed reader."""

import re
from datetime import date
from pathlib import Path
from urllib.parse import urlencode
from uuid import UUID, uuid5
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from duckdb import DuckDBPyConnection

from rki_assets.publishing import news
from rki_assets.storage.realness import is_simulated

NAME = "signals.atom"
_MOST_ENTRIES = 500
# The ids derive from this one. Changing it would show every entry as new in every reader.
_OURS = UUID("0b1f6d0e-5c53-4a57-9d1b-7a3e8c2f4b61")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write(db: DuckDBPyConnection, folder: Path) -> None:
    newest = news.items(news.signals_since(db, date.min))[::-1][:_MOST_ENTRIES]
    label = "SIMULATED: " * bool(is_simulated(db))
    namespace = uuid5(_OURS, label)
    feed = Element("feed", {"xmlns": "http://www.w3.org/2005/Atom", "xml:lang": "en"})
    day = newest[0].signals[0].publication_date if newest else date(1970, 1, 1)
    _describe(feed, namespace, f"{label}Signals from surveillance data", day, {})
    SubElement(feed, "link", rel="self", href=NAME)
    _text(SubElement(feed, "author"), "name", "rki-assets")
    _text(feed, "subtitle", "Worked out by rki-assets. These are not statements by RKI.")
    for title, lines, (signal, *_) in newest:
        entry, id_ = (
            SubElement(feed, "entry"),
            uuid5(namespace, signal._replace(region_id=None).key),
        )
        view = {"indicator": signal.indicator, "region": signal.region_id}
        _describe(entry, id_, title, signal.publication_date, view if signal.region_id else {})
        SubElement(entry, "category", term=signal.kind)
        _text(entry, "summary", "\n".join(lines))
    indent(feed)
    ElementTree(feed).write(folder / NAME, encoding="utf-8", xml_declaration=True)


def _describe(
    parent: Element, id_: UUID, title: str, day: date, view: dict[str, str | None]
) -> None:
    _text(parent, "id", id_.urn)
    _text(parent, "title", title)
    _text(parent, "updated", f"{day}T00:00:00Z")
    SubElement(parent, "link", rel="alternate", href=f"report.html#{urlencode(view)}".rstrip("#"))


def _text(parent: Element, tag: str, text: str) -> None:
    """Atom takes an element without a type for plain text."""
    SubElement(parent, tag).text = _NOT_IN_XML.sub(" ", text)
