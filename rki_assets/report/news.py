"""Signals in words, for feeds and webhook. Those that differ only by region are one item."""

from datetime import date
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from rki_assets.models.missing import ABSENT, PARTS, SILENT, SISTER
from rki_assets.report.language import Language
from rki_assets.report.places import GERMANY, name_of
from rki_assets.report.topics import LABELS, SOURCES
from rki_assets.storage.sql import literal

FEEDS = {"en": "signals.atom", "de": "signals.de.atom"}
_REGIONS_IN_A_TITLE = 3


class Told(NamedTuple):
    """A row of gold.signals, with what its words need."""

    publication_date: date
    series: str
    indicator: str | None
    kind: str
    region_id: str | None
    date: date
    value: float | None
    compared_with: float | None
    cause: str | None
    place: str | None
    """The region's name, unless it is one of Germany's, which each language names itself."""
    title: str
    unit: str | None
    sister_title: str | None
    sister: str | None
    credit: str
    simulated: bool

    @property
    def key(self) -> str:
        """The same in every run and every rebuild."""
        return "/".join(str(part or "") for part in self[:5])


class Item(NamedTuple):
    title: str
    lines: list[str]
    signals: list[Told]


def signals_since(db: DuckDBPyConnection, first: date) -> list[Told]:
    """Oldest first."""
    query = f"""
        SELECT publication_date, s.series, indicator, kind, region_id, s.date, s.value,
            compared_with, cause,
            if(country = 'DE' AND (region_id = '{GERMANY}' OR s.series = 'grippeweb'), NULL, name),
            coalesce(title, source.first_title), unit,
            (SELECT title FROM gold.indicators AS other WHERE other.indicator = one.sister),
            one.sister, source.credit, source.simulated
        FROM gold.signals AS s LEFT JOIN gold.indicators AS one USING (indicator)
        LEFT JOIN (SELECT indicator, region_id, publication_date, name FROM gold.season_history)
            USING (indicator, region_id, publication_date)
        JOIN (
            SELECT series, max(credit) AS credit, bool_or(simulated) AS simulated,
                arg_min(title, indicator) FILTER (detail_of IS NULL) AS first_title
            FROM gold.indicators GROUP BY series
        ) AS source ON source.series = s.series
        WHERE publication_date >= {literal(first)} ORDER BY 1, 2, 3, 4, 5"""
    return [Told(*row) for row in db.execute(query).fetchall()]


def items(signals: list[Told], language: Language) -> list[Item]:
    return [_item(list(same), language) for _, same in groupby(signals, lambda signal: signal[:4])]


def _item(signals: list[Told], language: Language) -> Item:
    t, first = language.t, signals[0]
    label = LABELS.get(first.indicator or "")
    ours = label.title if label else None if first.indicator else SOURCES.get(first.series)
    subject, unit = t(ours) if ours else first.title, t(label.unit) if label else first.unit
    places = [one.place or name_of(one.region_id, language) for one in signals if one.region_id]
    where = ", ".join(places)
    if len(more := places[_REGIONS_IN_A_TITLE:]) > 1:
        named = ", ".join(places[:_REGIONS_IN_A_TITLE])
        where = t("{places} and {count} more", places=named, count=str(len(more)))
    title = f"{subject}: {_event(first.kind, language)}" + f" ({where})" * bool(where)
    publishers, comma, work = first.credit.partition(",")
    lines = [
        *(
            f"{place}: {_figures(signal, language)}"
            for place, signal in zip(places or [subject], signals, strict=False)
        ),
        *([t("The unit is {unit}.", unit=unit)] if unit else []),
        t(
            "Publication of {day}. Data: {credit}.",
            day=language.day(first.publication_date),
            credit=t(publishers) + comma + work,
        ),
    ]
    return Item(f"{t('SIMULATED')}: " * first.simulated + title, lines, signals)


def _event(kind: str, language: Language) -> str:
    t = language.t
    return {
        "wave_started": t("A wave has started"),
        "wave_ended": t("The wave has ended"),
        "large_revision": t("Past values were revised widely"),
        "reports_missing": t("Reports are missing"),
        "reports_resumed": t("Reports have resumed"),
        "source_late": t("New figures are overdue"),
        "source_ended": t("New figures are long overdue"),
        "source_resumed": t("New figures have come again"),
        "indicator_ended": t("The source no longer has this figure"),
    }[kind]


def _figures(signal: Told, language: Language) -> str:
    t = language.t
    if signal.cause == SISTER and signal.region_id != GERMANY:
        return t("in doubt, as the total is far too low.")
    silence = t("no newer values since {date}, which is {value} days.")
    wording = {
        "wave_started": t("{value} on {date}, above the epidemic threshold of {other}."),
        "wave_ended": t("{value} on {date}, below the epidemic threshold of {other}."),
        "large_revision": t("revised values since {date} average {value}, and {other} before."),
        "reports_resumed": t("{value} on {date}."),
        "source_late": silence,
        "source_ended": silence,
        "source_resumed": t("newer values have come, {value} days after those of {date}."),
        "indicator_ended": t("its values up to {date} stay, and the other figures go on."),
        SILENT: t("{value} on average since {date}, where other regions suggest {other}."),
        SISTER: t("{value} on average since {date}, where “{sister}” suggests {other}."),
        ABSENT: t("no value since {date}, while other regions go on."),
        PARTS: t("too low since {date}, as it lacks the silent regions."),
    }[signal.cause or signal.kind]
    sister = LABELS.get(signal.sister or "")
    return wording.format(
        date=language.day(signal.date),
        value=_number(signal.value, language),
        other=_number(signal.compared_with, language),
        sister=t(sister.title) if sister else signal.sister_title,
    )


def _number(value: float | None, language: Language) -> str:
    """With three digits, or all before the point."""
    if value is None:
        return language.t("unknown")
    if abs(value) >= 100:
        return language.number(value)
    exponent = Decimal(f"{value:.3g}").as_tuple().exponent
    return language.number(value, max(0, -int(exponent)))
