"""Which indicator stands for each topic in each region, with all that the lead says about it."""

from datetime import date
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from rki_assets.models.levels import LEVELS
from rki_assets.models.snapshot import UNCONFIRMED
from rki_assets.report import outlook
from rki_assets.report.places import GERMANY, STATES
from rki_assets.report.queries import Row, rows
from rki_assets.report.sources import LOG
from rki_assets.report.standing import standing
from rki_assets.report.topics import CASE_FILE, TOPICS, Topic
from rki_assets.series.silver.shared_tables import INDICATOR_VERSIONS
from rki_assets.storage.sql import first_row, literal

# Sources differ by so many days in how soon they publish a week. An older week is not the present.
AS_NEW_DAYS = 21
# Without a threshold, a virus counts as going around from this share of the past year's peak.
_GOING_AROUND = 1 / 3
_NAMES = tuple(name for topic in TOPICS for name in topic.headlines)


class Headline(NamedTuple):
    topic: Topic
    indicator: str
    region_id: str
    """Germany, where the indicator does not have the region that was asked for."""
    week: date
    """The newest whole one, by its last day."""
    is_past: bool
    is_missing: bool = False
    is_unconfirmed: bool = False
    is_scarce: bool = False
    value: float = 0
    figure: float = 0
    peak: float = 0
    weeks: int | None = None
    """How many the peak is of, where there is under a year of figures."""
    low_above: float | None = None
    level: str | None = None
    trend: str | None = None
    forecast: list[tuple[date, float, float, float, float, float]] | None = None
    is_live: bool = False
    wave_since: date | None = None
    outlook: Row | None = None
    instead_of: str | None = None
    """The topic's first indicator, if that lacks reports or has no current figures."""
    incidence_7d: float | None = None
    """With the case file alone, its newest seven days take the place of the newest week."""

    @property
    def is_in_doubt(self) -> bool:
        return self.is_missing or self.is_unconfirmed

    @property
    def is_going_around(self) -> bool:
        if self.is_in_doubt or self.is_scarce or self.incidence_7d is not None:
            return False
        if self.level:
            return self.level != LEVELS[0]
        if self.low_above is not None:
            return self.figure > self.low_above
        # The peak of a few quiet months is no measure of a wave.
        return not self.weeks and self.figure >= _GOING_AROUND * self.peak


def newest_day(db: DuckDBPyConnection) -> date | None:
    day: date | None = first_row(
        db, f"SELECT max(publication_date) FROM {LOG} WHERE status = 'loaded'"
    )[0]
    return day


def headlines(db: DuckDBPyConnection, as_of: date | None = None) -> dict[str, list[Headline]]:
    """For Germany and each state: today's, or those of a past day from what was known then."""
    loaded = db.execute(f"SELECT DISTINCT series FROM {LOG} WHERE status = 'loaded'").fetchall()
    if loaded == [(CASE_FILE,)]:
        return _of_case_file(db, as_of)
    known = _known(db, as_of)
    return {
        region_id: [one for topic in TOPICS if (one := _chosen(topic, known, region_id))]
        for region_id in (GERMANY, *STATES)
    }


def _chosen(topic: Topic, known: dict[tuple[str, str], Row], region_id: str) -> Headline | None:
    """The topic's first indicator among its newest that go on and have their reports."""
    offered = [
        Headline(topic, **found)
        for name in topic.headlines
        if (found := known.get((name, region_id)) or known.get((name, GERMANY)))
    ]
    if not offered:
        return None
    newest = max(one.week for one in offered)
    best = min(
        (one for one in offered if (newest - one.week).days <= AS_NEW_DAYS),
        key=lambda one: (one.is_past, one.is_missing),
    )
    return best if best is offered[0] else best._replace(instead_of=offered[0].indicator)


def _known(db: DuckDBPyConnection, as_of: date | None) -> dict[tuple[str, str], Row]:
    today = as_of or newest_day(db) or date.min
    day = literal(today)
    versions = db.execute(f"""
        SELECT indicator, max(publication_date) FROM {INDICATOR_VERSIONS}
        JOIN gold.indicators USING (indicator)
        WHERE indicator IN {_NAMES} AND publication_date <= {day}
            AND coalesce(ended_on > {day}, true) GROUP BY 1""").fetchall()
    if not versions:
        return {}
    newest = outlook.of_versions(dict(versions))
    season = f"gold.season_as_of({day})" if as_of else "gold.season"
    ended = "false" if as_of else "series IN (SELECT series FROM meta.source_states WHERE is_past)"
    # A region may have lost all its rows, and must still be said to lack its reports.
    found = rows(
        db,
        f"""
        SELECT indicator, region_id, coalesce(gap.last_date, now.date) AS week,
            {ended} OR {day} - coalesce(gap.last_date, now.date) > {AS_NEW_DAYS} AS is_past,
            gap.last_date IS NOT NULL AS is_missing,
            coalesce(reason = '{UNCONFIRMED}', false) AS is_unconfirmed,
            is_scarce, value, figure, peak, weeks, low_above, level, trend
        FROM (FROM {standing(season)} WHERE {newest}) AS now FULL JOIN (
            SELECT indicator, region_id, last_date FROM gold.missing_reports
            WHERE {newest} AND is_ongoing AND cause <> '{UNCONFIRMED}'
        ) AS gap USING (indicator, region_id) JOIN gold.indicators USING (indicator)
        """,
    )
    known = {(one["indicator"], one["region_id"]): one for one in found}
    everyone = "age_group = 'all'"
    ahead = [*outlook.forecasts(db, newest, everyone), *outlook.peaks(db, newest, everyone)]
    for part in [*ahead, *outlook.waves(db, day)]:
        part.pop("age_group", None)
        known.get((part["indicator"], part["region_id"]), {}).update(part)
    # After a pause, as over Christmas, some of a forecast's weeks are over.
    for one in known.values():
        if not one["is_past"]:
            one["forecast"] = [week for week in one.get("forecast", []) if week[0] >= today]
    return known


def _of_case_file(db: DuckDBPyConnection, as_of: date | None) -> dict[str, list[Headline]]:
    [topic] = [topic for topic in TOPICS if topic.headlines[:1] == ["covid_incidence"]]
    day = f"""(SELECT max(publication_date) FROM gold.incidence_as_published
        WHERE publication_date <= {literal(as_of or date.max)})"""
    day = literal(first_row(db, day)[0] or date.min)
    ended = f"'{CASE_FILE}' IN (SELECT series FROM meta.source_states WHERE is_past)"
    found = rows(
        db,
        f"""
        SELECT region_id, publication_date - 1 AS week, a.incidence_7d, trend,
            {f"{literal(as_of)} - week > {AS_NEW_DAYS}" if as_of else ended} AS is_past
        FROM gold.incidence_as_published AS a JOIN meta.case_trends({day}) USING (region_id)
        WHERE publication_date = {day} AND strlen(region_id) = 2
        """,
    )
    return {region_id: [] for region_id in (GERMANY, *STATES)} | {
        one["region_id"]: [Headline(topic, topic.headlines[0], **one)] for one in found
    }
