"""The Pandera models of the tables that all series share."""

from typing import ClassVar, get_args

import pandas as pd
from pandera.pandas import DataFrameModel, Field, dataframe_check

from rki_assets.series.declaration import Role, UnitKind
from rki_assets.storage.reasons import PARTS
from rki_assets.storage.tables import BigCount, Category, Count, Day, Real, Text, Truth, optional

_SHA256 = r"^[0-9a-f]{64}$"


class _Value(DataFrameModel):
    indicator: Category = Field(description="The measure; see gold.indicators.")
    region_id: Category = Field(
        description="00 for Germany, two digits for a state, `unknown`, GrippeWeb's `north`, "
        "`middle`, `south` and `east`, or one of gold.series_regions. A series of another country "
        "has its own ids."
    )
    age_group: Category = Field(description="`all`, `unknown`, or a band such as A00-A04 or A60+.")
    date: Day = Field(description="The Sunday that ends the ISO week, or the file's own date.")
    value: Real = Field(description="In the indicator's unit.")
    is_partial: Truth = Field(description="Whether the period was not over when it was published.")


_IS_ESTIMATE = "Whether its publisher marks the value as an estimate of their own."


class Values(_Value):
    """One row is a value in the newest version of its series. A missing value has no row.

    `silver.indicators_as_of(day)` gives the same for each series' last version on or before
    that day. Age bands differ between series, and some overlap: never add them up.
    """

    is_estimate: Truth = Field(description=_IS_ESTIMATE)


class IndicatorHistory(_Value):
    """One row is a value, for as long as the versions of its series left it unchanged."""

    valid_from: Day = Field(description="The version in which the row appeared.")
    valid_to: Day = optional("The first loaded version in which it is gone; empty if none.")
    is_estimate: Truth = Field(description=_IS_ESTIMATE)

    @dataframe_check
    @classmethod
    def ends_after_it_begins(cls, frame: pd.DataFrame) -> bool:
        return not (frame.valid_to <= frame.valid_from).any()


class Indicators(DataFrameModel):
    """One row is an indicator that some loaded version has."""

    indicator: Text = Field(description="Its name in silver.indicators.", unique=True)
    series: Text = Field(description="The series it is of; `covid` is the case history.")
    title: Text = Field(description="What it measures.")
    unit: Text = Field(description="The unit of its values.")
    period: Text = Field(description="How often it has a value.", isin=["week", "day"])
    licence: Text = optional("The licence of its source as an SPDX identifier, if it states one.")
    doi: Text = optional("The DOI by which to cite its source.")
    credit: Text = Field(description="Who publishes its source, and under which title.")
    url: Text = optional("Where its source is published, if that is known.")
    simulated: Truth = Field(description="Whether its values are simulated and not RKI's.")
    ended_after_days: Count = Field(description="How long a silence of its source means the end.")
    gets_nowcast: Truth = Field(description="Whether its late reports are estimated.")
    gets_forecast: Truth = Field(description="Whether it is forecast, if it is weekly.")
    has_seasons: Truth = Field(description="Whether it peaks in winter, and so gets levels.")
    is_stock: Truth = Field(description="Whether it counts what is there, and not what came new.")
    may_be_negative: Truth = Field(description="Whether it has a sign, and so no ratios or trend.")
    cases: Text = optional("For an incidence, the indicator that has its cases.")
    sister: Text = optional("An indicator that rises and falls with it, from another source.")
    detail_of: Text = optional("The indicator that it says something about.")
    role: Text = optional(
        "What it says: the smoothed curve or a bound of that, the expected value, the size of the "
        "sample, or with a 1 that the sample is thin.",
        isin=list(get_args(Role)),
    )
    unit_kind: Text = Field(
        description="A count, a rate of a population, a share in per cent, or any other amount.",
        isin=list(get_args(UnitKind)),
    )
    country: Text = Field(description="Whose regions and holidays it has, as an ISO code.")
    pauses_at_christmas: Truth = Field(description="Whether its source usually pauses then.")
    ended_on: Day = optional(
        "If the newest version of its series has no values of it: the first such version. Its "
        "values stand as they last were."
    )


class SeriesRegions(DataFrameModel):
    """One row is a region of a series' own, such as a treatment plant or a hospital."""

    series: Text = Field(description="The series.")
    region_id: Text = Field(description="As in silver.indicators.")
    name: Text = Field(description="As its file spells it.")
    state_id: Text = optional("The state in which it lies.")
    population: Real = optional("The people whom it stands for.", ge=0)
    publication_date: Day = Field(description="The newest loaded version that lists it.")

    class Config:
        unique: ClassVar = ["series", "region_id"]


class SeriesPublications(DataFrameModel):
    """One row is a version of a series that was tried."""

    series: Text = Field(description="The series; `covid` is the case history.")
    publication_date: Day = Field(description="The day after which the version is named.")
    status: Text = Field(description="The outcome.", isin=["loaded", "refused", "missing"])
    reason: Text = optional("Why it is not loaded, was doubted, or had a replacement refused.")
    sha256: Text = optional("Of the loaded file, or else the refused one.", str_matches=_SHA256)
    row_count: BigCount = optional("Rows in the loaded file.", gt=0)
    newest_date: Day = optional("The last date for which the loaded file has a value.")
    accepted_implausible: Truth = Field(description="Whether a user overrode a refusal.")
    simulated: Truth = Field(description="Whether the file is simulated and not RKI's.")
    tried_sha256: Text = optional("Of the file last served for that day.", str_matches=_SHA256)
    override_asked: Truth = Field(description="Whether a user asked to accept that file.")
    failed_check: Text = optional(
        "Why that file is not loaded; only the second can be overridden.",
        isin=["matches_schema", "is_plausible"],
    )
    is_new_normal: Truth = Field(
        description="Whether it breaks with the version before, and the next two agree with it."
    )
    withdrawn_sha256: Text = optional(
        "Of the file that a user withdrew, with all earlier ones of that day.", str_matches=_SHA256
    )
    ended_indicators: Text = optional(
        "Those of the series that the loaded file has no values of, with spaces between."
    )
    repeats_running_week: Truth = Field(
        description="Whether its newest week is over, and still stands as it did while it ran."
    )
    reason_parts: Text = optional(f"The reason {PARTS}")

    class Config:
        unique: ClassVar = ["series", "publication_date"]
