"""The constants of our forecast model. tools/search_constants.py tries others."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Constants:
    # The curves.
    share_added: float = 0.003
    recent_weeks: int = 52
    """Before the logarithm, one case is added, and that share of a high one of these last weeks."""
    level_power: float = 0.4
    """Weeks count in the fit by their level to this power, as errors matter more in high weeks."""
    to_no_season: float = 0.3
    """In years: how far a week's usual growth and level are drawn to no information."""

    # The members.
    damping: float = 0.88
    """The share of a week's growth that is left a week later."""
    own_growth: float = 0.7
    """How far damped growth follows a stratum without noise, and not the whole."""
    to_damped_growth: float = 0.5
    """In weeks of data: how far the regressions are drawn to damped growth."""
    trees: int = 80
    leaves: int = 12
    rows: int = 12_000
    """About this many examples are drawn for a fit."""

    # Their mix.
    share_of_trees: float = 0.5
    """Of the two members that know the seasons."""
    share_of_damping: float = 0.7
    """Of the two that do not."""
    least_season: float = 0.5
    """The weight of the first two where none of other years' growth has come true of late."""
    enough_skill: float = 0.4
    young_season: float = 0.8
    """Their weight where that share of it has come true, in a history of two years."""
    most_season: float = 0.95
    """The same in a history of five years, and wherever all of it has come true."""
    first_season: float = 0.1
    """Their weight in a history of under nine months, which has no other year to go by."""

    # A curve seldom goes far above its record, however fast it grows on the way there.
    above_the_record: float = 0.5
    slowed_to: float = 0.4
    """Growth that ends this far above the record, on the log scale, goes on at that share."""

    # The intervals.
    width: float = 0.9
    """Of the seasonal regression's errors, as the mean errs less."""
    width_for_one_year: float = 0.06
    """Added for a history of one year, and half of it for two: it has shown too few surprises."""
    tails: float = 1.0
    """Widens the 95% interval by this share of the weight that the season does not get."""
    disagreement: float = 1.0
    """The members' standard deviation, times this, is added as an independent error."""
    error_half_life: float = 104
    """In weeks: how soon past errors lose their say in the width."""
