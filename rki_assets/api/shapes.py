"""An indicator in the shapes that other people's tools and hubs take."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from duckdb import DuckDBPyConnection

from rki_assets.api import places
from rki_assets.api.choice import ALL, Choice
from rki_assets.api.counts import hub_strata, in_counts
from rki_assets.api.measures import CASE_MEASURES, Measure, measure
from rki_assets.api.reading import Answer
from rki_assets.errors import PlainError
from rki_assets.report.places import GERMANY
from rki_assets.storage.sql import identifier, literal

_HUB_WEEKS = 10
_TRIANGLES = ("respinow", "baselinenowcast", "epinowcast")
_HUB_AGE = f"if(age_group = '{ALL}', '00+', replace(age_group, 'A', ''))"
SUBMISSIONS = {
    "respinow-submission": "respinow",
    **{hub: hub for hub in ("hubverse", "flusight", "respicast")},
}
"""The shapes of nowcasts and forecasts, each with its hub."""
IN_COUNTS = (*_TRIANGLES, "respinow-submission")


@dataclass(frozen=True)
class _Asked:
    db: DuckDBPyConnection
    measure: Measure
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
    target: str | None = None,
    samples: int | None = None,
) -> Answer:
    if len(indicators) > 1 and (name not in SUBMISSIONS or name in IN_COUNTS):
        raise PlainError(
            f"The shape {name} has no column for the indicator, so it takes one. Export each to a "
            "file of its own, or several as silver.indicators or silver.indicator_history."
        )
    if name not in _TRIANGLES and max_delay is not None:
        raise PlainError(f"{name} is no triangle, and has no maximum delay.")
    if name in SUBMISSIONS:
        if by:
            raise PlainError(
                "Nowcasts and forecasts have the period of their indicator, and no other."
            )
        # Imported here, as no other shape needs pandas and the models.
        from rki_assets.api.submissions import stored_submission

        return stored_submission(db, SUBMISSIONS[name], indicators, choice, target, samples)
    if name == "respinow" and by == "day":
        raise PlainError("The RESPINOW hub's triangle is by week.")
    (indicator,) = indicators
    region = "states" if (name, indicator) == ("epiprocess", "cases") else GERMANY
    whole = replace(
        choice, regions=choice.regions or places.region_ids(region), ages=choice.ages or [ALL]
    )
    chosen = measure(db, indicator, whole, "week" if name == "respinow" else by)
    if name in _TRIANGLES:
        chosen = in_counts(db, chosen)
    asked = _Asked(db, chosen, max_delay, ", age_group" if choice.ages else "")
    return Answer(OF_VERSIONS[name](asked), chosen.day)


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
        SELECT reference_date, report_date, count::BIGINT AS count, confirm::BIGINT AS confirm,
            region_id {asked.age_column} {more_columns}
        FROM ({_without_holes(asked, asked.max_delay)}) WHERE {condition}
        ORDER BY region_id, age_group, reference_date, report_date"""


def _baselinenowcast(asked: _Asked) -> str:
    """Only observed cells, because baselinenowcast fills in the others by itself."""
    return _cells(asked, "", "publication_date IS NOT NULL")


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


OF_VERSIONS: dict[str, Callable[[_Asked], str]] = {
    "baselinenowcast": _baselinenowcast,
    "epinowcast": _epinowcast,
    "epiprocess": _epiprocess,
    "respinow": _respinow,
}
SHAPES = (*OF_VERSIONS, *SUBMISSIONS)
