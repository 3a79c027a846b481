"""The Pandera models of the gold tables."""

from typing import Any, ClassVar

from pandera.pandas import DataFrameModel, Field, dataframe_check

from rki_assets.infections.schemas import AGE_GROUPS, ALL, GENDERS, UNKNOWN, one_of
from rki_assets.storage.tables import BigCount, Count, Day, Model, Real, Text, Truth

_REGION = "00 for Germany, two characters for a state, five for a county."
_STATE_OR_COUNTRY = "00 for Germany, two characters for a state."
_PUBLISHED = "The publication day."
_REPORTED = "The day on which the local health office learned of the cases."
_IN_FORCE = "The population in force on the publication day; empty for unknown age."
_INCIDENCE = "cases_7d per 100,000 people, to one decimal."


def _about(description: str, **rules: Any) -> Any:
    return Field(description=description, **rules)


def _optional(description: str, **rules: Any) -> Any:
    return Field(description=description, nullable=True, **rules)


def _level() -> Any:
    return one_of(["country", "state", "county"], "The kind of region.")


def _age_group() -> Any:
    return one_of([ALL, *AGE_GROUPS, UNKNOWN], "The age group; `all` includes unknown age.")


class Regions(DataFrameModel):
    """One row is a region: Germany, a state, or one of RKI's 411 reporting counties."""

    region_id: Text = _about(_REGION, unique=True, str_matches=r"^\d\d(\d\d\d)?$")
    level: Text = _level()
    name: Text = _about("RKI's name for it. Berlin's twelve boroughs count as counties.")
    state_id: Text = _optional("The state that it is, or lies in.")
    latitude: Real = _optional("Of a county's centre point.", ge=47, le=56)
    longitude: Real = _optional("Of a county's centre point.", ge=5, le=16)


class Population(DataFrameModel):
    """One row is the population of a region and age group, from the day it came into force."""

    region_id: Text = _about(_REGION)
    age_group: Text = one_of([ALL, *AGE_GROUPS], "The age group.")
    used_from: Day = _about("The first publication day that uses this figure.")
    population_date: Day = _about("The day on which the people were counted.")
    population: Count = _about("The number of people.", gt=0)

    class Config:
        unique: ClassVar = ["region_id", "age_group", "used_from"]


class Publications(DataFrameModel):
    """One row is a publication day that was tried. The figures are those of the loaded file."""

    publication_date: Day = _about(_PUBLISHED, unique=True)
    status: Text = one_of(["loaded", "refused", "missing"], "The outcome.")
    reason: Text = _optional("Why it is not loaded, or why a replacement was refused.")
    sha256: Text = _optional("Of the raw file, as served.", str_matches=r"^[0-9a-f]{64}$")
    row_count: BigCount = _optional("Rows in the file.", gt=0)
    cases_total: BigCount = _optional("Cases since the pandemic began.")
    new_cases: BigCount = _optional("The change in cases that RKI's flags claim.")
    deaths_total: BigCount = _optional("Deaths since the pandemic began.")
    new_deaths: BigCount = _optional("The change in deaths that RKI's flags claim.")
    recovered_total: BigCount = _optional("Recoveries, as RKI estimates them.")
    agrees_with_rki: Truth = _optional(
        "Whether cases and deaths equal RKI's official totals; empty if not compared."
    )
    rows_added: BigCount = _optional("Against the loaded publication before.", ge=0)
    rows_removed: BigCount = _optional("Against the loaded publication before.", ge=0)
    unknown_age_cases: BigCount = _optional("Cases of unknown age.")
    unknown_gender_cases: BigCount = _optional("Cases of unknown gender.")
    accepted_implausible: Truth = _optional("Whether a user overrode a refusal; see reason.")
    warnings: Text = _optional("What is odd about the file, one sentence per line.")
    simulated: Truth = _optional("Whether the file is simulated and not RKI's.")


class Revisions(DataFrameModel):
    """One row is a net change against the loaded publication before. The first appears whole.

    Unlike RKI's flags, these also show cases that moved to another county, age or date.
    """

    publication_date: Day = _about(_PUBLISHED)
    previous_publication_date: Day = _optional("The loaded publication before, if any.")
    reporting_date: Day = _about(_REPORTED)
    county_id: Text = _about("The county.")
    age_group: Text = one_of([*AGE_GROUPS, UNKNOWN], "The age group.")
    cases: BigCount = _about("Cases added, or taken away if negative.")
    deaths: BigCount = _about("Deaths added, or taken away if negative.")


class Incidence(DataFrameModel):
    """One row is a region, age group and reporting day, as the newest publication has it.

    There are no gaps from 2020-01-01 to the day before the publication. Counties have the age
    group `all` only. `gold.incidence_as_of(day)` gives the table as it stood on that day.
    """

    region_id: Text = _about(_REGION)
    level: Text = _level()
    age_group: Text = _age_group()
    reporting_date: Day = _about(_REPORTED)
    cases: BigCount = _about("Cases reported on this day.")
    deaths: BigCount = _about("Deaths among those cases, whenever they died.")
    cases_7d: BigCount = _about("Cases reported on this day and the six before.")
    population: Count = _optional(_IN_FORCE, gt=0)
    incidence_7d: Real = _optional(_INCIDENCE)


class IncidenceAsPublished(DataFrameModel):
    """One row is a region on a publication day, with the figures that made that day's news.

    Legal thresholds used these. Late reports later raise the same week in `gold.incidence`.
    """

    publication_date: Day = _about(_PUBLISHED)
    region_id: Text = _about(_REGION)
    cases_total: BigCount = _about("Cases since the pandemic began.")
    deaths_total: BigCount = _about("Deaths since the pandemic began.")
    cases_7d: BigCount = _about("Cases reported on the seven days before the publication.")
    population: Count = _about("The population in force on the publication day.", gt=0)
    incidence_7d: Real = _about(_INCIDENCE)

    class Config:
        unique: ClassVar = ["publication_date", "region_id"]


