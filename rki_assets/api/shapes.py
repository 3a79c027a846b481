"""An indicator in the shapes that other people's tools and hubs take."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date

from duckdb import DuckDBPyConnection

from rki_assets.api import places
from rki_assets.api.choice import ALL, Choice, among, is_foreign
from rki_assets.api.counts import hub_strata, in_counts
from rki_assets.api.measures import CASE_MEASURES, PERIODS, Measure, measure
from rki_assets.api.reading import Answer
from rki_assets.errors import PlainError
from rki_assets.reference.iso_codes import ISO_CODES
from rki_assets.report.places import GERMANY
from rki_assets.storage.sql import first_row, has_table, identifier, literal

_HUB_WEEKS = 10
_OF_ESTIMATES = ("hubverse", "respinow-submission")
IN_COUNTS = ("respinow", "baselinenowcast", "respinow-submission")
_HUB_AGE = f"if(age_group = '{ALL}', '00+', replace(age_group, 'A', ''))"


@dataclass(frozen=True)
class _Asked:
    db: DuckDBPyConnection
    measure: Measure
    choice: Choice
    max_delay: int | None
    age_column: str
    """Empty unless ages were asked for."""


def shape(
    db: DuckDBPyConnection,
    name: str,
    indicators: list[str],
    choice: Choice,
    by: str | None,
    max_delay: int | None,
) -> Answer:
    if len(indicators) > 1 and name != "hubverse":
        raise PlainError(
            f"The shape {name} has no column for the indicator, so it takes one. Export each to a "
            "file of its own, or several as silver.indicators or silver.indicator_history."
        )
    parts = [_of_one(db, name, one, choice, by, max_delay) for one in indicators]
    query = " UNION ALL ".join(f"FROM ({part.query})" for part in parts)
    return Answer(query, max(part.publication_date or date.min for part in parts))


def _of_one(
    db: DuckDBPyConnection,
    name: str,
    indicator: str,
    choice: Choice,
    by: str | None,
    max_delay: int | None,
) -> Answer:
    if name == "respinow" and by == "day":
        raise PlainError("The RESPINOW hub's triangle is by week.")
    if name in _OF_ESTIMATES and by:
        raise PlainError("Nowcasts and forecasts have the period of their indicator, and no other.")
    if name in ("epiprocess", *_OF_ESTIMATES) and max_delay is not None:
        raise PlainError(f"{name} is no triangle, and has no maximum delay.")
    region = "states" if (name, indicator) == ("epiprocess", "cases") else GERMANY
    whole = replace(
        choice, regions=choice.regions or places.region_ids(region), ages=choice.ages or [ALL]
    )
    if name == "respinow-submission":
        if is_foreign(db, [indicator]):
            raise PlainError(f"The RESPINOW hub is for Germany, and {indicator} is not.")
        whole = choice
    chosen = measure(db, indicator, whole, "week" if name == "respinow" else by)
    if name in ("respinow", "baselinenowcast"):
        chosen = in_counts(db, chosen)
    asked = _Asked(db, chosen, whole, max_delay, ", age_group" if choice.ages else "")
    return Answer(SHAPES[name](asked), chosen.day)


def _without_holes(asked: _Asked, max_delay: int | None) -> str:
    """Counts what came during a gap in the cell after it, as these tools take no unknown cell."""
    return f"""
        SELECT * REPLACE (round(confirm - lag(confirm, 1, 0) OVER so_far, 6) AS count) FROM (
            SELECT * REPLACE (coalesce(last_value(confirm IGNORE NULLS) OVER so_far, 0) AS confirm),
                confirm IS NOT NULL AS observed
            FROM ({asked.measure.triangle(max_delay).query})
            WINDOW so_far AS (PARTITION BY region_id, age_group, reference_date ORDER BY delay)
        ) WINDOW so_far AS (PARTITION BY region_id, age_group, reference_date ORDER BY delay)"""


def _cells(asked: _Asked, more_columns: str, condition: str) -> str:
    return f"""
        SELECT reference_date, report_date, count, confirm, region_id {asked.age_column}
            {more_columns}
        FROM ({_without_holes(asked, asked.max_delay)}) WHERE {condition}
        ORDER BY region_id, age_group, reference_date, report_date"""


def _baselinenowcast(asked: _Asked) -> str:
    """Only observed cells, because baselinenowcast fills in the others by itself."""
    cells = _cells(asked, "", "publication_date IS NOT NULL")
    return f"SELECT * REPLACE (count::BIGINT AS count, confirm::BIGINT AS confirm) FROM ({cells})"


def _epinowcast(asked: _Asked) -> str:
    """Every report date from delay 0 on. epinowcast can skip those that are not `observed`."""
    return _cells(asked, ", observed", "true")


def _epiprocess(asked: _Asked) -> str:
    """A value when it first appeared, and whenever it changed or was taken back."""
    chosen = asked.measure
    values = (
        "cases, deaths" if chosen.name in CASE_MEASURES else f"value AS {identifier(chosen.name)}"
    )
    return f"""
        WITH intervals AS ({chosen.intervals})
        SELECT region_id AS geo_value, date AS time_value, valid_from AS version, {values}
            {asked.age_column}
        FROM (
            FROM intervals UNION ALL BY NAME
            SELECT region_id, age_group, date, valid_to AS valid_from FROM intervals
            QUALIFY valid_to <= {literal(chosen.day)} AND valid_to IS DISTINCT FROM
                lead(intervals.valid_from) OVER (
                    PARTITION BY region_id, age_group, date ORDER BY intervals.valid_from
                )
        ) ORDER BY geo_value, age_group, time_value, version"""


def _respinow(asked: _Asked) -> str:
    """A row for each week, and a column for each delay."""
    weeks = _HUB_WEEKS if asked.max_delay is None else asked.max_delay
    if not 0 <= weeks <= 520:
        raise PlainError(
            f"The hub's triangle takes a maximum delay of 0 to 520 weeks, not {weeks}."
        )
    delays = [f"sum(count) FILTER (delay = {n})::BIGINT AS value_{n}w" for n in range(weeks + 1)]
    strata = hub_strata(asked.db, asked.measure.name, asked.measure.intervals)
    return f"""
        SELECT location, {_HUB_AGE} AS age_group,
            isoyear(reference_date) AS year, week(reference_date) AS week, reference_date AS date,
            {", ".join(delays)}, sum(count) FILTER (delay > {weeks})::BIGINT AS "value_>{weeks}w"
        FROM ({_without_holes(asked, None)}) AS cells JOIN {strata} USING (region_id, age_group)
        GROUP BY location, cells.age_group, reference_date ORDER BY ALL"""


def _quantiles(asked: _Asked) -> str:
    """One publication's nowcasts and forecasts, with a row for each quantile."""
    # Imported here, as no other shape needs the models.
    from rki_assets.models.versions import QUANTILES

    chosen, choice = asked.measure, asked.choice
    of_its_day = f"publication_date = {literal(chosen.day)} AND q50 IS NOT NULL"
    meant = f"WHERE indicator = {literal(chosen.name)} AND {of_its_day}"
    rows = f"FROM gold.indicator_nowcasts {meant}"
    if chosen.name == "cases":
        rows = f"""SELECT *, '{ALL}' AS age_group, publication_date - 1 AS date
            FROM gold.nowcast WHERE {of_its_day}"""
    elif has_table(asked.db, "gold.indicator_forecasts"):
        # A running week has both. Its nowcast knows the first reports.
        rows += f""" UNION ALL BY NAME FROM gold.indicator_forecasts
            ANTI JOIN ({rows}) USING (region_id, age_group, date) {meant}"""
    rows = f"""FROM ({rows}) WHERE {among("region_id", choice.regions)}
        AND {among("age_group", choice.ages)} AND {choice.dates("date")}"""
    if chosen.name == "deaths" or not first_row(asked.db, f"SELECT count(*) {rows}")[0]:
        raise PlainError(f"The publication of {chosen.day} has no such nowcast of {chosen.name}.")
    levels = {name: QUANTILES[name] for name in asked.db.sql(rows).columns if name in QUANTILES}
    return f"""
        SELECT publication_date, date, region_id, age_group,
            ceil((date - publication_date) / {PERIODS[chosen.period]})::INTEGER AS horizon,
            unnest({list(levels.values())}::DOUBLE[]) AS level,
            unnest([{", ".join(levels)}]) AS value
        {rows}"""


