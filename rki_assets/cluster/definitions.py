"""The RKI code location, with every step sent to a Celery queue."""

import dagster as dg
from dagster_celery import celery_executor

from rki_assets import definitions
from rki_assets.cluster.queues import BROKER_VARIABLE, CELERY_SETTINGS
from rki_assets.defs import published
from rki_assets.settings import Settings

# By name, as the address holds a password and a run's configuration is stored.
_REDIS = {"env": BROKER_VARIABLE}


@dg.definitions
def defs() -> dg.Definitions:
    settings = Settings.from_environment()
    local = definitions.for_settings(settings)
    clustered = dg.Definitions(
        assets=local.assets,
        jobs=local.jobs,
        schedules=local.schedules,
        sensors=local.sensors,
        # A step's worker is not its run's process, so its death must not fail the run.
        resources={**(local.resources or {}), "run_lock": dg.ResourceDefinition.none_resource()},
        executor=celery_executor.configured(
            {"broker": _REDIS, "backend": _REDIS, "config_source": CELERY_SETTINGS}
        ),
    )
    return published.with_report_link(clustered, settings)
