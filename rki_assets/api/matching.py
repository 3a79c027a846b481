"""Finds our estimate for each of another team's: the same place and week, from the same version."""

import calendar
from collections.abc import Callable

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from rki_assets.api.choice import Day, among, day_of, foreign_countries
from rki_assets.api.counts import COUNT_DIGITS, Stratum, count_factors, is_incidence
from rki_assets.api.measures import Measure
from rki_assets.api.own_regions import own_regions
from rki_assets.api.track_record import scores_of
from rki_assets.errors import PlainError
from rki_assets.hubs.layouts import BY_ROUND_COLUMN, MONDAY, RESPINOW, SUNDAY
from rki_assets.hubs.rounds import version_of_round
from rki_assets.hubs.wording import listed
from rki_assets.models.versions import QUANTILES, WEEK
from rki_assets.reference import respinow
from rki_assets.reference.ages import age_group_of
from rki_assets.reference.iso_codes import ISO_CODES
from rki_assets.report.places import GERMANY
from rki_assets.storage.sql import literal

_DAY = pd.Timedelta(days=1)
SCORED = [*QUANTILES, "outcome", "reported"]
_ROW = ["kind", "place", "age_group", "publication_date", "date"]


class _Places:
    """The strata behind the places of a file. A place is one region, or two that a hub merges."""

    def __init__(
        self, db: DuckDBPyConnection, indicator: str, weekdays: dict[Stratum, int]
    ) -> None:
        self._weekdays, self._factors = weekdays, count_factors(db, indicator, weekdays)
        self._is_incidence = is_incidence(db, indicator)
        self._parts: set[tuple[str, str, str, float, int]] = set()

    def add(self, regions: list[str], ages: str, round_column: str) -> tuple[object, ...]:
        """The place, its age group, what divides a file's values into our unit, and its weekday.

        The divisor is 0 if that needs a population that is not known. All are None if the
        indicator lacks the stratum.
        """
        place, age = "+".join(regions), age_group_of(ages) or ages
        strata = [(region, age) for region in regions]
        if not self._weekdays.keys() >= set(strata):
            return (None,) * 4
        # Counts add up, and incidences are averaged by their populations.
        whole = sum(self._factors[one] for one in strata) if self._is_incidence else 1
        for one in strata:
            self._parts.add((place, *one, self._factors[one] / (whole or 1), len(strata)))
        needs_population = round_column == RESPINOW.round_column or not (whole or len(strata) == 1)
        return place, age, whole if needs_population else 1, self._weekdays[strata[0]]

    def parts(self) -> pd.DataFrame:
        columns = ["place", "region_id", "age_group", "weight", "parts"]
        return pd.DataFrame(sorted(self._parts), columns=columns)


