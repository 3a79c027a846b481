"""The RKI code location, with every step sent to a Celery queue."""

import dagster as dg
from dagster_celery import celery_executor

from rki_assets import definitions
from rki_assets.cluster.queues import BROKER_VARIABLE, CELERY_SETTINGS, PARSE, WAREHOUSE
from rki_assets.defs import published
from rki_assets.defs.infections import loading
from rki_assets.defs.infections.days_of_a_run import FETCHING_STEP
from rki_assets.defs.infections.layers import BRONZE, RAW, SILVER
from rki_assets.settings import Settings

# By name, as the address holds a password and a run's configuration is stored.
_REDIS = {"env": BROKER_VARIABLE}


@dg.definitions
def defs() -> dg.Definitions:
    settings = Settings.from_environment()
    local = definitions.for_settings(settings)
    clustered = dg.Definitions(
        assets=[
            loading.loading_assets([RAW], FETCHING_STEP, PARSE),
            loading.loading_assets([BRONZE, SILVER], queue=WAREHOUSE),
            *(asset for asset in local.assets or () if asset is not loading.infections),
        ],
        jobs=local.jobs,
        schedules=local.schedules,
        sensors=local.sensors,
        resources=local.resources,
        executor=celery_executor.configured(
            {"broker": _REDIS, "backend": _REDIS, "config_source": CELERY_SETTINGS}
        ),
    )
    return published.with_report_link(clustered, settings)
