"""The jobs."""

import dagster as dg

from rki_assets.defs.series.layers import SERIES_TAG
from rki_assets.runs.planner import LAYERS

_CASE_FILE = dg.AssetSelection.assets(*([layer, "infections"] for layer in LAYERS))
_SERIES = dg.AssetSelection.tag(SERIES_TAG, "true")
# Not `all()`, which would take in the assets of a user who builds on these definitions.
_DERIVED = (
    dg.AssetSelection.assets(["published", "announcements"]).upstream() - _CASE_FILE - _SERIES
)
# A cluster's run queue starts one such run at a time. Backfills would drop it from `run_tags`.
_PUBLISHES = {"rki/publishes": "true"}
EXPIRES = {"rki/expires": "true"}
"""Marks the runs that are deleted once enough newer ones have come."""

load_series = dg.define_asset_job(
    "load_series",
    _SERIES,
    description="Start here: loads every new version of influenza, RSV and the other series. "
    "Gold and the report follow by themselves.",
    tags=EXPIRES,
)
daily = dg.define_asset_job(
    "daily",
    _CASE_FILE | _DERIVED,
    description="Start here for COVID-19: takes one day's case file through to the report.",
    tags=_PUBLISHES,
)
load_day = dg.define_asset_job(
    "load_day",
    _CASE_FILE,
    description="For backfills: takes a day's case file as far as silver. Gold and the report "
    "follow by themselves after the last day.",
)
refresh = dg.define_asset_job(
    "refresh",
    _DERIVED,
    description="Renews gold, the report and the rest of published/ from what is loaded. "
    "The sensor unfinished_work starts it when it is due.",
    tags=_PUBLISHES | EXPIRES,
)
JOBS = [daily, load_day, load_series, refresh]
