"""Each indicator's weeks, estimates, forecasts and revisions, by region and age group.

A daily indicator is shown on every seventh day, counted back from its newest whole one.
"""

from bisect import bisect_left
from collections import defaultdict
from itertools import islice

from duckdb import DuckDBPyConnection

from rki_assets.models.snapshot import UNCONFIRMED
from rki_assets.report import outlook
from rki_assets.report.places import GERMANY, STATES
from rki_assets.report.queries import Row, rows
from rki_assets.report.sources import LOG
from rki_assets.report.standing import standing
from rki_assets.report.topics import LABELS, OTHER_TOPIC, TOPICS, Label
from rki_assets.series.silver.shared_tables import INDICATOR_VERSIONS
from rki_assets.storage.sql import literal

EARLIER_SEASONS = 5
_WEEKS = 53 * (EARLIER_SEASONS + 1)
# The page must stay small, whatever a series of one's own holds.
_MOST_REGIONS, _MOST_REGIONS_BY_AGE = 500, 60
_WEEKS_REVISED = 10
_VERSIONS = 5
_IN_THE_MENU = {GERMANY, *STATES, "north", "middle", "south", "east"}
# Days are numbers here, which Python takes from DuckDB several times faster than dates.
_DAY = "(date - DATE '1970-01-01')"
_IS_KNOWN = "region_id <> 'unknown' AND age_group <> 'unknown'"
_TRAITS = ["series", "sister", "cases", "gets_nowcast", "has_seasons", "may_be_negative"]
_TRAITS += ["ended_on", "published", "country", "unit_kind"]
_TOPICS = {name: topic.label for topic in TOPICS for name in topic.indicators}


def indicators(db: DuckDBPyConnection) -> dict[str, Row]:
    """In the order of the page's menu."""
    listed = _listed(db)
    if not listed:
        return {}
    found = {about["indicator"]: _described(about, listed) for about in listed}
    shown = _shown(listed)
    _add_values(db, shown, found)
    newest = outlook.of_versions({one["indicator"]: one["published"] for one in listed})
    parts = [
        *_versions(db, shown),
        *_newest_whole_weeks(db),
        *_nowcasts(db, shown, newest),
        *_gaps(db, newest),
        *outlook.forecasts(db, newest),
        *outlook.track_records(db),
        *outlook.peaks(db, newest),
        *outlook.seasons(db, EARLIER_SEASONS + 1),
    ]
    for part in parts:
        regions = found.get(part.pop("indicator"), {}).get("regions", {})
        region_id, age_group = part.pop("region_id"), part.pop("age_group", "all")
        # A region may have lost all its rows, and the page must still say that they are missing.
        if "gaps" in part:
            regions.setdefault(region_id, _region())
        if region := regions.get(region_id):
            if age_group == "all":
                region.update(part)
            elif age_group in region["ages"]:
                region["by_age"].setdefault(age_group, {}).update(part)
    own_names = rows(db, "SELECT series, region_id, name FROM gold.series_regions")
    chance_records = outlook.chance_records(db)
    for name, indicator in found.items():
        indicator["chance_record"] = chance_records.get(name, [])
        _name_own_regions(indicator, own_names)
        for region in indicator["regions"].values():
            # In summer one decimal would turn most figures into 0.0.
            is_small = indicator["decimals"] == 1 and region.get("now", {}).get("value", 1) < 1
            region["decimals"] = indicator["decimals"] + is_small
    return {name: found[name] for name in LABELS if name in found} | found


def _name_own_regions(indicator: Row, own_names: list[Row]) -> None:
    """An indicator gets `names` if the page's menu of regions does not serve it."""
    regions = indicator["regions"]
    if indicator["country"] == "DE" and regions.keys() <= _IN_THE_MENU:
        return
    named = {
        one["region_id"]: one["name"] for one in own_names if one["series"] == indicator["series"]
    }
    indicator["regions_in_all"] = len(regions)
    indicator["regions"] = dict(islice(regions.items(), _MOST_REGIONS))
    indicator["names"] = {region_id: named.get(region_id) for region_id in indicator["regions"]}
    for region in islice(indicator["regions"].values(), _MOST_REGIONS_BY_AGE, None):
        region.update(ages=dict(islice(region["ages"].items(), 1)), by_age={})


def _listed(db: DuckDBPyConnection) -> list[Row]:
    return rows(
        db,
        f"""
        SELECT indicator, title, unit, period, newest, {", ".join(_TRAITS)}
        FROM gold.indicators
        JOIN (SELECT indicator, coalesce(max(date) FILTER (NOT is_partial), max(date)) AS newest
              FROM silver.indicators WHERE {_IS_KNOWN} GROUP BY 1)
            USING (indicator)
        JOIN (SELECT indicator, max(publication_date) AS published FROM {INDICATOR_VERSIONS}
              GROUP BY 1) USING (indicator)
        WHERE detail_of IS NULL ORDER BY indicator
        """,
    )


def _described(about: Row, listed: list[Row]) -> Row:
    own = Label(about["title"], about["unit"], decimals=2, a_rise_is=None)
    topic, label = _TOPICS.get(about["indicator"], OTHER_TOPIC), LABELS.get(about["indicator"], own)
    # RKI has published some viruses only with the adjustment for flow, and some only without.
    names = (label.beside, f"{label.beside}_normalised")
    offered = {one["indicator"]: one["newest"] for one in listed if one["indicator"] in names}
    beside = max(offered, key=offered.__getitem__, default=None)
    traits = {trait: about[trait] for trait in _TRAITS}
    return label._asdict() | traits | {"topic": topic, "beside": beside}


