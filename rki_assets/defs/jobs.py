"""The jobs."""

import dagster as dg

from rki_assets.defs.infections.layers import LAYERS, RAW
from rki_assets.defs.series.layers import SERIES_TAG

_LOADING = dg.AssetSelection.assets(*LAYERS)
_SERIES = dg.AssetSelection.tag(SERIES_TAG, "true")
# Not `all()`, which would take in the assets of a user who builds on these definitions.
_DERIVED = dg.AssetSelection.assets(["published", "folder"]).upstream() - _LOADING - _SERIES
# A cluster's run queue starts one such run at a time. Backfills would drop it from `run_tags`.
_PUBLISHES = {"rki/publishes": "true"}

daily = dg.define_asset_job(
    "daily",
    _LOADING | _DERIVED,
    description="One publication day, through to published/.",
    tags=_PUBLISHES,
)
load_day = dg.define_asset_job(
    "load_day", _LOADING, description="The days of a backfill, as far as silver."
)
refresh = dg.define_asset_job(
    "refresh", _DERIVED, description="Gold and published/, from what is loaded.", tags=_PUBLISHES
)
catch_up = dg.define_asset_job(
    "catch_up",
    (_LOADING - dg.AssetSelection.assets(RAW)) | _DERIVED,
    description="As daily, from the kept files and without fetching a publication.",
    tags=_PUBLISHES,
)
load_series = dg.define_asset_job(
    "load_series", _SERIES, description="Each series' new versions, as far as silver."
)
load_kept_series = dg.define_asset_job(
    "load_kept_series",
    _SERIES - dg.AssetSelection.groups("raw"),
    description="As load_series, from the kept files and without a look at the source.",
)
JOBS = [daily, load_day, refresh, catch_up, load_series, load_kept_series]
