"""A publication's stored nowcasts and forecasts, as a submission to a hub."""

import logging
from dataclasses import replace

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from rki_assets.api.choice import ALL, Choice, among, foreign_countries
from rki_assets.api.counts import COUNT_DIGITS, hub_strata
from rki_assets.api.measures import Measure, measure
from rki_assets.api.reading import Answer
from rki_assets.errors import PlainError
from rki_assets.hubs import submission
from rki_assets.hubs.layouts import HUBVERSE, LAYOUTS, RESPICAST, RESPINOW
from rki_assets.models.quantiles import normal_scores
from rki_assets.models.versions import QUANTILES, stratum_of_each
from rki_assets.reference import respinow
from rki_assets.reference.iso_codes import ISO_CODES
from rki_assets.report.places import GERMANY
from rki_assets.storage.sql import first_row, has_table, literal

_COLUMNS = ", ".join(["region_id", "age_group", "publication_date", "date", *QUANTILES, "reason"])
_log = logging.getLogger(__name__)


def stored_submission(
    db: DuckDBPyConnection,
    hub: str,
    indicators: list[str],
    choice: Choice,
    target: str | None,
    samples: int | None,
) -> Answer:
    if len(indicators) > 1 and (target or samples):
        raise PlainError("A target and samples are for one indicator at a time.")
    if samples and not LAYOUTS[hub].takes_samples:
        raise PlainError(f"{LAYOUTS[hub].title} takes no samples.")
    if target and "target" not in LAYOUTS[hub].columns:
        raise PlainError(f"{LAYOUTS[hub].title}'s files have no column for a target.")
    parts = [_of_one(db, hub, name, choice, target, samples) for name in indicators]
    db.register("submission", pd.concat([rows for _, rows in parts]))
    days = ", ".join(
        f"{day}::DATE AS {day}" for day in (LAYOUTS[hub].round_column, "target_end_date")
    )
    query = f"SELECT * REPLACE ({days}, horizon::INTEGER AS horizon) FROM submission"
    return Answer(query, max(chosen.day for chosen, _ in parts))


def _of_one(
    db: DuckDBPyConnection,
    hub: str,
    indicator: str,
    choice: Choice,
    target: str | None,
    samples: int | None,
) -> tuple[Measure, pd.DataFrame]:
    layout, country = LAYOUTS[hub], foreign_countries(db).get(indicator)
    if layout is RESPINOW and country:
        raise PlainError(f"The RESPINOW hub is for Germany, and {indicator} is not.")
    if layout is not RESPINOW:
        regions = choice.regions or (None if country else [GERMANY])
        choice = replace(choice, regions=regions, ages=choice.ages or [ALL])
    chosen = measure(db, indicator, choice)
    if layout is not HUBVERSE and chosen.period != "week":
        raise PlainError(f"{layout.title} takes weekly indicators. Name one with --indicator.")
    every_week = f"""FROM ({_estimates(db, chosen)})
        WHERE {among("region_id", choice.regions)} AND {among("age_group", choice.ages)}"""
    query = f"{every_week} AND {choice.dates('date')}"
    figures, reason = first_row(db, f"SELECT count(q50), min(reason) {query}")
    if chosen.name == "deaths" or not figures:
        lack = f"The publication of {chosen.day} has no such nowcast or forecast of {chosen.name}."
        raise PlainError(f"{lack} {reason}" if reason and chosen.name != "deaths" else lack)
    rows = db.sql(_in_counts(db, chosen.name, query) if layout is RESPINOW else query).df()
    paths = None if samples is None else _paths(db, chosen, every_week, samples)
    made = submission(
        rows,
        hub,
        target=target or ("cases_7d" if chosen.name == "cases" else chosen.name),
        paths=paths,
        period="week" if chosen.period == "week" else "day",
    )
    if layout is RESPICAST:
        made["location"] = made["location"].replace({GERMANY: country} if country else ISO_CODES)
    return chosen, made