def _shown(listed: list[Row]) -> str:
    """A join that keeps the dates which the page shows. It is far cheaper than finding `listed`."""
    values = ", ".join(
        f"({literal(one['indicator'])}, {literal(one['series'])}, {literal(one['newest'])},"
        f" {literal(one['published'])}, {7 if one['period'] == 'day' else 1})"
        for one in listed
    )
    return f"""
        JOIN (VALUES {values}) AS shown(name, series, newest, published, step)
        ON indicator = name AND (newest - date) % step = 0 AND {_IS_KNOWN}
    """


def _region(partial: list[int] | None = None, extrapolated: list[int] | None = None) -> Row:
    marked = {"partial": sorted(partial or []), "extrapolated": sorted(extrapolated or [])}
    return {"ages": {}, "by_age": {}, "details": {}} | marked


def _add_values(db: DuckDBPyConnection, shown: str, found: dict[str, Row]) -> None:
    """A list of values ends at its indicator's last date, and starts where its own data does.

    A detail, such as a smoothed curve, follows the dates of the indicator that it is about.
    """
    strata = db.execute(
        f"""
        SELECT indicator, region_id, role, age_group, list({_DAY}), list(value),
            list({_DAY}) FILTER (is_partial), list({_DAY}) FILTER (is_estimate)
        FROM (
            SELECT * REPLACE (coalesce(detail_of, indicator) AS indicator)
            FROM silver.indicators JOIN (SELECT indicator, detail_of, role FROM gold.indicators)
                USING (indicator)
            WHERE role IS NULL OR age_group = 'all'
        ) {shown}
        WHERE newest - date < 7 * {_WEEKS}
        GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, role NULLS FIRST, age_group <> 'all', 4
        """
    ).fetchall()
    dates: dict[str, set[int]] = defaultdict(set)
    for name, _, role, _, days, *_ in strata:
        dates[name].update([] if role else days)
    for name, indicator in found.items():
        indicator.update(dates=sorted(dates[name]), regions={})
    for name, region_id, role, age_group, days, values, partial, extrapolated in strata:
        axis, regions = found[name]["dates"], found[name]["regions"]
        if not role and region_id not in regions:
            regions[region_id] = _region(partial, extrapolated)
        if region_id in regions:
            # Most values are whole numbers, which need no ".0" in the page.
            short = (int(value) if value.is_integer() else value for value in values)
            on_day = dict(zip(days, short, strict=True))
            aligned = list(map(on_day.get, axis[bisect_left(axis, min(days)) :]))
            regions[region_id]["details" if role else "ages"][role or age_group] = aligned


def _versions(db: DuckDBPyConnection, shown: str) -> list[Row]:
    """The newest weeks as a few publications had them, about a week apart, the newest first."""
    return rows(
        db,
        f"""
        WITH aged AS (
            SELECT series, publication_date,
                (max(publication_date) OVER (PARTITION BY series) - publication_date) / 7 AS weeks
            FROM {LOG} WHERE status = 'loaded'
        ), weekly AS (
            SELECT series,
                first(publication_date ORDER BY abs(weeks - round(weeks)), weeks) AS version
            FROM aged GROUP BY series, round(weeks)
            QUALIFY row_number() OVER (PARTITION BY series ORDER BY version DESC) <= {_VERSIONS}
        ), versions AS (
            SELECT indicator, region_id, version,
                list(({_DAY}, value) ORDER BY date) AS points
            FROM silver.indicator_history {shown} JOIN weekly USING (series)
            WHERE age_group = 'all' AND newest - date < 7 * {_WEEKS_REVISED}
                AND valid_from <= version AND coalesce(version < valid_to, true)
                AND (version = published OR NOT is_partial)
            GROUP BY 1, 2, 3
        )
        SELECT indicator, region_id,
            list({{published: version, points: points}} ORDER BY version DESC) AS versions
        FROM versions GROUP BY 1, 2
        """,
    )


def _newest_whole_weeks(db: DuckDBPyConnection) -> list[Row]:
    return rows(
        db,
        f"""
        SELECT indicator, region_id, age_group,
            {{date: date, value: value, estimate: estimate, figure: figure, change: change,
                week_before: week_before, trend: trend, no_trend: reason, basis: basis,
                level: level, peak: peak, weeks: weeks, is_scarce: is_scarce,
                thresholds: thresholds}} AS now
        FROM {standing(by_age=True)} ORDER BY ALL
        """,
    )


def _nowcasts(db: DuckDBPyConnection, shown: str, newest_versions: str) -> list[Row]:
    return rows(
        db,
        f"""
        SELECT indicator, region_id, age_group, max(reason) FILTER (date = newest) AS reason,
            list((date, q025, q50, q975) ORDER BY date) FILTER (q50 IS NOT NULL) AS nowcast
        FROM gold.indicator_nowcasts {shown}
        WHERE {newest_versions} GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
        """,
    )


def _gaps(db: DuckDBPyConnection, newest_versions: str) -> list[Row]:
    return rows(
        db,
        f"""
        SELECT indicator, region_id,
            list({{first_date: first_date, last_date: last_date, is_ongoing: is_ongoing,
                cause: cause, observed: observed, expected: expected}} ORDER BY first_date) AS gaps
        FROM gold.missing_reports
        WHERE {newest_versions} AND region_id <> 'unknown' AND cause <> '{UNCONFIRMED}'
        GROUP BY 1, 2 ORDER BY 1, 2
        """,
    )
