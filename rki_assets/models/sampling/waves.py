"""The constants of how waves rise and fall. tools/search_waves.py tries others."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Waves:
    """All that concerns a level or a growth is on the log scale."""

    # The usual year of a curve.
    peak_day: float = 32
    """The day of the year on which a winter wave peaks, if nothing else is known."""
    sharpness: float = 1.7
    """How narrow that wave is. 0 would be a cosine."""
    to_the_plain_wave: float = 1.5
    """In years: how far the curve's own earlier years are drawn to that wave."""
    smoothing_days: float = 15.0
    half_life_years: float = 6.0
    """How soon earlier years lose their say."""

    # The forecast weeks.
    lasting: float = 0.6
    """The share of an error's variance that is the same in all four weeks."""
    noise: float = 0.12
    """The share of the variance in a curve's bends that counts there as each week's own."""

    # The growth of each later week.
    persistence: float = 0.35
    """The share of any growth beyond the usual which is left a week later."""
    learning: float = 0.6
    """The share of a surprise that counts as such growth."""
    pull: float = 0.015
    """The share of its distance from the usual year that a curve turns back by."""
    ceiling: float = 0.15
    """The same for its size as a share of a high week, which holds back high waves alone."""
    exhaustion: float = 0.55
    memory: float = 0.9
    """A wave that has been larger than usual for long has fewer people left to infect. That share
    of its size is still remembered a week later."""

    # The surprises.
    surprise: float = 0.45
    """That of a week, as a share of what the curve has strayed from its usual year in four."""
    severity: float = 1.0
    """In those strays: how far a whole winter may lie above or below the usual year."""
    timing: float = 3.5
    """In weeks: how much earlier or later than usual a winter may be."""
    tails: float = 0.25
    """How much the size of the surprises differs from path to path."""
