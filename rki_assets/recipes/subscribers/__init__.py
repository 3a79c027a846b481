"""Cleans a course platform's SQLite file, and promotes each new version to prod/."""

from rki_assets.recipes.subscribers.assets import ASSETS, SubscribersResult, run_subscribers

__all__ = ["ASSETS", "SubscribersResult", "run_subscribers"]
