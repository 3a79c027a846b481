"""Each indicator's weeks, estimates, forecasts and revisions, for Germany and the larger regions.

A daily indicator is shown on every seventh day, counted back from its newest whole one.
"""

from bisect import bisect_left
from collections import defaultdict

from duckdb import DuckDBPyConnection

from rki_assets.models.snapshot import UNCONFIRMED
from rki_assets.report import outlook
from rki_assets.report.queries import Row, rows
from rki_assets.report.sources import LOG
from rki_assets.report.topics import OTHER_TOPIC, TOPICS, Label
from rki_assets.series.silver.shared_tables import INDICATOR_VERSIONS
from rki_assets.storage.sql import literal, one_of

EARLIER_SEASONS = 5
_WEEKS = 53 * (EARLIER_SEASONS + 1)
_WEEKS_BY_AGE = 27
_WEEKS_REVISED = 10
_VERSIONS = 5
LARGER_REGIONS = "(strlen(region_id) = 2 OR region_id IN ('north', 'middle', 'south', 'east'))"
# Days are numbers here, which Python takes from DuckDB several times faster than dates.
_DAY = "(date - DATE '1970-01-01')"
_TRAITS = ["series", "sister", "cases", "gets_nowcast", "has_seasons", "may_be_negative"]
_TRAITS += ["ended_on", "published"]
_LABELS = {
    name: (topic.label, label) for topic in TOPICS for name, label in topic.indicators.items()
}


def indicators(db: DuckDBPyConnection) -> dict[str, Row]:
    """In the order of the page's menu. One of another country, or by age alone, is left out."""
    listed = _listed(db)
    if not listed:
        return {}
    found = {about["indicator"]: _described(about, listed) for about in listed}
    shown = _shown(listed)
    _add_values(db, shown, found)
    newest = _newest_versions(listed)
    parts = [
        *_versions(db, shown),
        *_newest_whole_weeks(db),
        *_nowcasts(db, shown, newest),
        *_gaps(db, newest),
        *outlook.forecasts(db, newest),
        *outlook.track_records(db),
        *outlook.waves(db),
    ]
    for part in parts:
        regions = found.get(part.pop("indicator"), {}).get("regions", {})
        region_id = part.pop("region_id")
        # A region may have lost all its rows, and the page must still say that they are missing.
        if "gaps" in part:
            regions.setdefault(region_id, _region())
        regions.get(region_id, {}).update(part)
    for indicator in found.values():
        for region in indicator["regions"].values():
            # In summer one decimal would turn most figures into 0.0.
            is_small = indicator["decimals"] == 1 and region.get("now", {}).get("value", 1) < 1
            region["decimals"] = indicator["decimals"] + is_small
    return {name: found[name] for name in _LABELS if name in found} | found


def _listed(db: DuckDBPyConnection) -> list[Row]:
    return rows(
        db,
        f"""
        SELECT indicator, title, unit, period, newest, {", ".join(_TRAITS)}
        FROM gold.indicators
        JOIN (SELECT indicator, coalesce(max(date) FILTER (NOT is_partial), max(date)) AS newest
              FROM silver.indicators WHERE age_group = 'all' AND {LARGER_REGIONS} GROUP BY 1)
            USING (indicator)
        JOIN (SELECT indicator, max(publication_date) AS published FROM {INDICATOR_VERSIONS}
              GROUP BY 1) USING (indicator)
        WHERE detail_of IS NULL AND country = 'DE' ORDER BY indicator
        """,
    )


def _described(about: Row, listed: list[Row]) -> Row:
    own = OTHER_TOPIC, Label(about["title"], about["unit"], decimals=2)
    topic, label = _LABELS.get(about["indicator"], own)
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
        ON indicator = name AND (newest - date) % step = 0 AND {LARGER_REGIONS}
    """


def _newest_versions(listed: list[Row]) -> str:
    """A condition for the rows of each indicator's newest version."""
    pairs = ", ".join(
        f"({literal(one['indicator'])}, {literal(one['published'])})" for one in listed
    )
    # Naming the days lets DuckDB skip the millions of earlier estimates, which a join would not.
    days = one_of("publication_date", {one["published"] for one in listed})
    return f"{days} AND (indicator, publication_date) IN (FROM (VALUES {pairs}))"


def _region(partial: list[int] | None = None, extrapolated: list[int] | None = None) -> Row:
    marked = {"partial": sorted(partial or []), "extrapolated": sorted(extrapolated or [])}
    return {"ages": {"all": [None]}, "details": {}} | marked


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
            WHERE role IS NULL OR age_group = 'all' AND role <> 'sample'
        ) {shown}
        WHERE newest - date < 7 * if(age_group = 'all', {_WEEKS}, {_WEEKS_BY_AGE})
            AND age_group <> 'unknown'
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
        if age_group == "all" and not role:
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
        SELECT indicator, region_id,
            {{date: date, value: value, estimate: estimate, change: change, trend: trend,
                no_trend: reason, basis: basis, level: level, peak: peak,
                thresholds: [low_above, moderate_above, high_above, very_high_above]}} AS now
        FROM gold.season WHERE {LARGER_REGIONS}
        """,
    )


def _nowcasts(db: DuckDBPyConnection, shown: str, newest_versions: str) -> list[Row]:
    return rows(
        db,
        f"""
        SELECT indicator, region_id, max(reason) FILTER (date = newest) AS reason,
            list((date, q025, q50, q975) ORDER BY date) FILTER (q50 IS NOT NULL) AS nowcast
        FROM gold.indicator_nowcasts {shown}
        WHERE age_group = 'all' AND {newest_versions} GROUP BY 1, 2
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
        WHERE {newest_versions} AND {LARGER_REGIONS} AND cause <> '{UNCONFIRMED}'
        GROUP BY 1, 2 ORDER BY 1, 2
        """,
    )
