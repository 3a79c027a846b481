"""The RKI code location, with every step sent to a Celery queue."""

import dagster as dg
from dagster_celery import celery_executor

from rki_assets import definitions as local
from rki_assets.cluster.queues import BROKER_VARIABLE, CELERY_SETTINGS

# By name, as the address holds a password and a run's configuration is stored.
_REDIS = {"env": BROKER_VARIABLE}

defs = dg.Definitions(
    assets=local.defs.assets,
    jobs=local.defs.jobs,
    schedules=local.defs.schedules,
    sensors=local.defs.sensors,
    resources=local.defs.resources,
    executor=celery_executor.configured(
        {"broker": _REDIS, "backend": _REDIS, "config_source": CELERY_SETTINGS}
    ),
)
