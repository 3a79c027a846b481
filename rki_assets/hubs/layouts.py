"""How each hub lays out and dates a submission.

A round belongs to the week that is running when its data comes out, which is our horizon 1.
"""

from collections.abc import Collection
from dataclasses import dataclass

from rki_assets.models.versions import QUANTILES, WHOLE
from rki_assets.reference import respinow

LEVELS = (0.01, 0.025, *(step / 20 for step in range(1, 20)), 0.975, 0.99)
"""The 23 quantiles of the hubverse."""
MONDAY, SATURDAY, SUNDAY = 0, 5, 6
_OUTPUT = ("output_type", "output_type_id", "value")


@dataclass(frozen=True)
class Layout:
    """Days are counted from the last day of the round's week."""

    title: str
    columns: tuple[str, ...]
    round_column: str
    round_day: int
    data_day: int
    """When the round's data usually comes out."""
    running_horizon: int
    """The hub's number for the round's week."""
    horizons: range | None = None
    """In the hub's numbers. None allows any, as it does for the weekday, locations and ages."""
    last_weekday: int | None = None
    total: str = WHOLE["region_id"]
    """The location of the whole country."""
    locations: Collection[str] | None = None
    age_groups: Collection[str] | None = None
    levels: tuple[float, ...] = LEVELS
    takes_samples: bool = False
    has_whole_samples: bool = False


HUBVERSE = Layout(
    "The hubverse",
    ("reference_date", "target", "horizon", "target_end_date", "location", "age_group", *_OUTPUT),
    "reference_date",
    round_day=0,
    data_day=-3,
    running_horizon=0,
    takes_samples=True,
)
FLUSIGHT = Layout(
    "FluSight",
    ("reference_date", "location", "horizon", "target", "target_end_date", *_OUTPUT),
    "reference_date",
    round_day=0,
    data_day=-3,
    running_horizon=0,
    horizons=range(4),
    last_weekday=SATURDAY,
    total="US",
    age_groups=["all"],
    takes_samples=True,
    has_whole_samples=True,
)
RESPICAST = Layout(
    "RespiCast",
    ("origin_date", "target", "target_end_date", "horizon", "location", *_OUTPUT),
    "origin_date",
    round_day=3,
    data_day=-2,
    running_horizon=1,
    horizons=range(-1, 5),
    last_weekday=SUNDAY,
    age_groups=["all"],
)
RESPINOW = Layout(
    "The RESPINOW hub",
    (
        *("location", "age_group", "forecast_date", "target_end_date"),
        *("horizon", "type", "quantile", "value"),
    ),
    "forecast_date",
    round_day=-3,
    data_day=-3,
    running_horizon=1,
    horizons=range(-3, 5),
    last_weekday=SUNDAY,
    total="DE",
    locations=respinow.LOCATIONS,
    age_groups=respinow.AGE_GROUPS,
    levels=tuple(QUANTILES.values()),
)
LAYOUTS = {"hubverse": HUBVERSE, "flusight": FLUSIGHT, "respicast": RESPICAST, "respinow": RESPINOW}
BY_ROUND_COLUMN = {one.round_column: one for one in (HUBVERSE, RESPICAST, RESPINOW)}
"""FluSight's files are read as any of the hubverse."""
