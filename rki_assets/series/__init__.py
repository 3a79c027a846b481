"""Small files with a key that RKI overwrites, kept with every version.

What is named here is all that the declaration of a series needs.
"""

from rki_assets.series.declaration import BY_RKI, Indicator, Rows, Series
from rki_assets.series.spellings import (
    age_groups,
    is_region,
    keys,
    own_region_ids,
    own_regions,
    region_ids,
    slug,
    split_by,
    week_ends,
)
from rki_assets.series.survstat import SurvStat
from rki_assets.series.wholeness import (
    ages_add_up,
    newest_period_is_whole,
    states_add_up,
    with_germany,
    with_zeros,
)
from rki_assets.storage.tables import Category, Count, Day, Real

__all__ = [
    "BY_RKI",
    "Category",
    "Count",
    "Day",
    "Indicator",
    "Real",
    "Rows",
    "Series",
    "SurvStat",
    "age_groups",
    "ages_add_up",
    "is_region",
    "keys",
    "newest_period_is_whole",
    "own_region_ids",
    "own_regions",
    "region_ids",
    "slug",
    "split_by",
    "states_add_up",
    "week_ends",
    "with_germany",
    "with_zeros",
]