class Matching:
    """Narrows their rows step by step to those that we have too, and notes what each step drops."""

    def __init__(self, db: DuckDBPyConnection, measure: Measure, rows: pd.DataFrame) -> None:
        self.db, self.measure, self.rows = db, measure, rows
        self.indicator, self.is_weekly = measure.name, measure.period == "week"
        self.notes: list[str] = []
        self._count = len(rows)
        self._keep(
            rows[list(QUANTILES)].notna().all(axis=1),
            lambda lost: f"they lack one of the quantiles {listed(QUANTILES.values())}",
        )

    def _keep(self, is_kept: pd.Series, cause: Callable[[pd.DataFrame], str]) -> None:
        if is_kept.all():
            return
        lost, self.rows = self.rows[~is_kept], self.rows[is_kept]
        self.notes.append(f"Left out {len(lost):,} of {self._count:,} rows, as {cause(lost)}.")
        if self.rows.empty:
            raise PlainError(" ".join(["Nothing can be scored.", *self.notes]))

    def find_strata(self) -> None:
        """Gives each row its `place` and `age_group`, and its values in the indicator's unit."""
        query = """SELECT region_id, age_group, mode(isodow(date)) - 1
            FROM silver.indicator_history WHERE indicator = ? GROUP BY ALL ORDER BY ALL"""
        found = self.db.execute(query, [self.indicator]).fetchall()
        weekdays = {(region, age): weekday for region, age, weekday in found}
        regions = dict.fromkeys(region for region, _ in weekdays)
        regions_at = self._regions_by_location(list(regions))
        self._keep(
            self.rows["location"].isin(regions_at),
            lambda lost: (
                f"{self.indicator} has no region {listed(lost['location'])}. "
                f"It has {listed(regions, 20)}"
            ),
        )
        self._places = _Places(self.db, self.indicator, weekdays)
        labels = self.rows[["location", "ages", "round_column"]].drop_duplicates()
        named = [
            self._places.add(regions_at[location], ages, column)
            for location, ages, column in labels.itertuples(index=False)
        ]
        columns = ["place", "age_group", "divisor", "weekday"]
        self.rows = self.rows.merge(labels.join(pd.DataFrame(named, labels.index, columns)))
        self._keep(
            self.rows["place"].notna(),
            lambda lost: (
                f"{self.indicator} has no age group "
                f"{listed(lost['ages'] + ' in ' + lost['location'])}"
            ),
        )
        self._keep(
            self.rows["divisor"] > 0,
            lambda lost: (
                "they are counts, and the population is not known for "
                f"{listed(lost['ages'] + ' in ' + lost['location'])}"
            ),
        )
        given, divisor = self.rows[list(QUANTILES)], self.rows["divisor"].astype(float)
        converted = given.div(divisor, axis=0).round(COUNT_DIGITS)
        self.rows = self.rows.assign(**given.where(divisor == 1, converted))

    def _regions_by_location(self, regions: list[str]) -> dict[str, list[str]]:
        """Only exact labels count, because a hub's BE is Belgium and not Berlin."""
        country = foreign_countries(self.db).get(self.indicator)
        at = {country: [GERMANY]} if country else {v: [k] for k, v in ISO_CODES.items()}
        at |= {} if country else respinow.STATES_IN
        at |= {one.name: [one.region_id] for one in own_regions(self.db, [self.indicator])}
        # A spreadsheet or a CSV reader makes 9 of the id 09.
        at |= {str(int(region)): [region] for region in regions if region.isdecimal()}
        at |= {region: [region] for region in regions}
        return {location: ids for location, ids in at.items() if set(ids) <= set(regions)}

    def find_versions(self) -> None:
        """Gives each row our `date`, its `kind`, its `horizon` and a `publication_date`."""
        rows, is_ours = self.rows, self.rows["round_column"] == ""
        rows["end"] = rows["date"]
        if self.is_weekly:
            # A hub names a week by its last day, also where the indicator names it by its Monday.
            to_end = (rows["weekday"] == MONDAY) * (WEEK - 1) * _DAY
            rows["end"] = rows["date"].mask(is_ours, rows["date"] + to_end)
            rows["given"], rows["date"] = rows["date"], rows["end"] - to_end
            self._keep(
                rows["date"].dt.weekday == rows["weekday"],
                lambda lost: (
                    f"{lost['given'].iloc[0]:%A, %Y-%m-%d} does not date a week of "
                    f"{self.indicator}, whose weeks end on {_last_day(lost['weekday'].iloc[0])}s"
                ),
            )
        days = pd.DatetimeIndex(self.db.sql(self.measure.publications).df()["publication_date"])
        self.rows = self.rows.assign(last_weekday=self.rows["end"].dt.weekday * self.is_weekly)
        key = ["round", "round_column", "last_weekday"]
        rounds = self.rows[key].drop_duplicates()
        matched = [
            version_of_round(day, BY_ROUND_COLUMN[column], weekday, days)
            if self.is_weekly and column
            else (day if day in days else None)
            for day, column, weekday in rounds.itertuples(index=False)
        ]
        rounds["publication_date"] = pd.DatetimeIndex(matched).as_unit(days.unit)
        self.rows = self.rows.merge(rounds, on=key)
        self._keep(self.rows["publication_date"].notna(), lambda lost: self._no_version(lost, days))

        rows = self.rows
        ahead = (rows["end"] - rows["publication_date"]).dt.days
        horizon = -(-ahead // WEEK)
        # In our layout a running week can have a nowcast too, which comes without a horizon.
        of_model = horizon.groupby(rows["model"])
        has_nowcasts_alone = (of_model.transform("min") < 1) & (of_model.transform("max") <= 1)
        tells_them_apart = rows["has_horizon"].groupby(rows["model"]).transform("any")
        is_early_nowcast = (rows["round_column"] == "") & (horizon == 1) & ~rows["has_horizon"]
        is_nowcast = (horizon < 1) | (is_early_nowcast & (has_nowcasts_alone | tells_them_apart))
        self.rows = rows.assign(horizon=horizon, kind=np.where(is_nowcast, "nowcast", "forecast"))

    def _no_version(self, lost: pd.DataFrame, days: pd.DatetimeIndex) -> str:
        rounds = lost["round"].drop_duplicates().sort_values()
        nearest = days[np.abs(days - rounds.iloc[0]).argmin()]
        return (
            f"no version of {self.indicator} is loaded for {listed(rounds.dt.date, 4)}. "
            f"The nearest is of {nearest:%Y-%m-%d}"
        )

    def choose(self, since: Day, until: Day, max_age: int | None, forecasts_only: bool) -> None:
        rows, days = self.rows, self.rows["publication_date"]
        first, last = (pd.Timestamp(day) if day else None for day in map(day_of, (since, until)))
        is_chosen = days.between(first or days.min(), last or days.max())
        if max_age is not None:
            is_chosen &= (days - rows["date"]).dt.days <= max_age
        if forecasts_only:
            is_chosen &= rows["kind"] == "forecast"
        self._keep(is_chosen, lambda lost: "the options exclude them")
        # Of a model's rounds that had the same version, the first knew the least besides.
        self.rows = self.rows.sort_values("round", kind="stable")
        self._keep(
            ~self.rows.duplicated(["model", *_ROW]),
            lambda lost: "the same model has another for that week and version",
        )

    def find_ours(self) -> pd.DataFrame:
        """Returns our estimates, and gives each of their rows the number, `row`, of ours."""
        days, parts = self.rows["publication_date"], self._places.parts()
        chosen = f"""indicator = {literal(self.indicator)}
            AND {among("region_id", list(parts["region_id"].unique()))}
            AND publication_date BETWEEN '{days.min():%Y-%m-%d}' AND '{days.max():%Y-%m-%d}'"""
        key = "region_id, age_group, publication_date, date"
        figures = ", ".join([key, *QUANTILES, "reported"])
        estimates = " UNION ALL ".join(
            f"""(WITH scored AS MATERIALIZED (SELECT {figures}, outcome, record
                    FROM {scores_of(self.db, kind)} WHERE {chosen})
                SELECT *, '{kind}' AS kind FROM scored UNION ALL
                SELECT {figures}, NULL, 'backtest', '{kind}' FROM gold.indicator_{kind}s
                ANTI JOIN scored USING ({key}) WHERE {chosen} AND q50 IS NOT NULL)"""
            for kind in self.rows["kind"].unique()
        )
        # States that a hub has as one are added up, as in our own submission.
        sums = ", ".join(
            f"""CASE count({name}) WHEN parts THEN if(parts = 1, sum({name}),
                round(sum(weight * {name}), {COUNT_DIGITS})) END AS {name}"""
            for name in SCORED
        )
        self.db.register("parts", parts)
        ours = self.db.sql(f"""
            SELECT {", ".join(_ROW)}, {sums}, min(record) AS record
            FROM ({estimates}) JOIN parts USING (region_id, age_group)
            GROUP BY {", ".join(_ROW)}, parts HAVING count(*) = parts""").df()
        ours["row"] = ours.index
        self.rows = self.rows.merge(ours[[*_ROW, "row", "outcome", "reported"]], "left", _ROW)
        self._keep(self.rows["row"].notna(), self._no_estimate)
        self._keep(
            self.rows["outcome"].notna(),
            lambda lost: (
                "no later version has given their outcome. The first is for "
                f"{lost['date'].min():%Y-%m-%d}"
            ),
        )
        self.rows = self.rows.astype({"row": int})
        if len(late := self.rows["round"][self.rows["publication_date"] > self.rows["round"]]):
            self.notes.append(
                f"The version came out after the round of {listed(late.dt.date, 4)}. "
                "We used it, and the other models may not have had it."
            )
        return ours.merge(self.rows[["row", "horizon"]].drop_duplicates("row"), on="row")

    def _no_estimate(self, lost: pd.DataFrame) -> str:
        first = lost.iloc[0]
        return (
            f"we have no estimate to set beside them, such as a {first.kind} of "
            f"{first.publication_date:%Y-%m-%d} for {first.location} and {first.end:%Y-%m-%d}"
        )


def _last_day(weekday: float) -> str:
    return calendar.day_name[SUNDAY if weekday == MONDAY else int(weekday)]
