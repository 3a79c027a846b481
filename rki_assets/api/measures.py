"""An indicator, or the case file's cases or deaths, with all its versions."""

from dataclasses import dataclass
from datetime import date
from difflib import get_close_matches
from numbers import Integral

from duckdb import DuckDBPyConnection

from rki_assets.api.choice import ALL, Choice, among, indicators_of, refuse_absent
from rki_assets.api.reading import Answer
from rki_assets.errors import PlainError
from rki_assets.storage.intervals import every_version
from rki_assets.storage.sql import first_row, has_table, literal

CASE_MEASURES = ("cases", "deaths")
PERIODS = {"day": 1, "week": 7}
_CASE_AGES = (ALL, "A00-A04", "A05-A14", "A15-A34", "A35-A59", "A60-A79", "A80+", "unknown")


@dataclass(frozen=True)
class Measure:
    name: str
    period: str
    intervals: str
    """A query of region_id, age_group, date, value, is_partial, valid_from and valid_to."""
    publications: str
    """A query of publication_date, and is_repeat where it only repeats the one before."""
    day: date
    """The last of those."""
    comes_daily: bool
    first_age: int
    """The days from a date to the first publication that can show its whole period."""
    has_estimates: bool = False
    """Whether its publisher has marked any value as an estimate."""

    def newest(self) -> Answer:
        query = f"""
            SELECT date, value, region_id, age_group, is_partial,
                {literal(self.day)} AS publication_date {", is_estimate" * self.has_estimates}
            FROM ({self.intervals}) WHERE coalesce(valid_to > {literal(self.day)}, true)
            ORDER BY region_id, age_group, date"""
        return Answer(query, self.day)

    def versions(self, max_age: int | None) -> Answer:
        query = f"""
            SELECT publication_date, date, value, region_id, age_group, is_partial
            FROM ({every_version(self.intervals, self.publications, _whole(max_age, "max_age"))})
            ORDER BY region_id, age_group, publication_date, date"""
        return Answer(query, self.day)

    def triangle(self, max_delay: int | None) -> Answer:
        """Leaves out dates before the first version: they came at once, and would fake delays."""
        step, day = PERIODS[self.period], literal(self.day)
        # A week's cell stands for one publication: Monday's of a daily file, else the last.
        pick, slack = ("min", 0) if self.comes_daily else ("max", step - 1)
        # By day, the case file has a delay 0 at which nothing can be known yet.
        offset = self.first_age if step > 1 else 0
        is_seen = f"(publication_date IS NOT NULL OR delay < {self.first_age - offset})"
        longest = "NULL" if _whole(max_delay, "max_delay") is None else max_delay
        delays = f"({day} - date - {offset}) // {step}"
        query = f"""
            WITH intervals AS ({self.intervals}), periods AS (
                SELECT start, {pick}(publication_date) AS publication_date FROM (
                    SELECT *, publication_date - unnest(range({step}))::INTEGER AS start
                    FROM ({self.publications}) WHERE NOT is_repeat
                ) GROUP BY start
            ), dates AS (
                SELECT DISTINCT region_id, age_group, date FROM (
                    FROM intervals QUALIFY date + {self.first_age + slack}
                        >= min(valid_from) OVER (PARTITION BY region_id, age_group)
                ) WHERE date + {self.first_age} <= {day}
            ), cells AS (
                SELECT * EXCLUDE (start, publication_date),
                    if(publication_date >= date + {self.first_age}, publication_date, NULL)
                        AS publication_date
                FROM (
                    SELECT *, unnest(range(
                        least({delays}, {longest}) + 1
                    ))::INTEGER AS delay FROM dates
                ) LEFT JOIN periods ON start = date + {offset} + {step} * delay
            ), seen AS (
                SELECT cells.*, {is_seen} AS is_seen, CASE
                    WHEN delay < {self.first_age - offset} THEN 0
                    WHEN coalesce(valid_to > publication_date, true) THEN value END AS confirm
                FROM cells ASOF LEFT JOIN intervals
                    ON cells.region_id = intervals.region_id
                    AND cells.age_group = intervals.age_group AND cells.date = intervals.date
                    AND publication_date >= valid_from
            )
            SELECT date AS reference_date, date + {step} * delay AS report_date, delay,
                if(lag(is_seen, 1, true) OVER so_far,
                    round(confirm - coalesce(lag(confirm IGNORE NULLS) OVER so_far, 0), 6), NULL
                ) AS count,
                confirm, region_id, age_group, publication_date
            FROM seen WINDOW so_far AS (PARTITION BY region_id, age_group, date ORDER BY delay)
            ORDER BY region_id, age_group, reference_date, delay"""
        return Answer(query, self.day)


def measure(db: DuckDBPyConnection, name: str, choice: Choice, by: str | None = None) -> Measure:
    if by not in (None, *PERIODS):
        raise PlainError(f"by must be day or week, not {by!r}.")
    (asked,) = indicators_of(db, str(name))
    if asked in CASE_MEASURES:
        return _of_case_file(db, asked, choice, by or "day")
    listed = "SELECT indicator, (series, period) FROM gold.indicators ORDER BY 1"
    known = dict(db.execute(listed).fetchall()) if has_table(db, "gold.indicators") else {}
    if asked not in known:
        near = [other for other in known if asked in other] or get_close_matches(asked, known)
        choices = ", ".join(near or [*CASE_MEASURES, *known])
        raise PlainError(f"No indicator {name} is loaded. Choose from {choices}.")
    series, period = known[asked]
    if by == "day" and period == "week":
        raise PlainError(f"{asked} has a value a week, so it cannot be given by day.")
    return _of_series(db, asked, choice, series, period, by or period)


