"""Subscribers: cleans a course platform's SQLite file, and promotes new versions to prod/.

Read it in this order: models, source, cleaning, claims, versions, assets, sensor.
"""

from rki_assets.recipes.subscribers.assets import ASSETS, SubscribersResult, run_subscribers

__all__ = ["ASSETS", "SubscribersResult", "run_subscribers"]
