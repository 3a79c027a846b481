"""Seasons run from week 40 to week 39. Days are counted from 1970."""

from datetime import date

LONGEST_WAVE = 280
"""In days. A wave that was not seen to end by then counts as over."""
LEAST_WEEKS = 20
"""A winter runs from week 40 to week 20, and counts as seen if so many of those have a value."""
_EPOCH = date(1970, 1, 1).toordinal()
_FIRST_WEEK_OF_SEASON, _LAST_WEEK_OF_WINTER = 40, 20


def season_of(day: int) -> int:
    """The year in which its season began."""
    year, week, _ = date.fromordinal(_EPOCH + day).isocalendar()
    return year - (week < _FIRST_WEEK_OF_SEASON)


def season_start(season: int) -> int:
    return date.fromisocalendar(season, _FIRST_WEEK_OF_SEASON, 1).toordinal() - _EPOCH


def winter_end(season: int) -> int:
    """The first day after its winter."""
    return date.fromisocalendar(season + 1, _LAST_WEEK_OF_WINTER + 1, 1).toordinal() - _EPOCH


def season_name(season: int) -> str:
    return f"{season}/{(season + 1) % 100:02d}"


# The same in SQL, for a column of dates or of the years in which seasons began.
def season_sql(day: str) -> str:
    return f"(isoyear({day}) - (week({day}) < {_FIRST_WEEK_OF_SEASON})::INTEGER)"


def is_winter_sql(day: str) -> str:
    return f"(week({day}) >= {_FIRST_WEEK_OF_SEASON} OR week({day}) <= {_LAST_WEEK_OF_WINTER})"


def season_name_sql(season: str) -> str:
    return f"printf('%d/%02d', {season}, ({season} + 1) % 100)"