def _of_series(
    db: DuckDBPyConnection, name: str, choice: Choice, series: str, period: str, by: str
) -> Measure:
    until = literal(choice.as_of or date.max)
    publications = f"""
        SELECT publication_date,
            coalesce(sha256 = lag(sha256) OVER (ORDER BY publication_date), false) AS is_repeat
        FROM gold.series_publications
        WHERE series = {literal(series)} AND status = 'loaded' AND publication_date <= {until}"""
    rows = of_all = f"FROM silver.indicator_history WHERE indicator = {literal(name)}"
    first = first_row(db, f"SELECT min(valid_from) {rows}")[0]
    if choice.as_of and choice.as_of < first:
        raise PlainError(f"The first loaded version of {name} is of {first}, after {choice.as_of}.")
    rows += f" AND valid_from <= {until}"
    refuse_absent(db, name, rows, "region_id", choice.regions)
    rows += f" AND {among('region_id', choice.regions)}"
    refuse_absent(db, name, rows, "age_group", choice.ages)
    # A daily indicator is a sum over seven days already, so its Sundays are its weeks.
    dates = choice.dates("date") + (" AND isodow(date) = 7" if by != period else "")
    return Measure(
        name,
        by,
        f"SELECT * EXCLUDE (indicator) {rows} AND {among('age_group', choice.ages)} AND {dates}",
        publications,
        first_row(db, f"SELECT max(publication_date) FROM ({publications})")[0],
        comes_daily=period == "day" or series == "covid",
        first_age=int(period == "week"),
        # A folder that an earlier release published lacks the column.
        has_estimates="is_estimate" in db.sql(rows).columns
        and bool(db.execute(f"FROM ({of_all}) WHERE is_estimate LIMIT 1").fetchall()),
    )


def _of_case_file(db: DuckDBPyConnection, name: str, choice: Choice, by: str) -> Measure:
    if not first_row(db, "SELECT count(*) FROM meta.loads")[0]:
        raise PlainError(f"`{name}` is of the case file, and none is loaded. Name an indicator.")
    day = first_row(db, f"SELECT meta.loaded_on({literal(choice.as_of or date.max)})")[0]
    ages = f"SELECT unnest({list(_CASE_AGES)}) AS age_group"
    refuse_absent(db, "The case file", "FROM gold.regions", "region_id", choice.regions)
    refuse_absent(db, "The case file", ages, "age_group", choice.ages)
    publications = f"""SELECT publication_date, false AS is_repeat
        FROM meta.loads WHERE publication_date <= {literal(day)}"""
    date_of = "reporting_date" + (
        " + (7 - isodow(reporting_date))::INTEGER" if by == "week" else ""
    )
    intervals = f"""
        WITH strata AS (
            SELECT region_id, age_group FROM gold.regions, ({ages})
            WHERE {among("region_id", choice.regions)} AND {among("age_group", choice.ages)}
        ), first_covered AS (
            SELECT date, min(publication_date) AS publication_date
            FROM (SELECT DISTINCT {date_of} AS date FROM meta.days_before({literal(day)}))
            JOIN ({publications}) ON publication_date > date
            WHERE {choice.dates("date")} GROUP BY date
        ), changes AS (
            -- A case dated on or after its publication counts from when its date is first covered.
            SELECT region_id, age_group, date,
                greatest(r.publication_date, first_covered.publication_date) AS valid_from,
                cases, deaths
            FROM (
                SELECT * REPLACE (unnest(['{ALL}', age_group]) AS age_group) FROM (
                    SELECT unnest(['00', meta.state_of(county_id), county_id]) AS region_id,
                        age_group, {date_of} AS date, publication_date, cases, deaths
                    FROM gold.revisions WHERE publication_date <= {literal(day)}
                ) WHERE {among("region_id", choice.regions)}
            ) AS r JOIN first_covered USING (date) SEMI JOIN strata USING (region_id, age_group)
            UNION ALL SELECT strata.*, first_covered.*, NULL, NULL FROM strata, first_covered
        )
        SELECT *, {name} AS value, false AS is_partial FROM (
            SELECT region_id, age_group, date, valid_from, lead(valid_from) OVER so_far AS valid_to,
                sum(coalesce(sum(cases), 0)) OVER so_far::BIGINT AS cases,
                sum(coalesce(sum(deaths), 0)) OVER so_far::BIGINT AS deaths
            FROM changes GROUP BY region_id, age_group, date, valid_from
            HAVING count(changes.cases) < count(*) OR sum(changes.cases) <> 0
                OR sum(changes.deaths) <> 0
            WINDOW so_far AS (PARTITION BY region_id, age_group, date ORDER BY valid_from)
        )"""
    return Measure(name, by, intervals, publications, day, comes_daily=True, first_age=1)


def _whole(number: int | None, name: str) -> int | None:
    if number is not None and not (isinstance(number, Integral) and 0 <= number < 100_000):
        raise PlainError(f"{name} must be a whole number from 0 to 99,999, not {number!r}.")
    return number