def _hubverse(asked: _Asked) -> str:
    target = "cases_7d" if asked.measure.name == "cases" else asked.measure.name
    return f"""
        SELECT publication_date AS reference_date, {literal(target)} AS target, horizon,
            date AS target_end_date, region_id AS location, age_group, 'quantile' AS output_type,
            level AS output_type_id, value
        FROM ({_quantiles(asked)}) ORDER BY location, age_group, target_end_date, output_type_id"""


def _respinow_submission(asked: _Asked) -> str:
    """The hub takes Germany by age, and the states for all ages."""
    if asked.measure.period != "week":
        raise PlainError("The RESPINOW hub takes weekly indicators. Name one with --indicator.")
    rows = f"""FROM ({_quantiles(asked)}) WHERE horizon >= -3 AND age_group <> 'unknown'
        AND region_id IN {tuple(ISO_CODES)}
        AND (region_id = '{GERMANY}' OR age_group = '{ALL}')"""
    strata = hub_strata(asked.db, asked.measure.name, rows)
    if not first_row(asked.db, f"SELECT count(*) {rows}")[0]:
        raise PlainError("The RESPINOW hub takes Germany by age, and the states for all ages.")
    return f"""
        SELECT location, {_HUB_AGE} AS age_group, publication_date AS forecast_date,
            date AS target_end_date, horizon, 'quantile' AS type, level AS quantile,
            round(sum(value * factor), 3) AS value
        FROM ({rows}) AS rows JOIN {strata} USING (region_id, age_group)
        GROUP BY location, rows.age_group, publication_date, date, horizon, level
        -- Two states count as one only where both have a figure.
        HAVING count(*) = greatest(len(string_split(location, '-')) - 1, 1) ORDER BY ALL"""


SHAPES: dict[str, Callable[[_Asked], str]] = {
    "baselinenowcast": _baselinenowcast,
    "epinowcast": _epinowcast,
    "epiprocess": _epiprocess,
    "respinow": _respinow,
    "respinow-submission": _respinow_submission,
    "hubverse": _hubverse,
}
OF_VERSIONS = SHAPES.keys() - _OF_ESTIMATES