class Weekly(DataFrameModel):
    """One row is a region, age group and ISO week, as the newest publication has it."""

    region_id: Text = _about(_REGION)
    level: Text = _level()
    age_group: Text = _age_group()
    week_start: Day = _about("The week's Monday.")
    iso_year: Count = _about("The year that the ISO week belongs to.", ge=2020)
    iso_week: Count = _about("The week's number.", ge=1, le=53)
    is_complete: Truth = _about("False for the week that the publication covers only in part.")
    cases: BigCount = _about("Cases reported in this week.")
    deaths: BigCount = _about("Deaths among those cases, whenever they died.")
    population: Count = _optional(_IN_FORCE, gt=0)
    incidence: Real = _optional("Cases per 100,000 people, to one decimal.")


class Demographics(DataFrameModel):
    """One row is Germany or a state, an age group and a gender, over the whole pandemic."""

    region_id: Text = _about(_STATE_OR_COUNTRY)
    age_group: Text = _age_group()
    gender: Text = one_of([ALL, *GENDERS, UNKNOWN], "M male, W female; `all` includes unknown.")
    cases: BigCount = _about("Cases.")
    deaths: BigCount = _about("Deaths.")
    case_fatality: Real = _optional("Deaths per reported case, as a fraction.")

    class Config:
        unique: ClassVar = ["region_id", "age_group", "gender"]


class ReportingDelay(DataFrameModel):
    """One row is a county: how fast its cases become known, and whether it still reports.

    Onset delays cover all cases reported from 14 days before to 60 days after onset; other onsets
    are typos. Publication delays cover cases up to 28 days old that appeared in the last 90 days,
    on days whose calendar day before is loaded.
    """

    county_id: Text = _about("The county.", unique=True)
    onset_cases: BigCount = _about("Cases behind the onset delay.", ge=0)
    onset_to_report_median: Count = _optional("Days from onset to report.", ge=-14, le=60)
    onset_to_report_mean: Real = _optional("Days from onset to report.", ge=-14, le=60)
    published_cases: BigCount = _about("Cases behind the publication delay.", ge=0)
    report_to_publication_median: Count = _optional("Days from report to publication.", ge=1)
    report_to_publication_mean: Real = _optional("Days from report to publication.", ge=1)
    last_case_on: Day = _optional("The last reporting day with a case, if within a year.")
    days_without_cases: Count = _about("Reporting days since then, at most 365.", ge=0, le=365)
    expected_cases: Real = _about("Its usual share of Germany's cases on those days.")
    is_silent: Truth = _about(
        "Four or more days without a case where ten or more were expected: read its zeros as "
        "no report."
    )


class Reproduction(DataFrameModel):
    """One row is Germany or a state on a reporting day, with the 7-day R on reporting dates.

    This is not RKI's published R, which rests on estimated onset dates. Late reports make the
    newest days too low.
    """

    region_id: Text = _about(_STATE_OR_COUNTRY)
    reporting_date: Day = _about("Day t.")
    r_7d_by_reporting_date: Real = _optional("Cases of t-5..t+1 over cases of t-9..t-3.")


class _Estimate(DataFrameModel):
    publication_date: Day = _about("The publication day D.")
    region_id: Text = _about(_STATE_OR_COUNTRY)
    reported_7d: BigCount = _about("Cases for D-7..D-1 as published on D.")
    q025: Real = _optional("The 2.5% quantile of the final count.", ge=0)
    q25: Real = _optional("The 25% quantile.")
    q50: Real = _optional("The median: the best single estimate.")
    q75: Real = _optional("The 75% quantile.")
    q975: Real = _optional("The 97.5% quantile.")

    @dataframe_check
    @classmethod
    def quantiles_are_ordered(cls, frame: Any) -> Any:
        steps = frame[["q025", "q25", "q50", "q75", "q975"]].astype(float).diff(axis=1)
        return ~(steps < 0).any(axis=1)

    class Config:
        unique: ClassVar = ["publication_date", "region_id"]


class Nowcast(_Estimate):
    """One row is Germany or a state on a publication day D, with an estimate of the count for
    D-7..D-1 once each of those days is 14 days old. It uses publications up to D only.
    """

    reason: Text = _optional("Why there is no estimate.")


class NowcastScores(_Estimate):
    """One row is a past nowcast, against the count that came later."""

    final_7d: BigCount = _about("The count for D-7..D-1, each day as known 14 days on.")
    error: Real = _optional("q50 / final_7d - 1.")
    reported_error: Real = _optional("reported_7d / final_7d - 1.")
    within_50: Truth = _about("Whether final_7d lies from q25 to q75.")
    within_95: Truth = _about("Whether final_7d lies from q025 to q975.")


REFERENCE_TABLES: dict[str, Model] = {"gold.regions": Regions, "gold.population": Population}
TABLES_BY_PUBLICATION: dict[str, Model] = {
    "gold.publications": Publications,
    "gold.revisions": Revisions,
    "gold.incidence_as_published": IncidenceAsPublished,
    "gold.nowcast": Nowcast,
}
NEWEST_TABLES: dict[str, Model] = {
    "gold.incidence": Incidence,
    "gold.weekly": Weekly,
    "gold.demographics": Demographics,
    "gold.reporting_delay": ReportingDelay,
    "gold.reproduction": Reproduction,
    "gold.nowcast_scores": NowcastScores,
}
GOLD = REFERENCE_TABLES | TABLES_BY_PUBLICATION | NEWEST_TABLES