def _estimates(db: DuckDBPyConnection, chosen: Measure) -> str:
    """A query of the nowcasts, and of the forecasts as they were last issued, if they were."""
    of_day = f"publication_date = {literal(chosen.day)}"
    if chosen.name == "cases":
        # The case file's nowcast has five quantiles. The other two lie between as a normal's do.
        outer, tenth, inner = normal_scores([0.975, 0.9, 0.75])
        way = (tenth - inner) / (outer - inner)
        return f"""SELECT *, '{ALL}' AS age_group, publication_date - 1 AS date,
                q25 + {way} * (q025 - q25) AS q10, q75 + {way} * (q975 - q75) AS q90
            FROM gold.nowcast WHERE {of_day}"""
    meant = f"WHERE indicator = {literal(chosen.name)} AND {of_day}"
    nowcasts = f"SELECT {_COLUMNS}, NULL::INTEGER AS horizon FROM gold.indicator_nowcasts {meant}"
    # A folder of an earlier release may lack either table.
    for table, which in [
        ("gold.issued_forecasts", "QUALIFY issued_at = max(issued_at) OVER ()"),
        ("gold.indicator_forecasts", ""),
    ]:
        forecasts = f"SELECT {_COLUMNS}, horizon FROM {table} {meant} {which}"
        if has_table(db, table) and db.execute(f"{forecasts} LIMIT 1").fetchall():
            if not which:
                _log.warning(f"The forecasts of {chosen.name} are a backtest: none was issued.")
            return f"({nowcasts}) UNION ALL ({forecasts})"
    return nowcasts


def _in_counts(db: DuckDBPyConnection, indicator: str, estimates: str) -> str:
    """Germany by age and the states for all ages, by the hub's locations."""
    rows = f"""FROM ({estimates}) WHERE age_group <> 'unknown'
        AND region_id IN {tuple(ISO_CODES)} AND (region_id = '{GERMANY}' OR age_group = '{ALL}')"""
    ages = [age for (age,) in db.execute(f"SELECT DISTINCT age_group {rows}").fetchall()]
    if not ages:
        raise PlainError("The RESPINOW hub takes Germany by age, and the states for all ages.")
    known = [age for age in ages if respinow.age_label(age) in respinow.AGE_GROUPS]
    # Other age groups need no population, as the submission leaves them out.
    strata = hub_strata(db, indicator, f"{rows} AND {among('age_group', known)}")
    # Two states count as one only where both have a figure.
    is_whole = "count(q50) = greatest(len(string_split(location, '-')) - 1, 1)"
    sums = [
        f"if({is_whole}, round(sum({name} * factor), {COUNT_DIGITS}), NULL) AS {name}"
        for name in QUANTILES
    ]
    return f"""
        SELECT coalesce(location, '{GERMANY}') AS region_id, age_group, publication_date, date,
            horizon, {", ".join(sums)}, min(reason) AS reason
        FROM ({rows}) LEFT JOIN {strata} USING (region_id, age_group)
        GROUP BY location, age_group, publication_date, date, horizon"""


def _paths(db: DuckDBPyConnection, chosen: Measure, estimates: str, samples: int) -> pd.DataFrame:
    """Paths through the forecast weeks, which have the quantiles of these very estimates."""
    # Imported here, as gold's readers bring Pandera with them.
    from rki_assets.models.paths import frame_of
    from rki_assets.models.stored import Forecasts, Nowcasts
    from rki_assets.series.gold import missing_reports
    from rki_assets.series.gold.reading import archive

    rows = db.sql(estimates).df()
    if "horizon" not in rows or (forecasts := rows[rows["horizon"].notna()]).empty:
        raise PlainError(f"Samples are of forecasts, and {chosen.name} has none on {chosen.day}.")
    gaps = missing_reports.of(db, chosen.name)
    (snapshot,) = archive(db, chosen.name, chosen.day, chosen.day, gaps=gaps)
    snapshot = Nowcasts(rows[rows["horizon"].isna()]).added_to(snapshot)
    # A corrected file may lack a stratum whose forecast was issued.
    known = {snapshot.strata[row] for row in snapshot.history.strata}
    forecasts = forecasts[[stratum in known for stratum in stratum_of_each(forecasts)]]
    found, reasons = Forecasts(forecasts).paths(snapshot)
    drawn = frame_of(found, reasons, np.arange(len(reasons)), forecasts["date"].max(), samples, 0)
    return drawn.round({"value": 0}) if snapshot.facts.unit_kind == "count" else drawn
