"""A failed step would stop publishing. So a run that publishes fails for a series only then."""

import dagster as dg

from rki_assets.errors import PlainError

_PUBLISHING_STEP = "published__folder"
_FAILURE = "series_failure"


def defer(context: dg.AssetExecutionContext, key: dg.AssetKey, failure: str) -> bool:
    """Returns False if the run has no later step to fail in."""
    if not context.job_def.has_node_named(_PUBLISHING_STEP):
        return False
    context.log.error(failure)
    context.log_event(dg.AssetObservation(key, metadata={_FAILURE: failure}))
    return True


def raise_deferred(context: dg.AssetExecutionContext) -> None:
    logged = context.instance.all_logs(context.run.run_id, dg.DagsterEventType.ASSET_OBSERVATION)
    noted = (entry.asset_observation.metadata for entry in logged if entry.asset_observation)
    if failures := [str(one[_FAILURE].value) for one in noted if _FAILURE in one]:
        raise PlainError(f"All else is published. {' '.join(failures)}")
