"""Signals in words, for the feed and the webhook. Those that differ only by region are one item."""

from datetime import date
from itertools import groupby
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from rki_assets.models.missing import ABSENT, PARTS, SILENT, SISTER
from rki_assets.reference.regions import GERMANY
from rki_assets.storage.sql import literal

_HEADLINES = {
    "wave_started": "A wave has started",
    "wave_ended": "The wave has ended",
    "large_revision": "Past values were revised widely",
    "reports_missing": "Reports are missing",
    "reports_resumed": "Reports have resumed",
    "source_late": "The source is late",
    "source_ended": "The source seems to have ended",
    "source_resumed": "The source has resumed",
    "indicator_ended": "The source no longer has this figure",
}
_SILENCE = "no newer values since {date}, which is {value} days."
_FIGURES = {
    "wave_started": "{value} on {date}, above the epidemic threshold of {compared_with}.",
    "wave_ended": "{value} on {date}, below the epidemic threshold of {compared_with}.",
    "large_revision": "revised values since {date} average {value}, and {compared_with} before.",
    "reports_resumed": "{value} on {date}.",
    "source_late": _SILENCE,
    "source_ended": _SILENCE,
    "source_resumed": "newer values have come, {value} days after those of {date}.",
    "indicator_ended": "its values up to {date} stay, and the other figures go on.",
    SILENT: "{value} on average since {date}, where other regions suggest {compared_with}.",
    SISTER: "{value} on average since {date}, where {sister} suggests {compared_with}.",
    ABSENT: "no value since {date}, while other regions go on.",
    PARTS: "too low since {date}, as it lacks the silent regions.",
}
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
    place: str
    title: str
    unit: str | None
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
            if(region_id = '{GERMANY}' AND country = 'DE', 'Germany', coalesce(name, s.series)),
            coalesce(title, s.series), unit, sister, source.credit, source.simulated
        FROM gold.signals AS s LEFT JOIN gold.indicators USING (indicator)
        LEFT JOIN (SELECT indicator, region_id, publication_date, name FROM gold.season_history)
            USING (indicator, region_id, publication_date)
        JOIN (
            SELECT series, max(credit) AS credit, bool_or(simulated) AS simulated
            FROM gold.indicators GROUP BY series
        ) AS source ON source.series = s.series
        WHERE publication_date >= {literal(first)} ORDER BY 1, 2, 3, 4, 5"""
    return [Told(*row) for row in db.execute(query).fetchall()]


def items(signals: list[Told]) -> list[Item]:
    return [_item(list(same)) for _, same in groupby(signals, lambda signal: signal[:4])]


def _item(signals: list[Told]) -> Item:
    first, places = signals[0], [signal.place for signal in signals if signal.region_id]
    where = ", ".join(places[:_REGIONS_IN_A_TITLE])
    where += f" and {len(more)} more" if (more := places[_REGIONS_IN_A_TITLE:]) else ""
    title = f"{first.title}: {_HEADLINES[first.kind]}" + f" ({where})" * bool(where)
    lines = [
        *(f"{signal.place}: {_figures(signal)}" for signal in signals),
        *([f"The unit is {first.unit}."] if first.unit else []),
        f"Publication of {first.publication_date}. Data: {first.credit}.",
    ]
    return Item("SIMULATED: " * first.simulated + title, lines, signals)


def _figures(signal: Told) -> str:
    if signal.cause == SISTER and signal.region_id != GERMANY:
        return "in doubt, as the total is far too low."
    numbers = {name: _number(getattr(signal, name)) for name in ("value", "compared_with")}
    return _FIGURES[signal.cause or signal.kind].format(**signal._asdict() | numbers)


def _number(value: float | None) -> str:
    return "unknown" if value is None else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
