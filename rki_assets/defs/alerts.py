"""Tells a Slack or Mattermost channel why a run failed."""

from typing import Any

import dagster as dg

from rki_assets.checks import failure_reason
from rki_assets.defs.resources import SettingsParam
from rki_assets.sources import webhook

# Three attempts must fit into the minute that a sensor's tick may take.
_ATTEMPTS = 3


class _SayingWhyItSkips(dg.RunStatusSensorDefinition):
    def evaluate_tick(self, context: dg.SensorEvaluationContext) -> Any:
        tick = super().evaluate_tick(context)
        if tick.dagster_run_reactions:
            return tick
        return type(tick)(skip_message="No run has failed since the last look.", cursor=tick.cursor)


def _report(context: dg.RunStatusSensorContext, settings: SettingsParam) -> None:
    if url := settings.webhook_url:
        failed, run = context.for_run_failure(), context.dagster_run
        day = f" for {context.partition_key}" if context.partition_key else ""
        reasons = dict.fromkeys(map(failure_reason, failed.get_step_failure_events()))
        lines = [f"{run.job_name}{day}", *(reasons or [failure_reason(failed.failure_event)])]
        webhook.post(url, f"run {run.run_id[:8]} failed.", "\n".join(lines), _ATTEMPTS)


report_failure = _SayingWhyItSkips(
    "report_failure",
    dg.DagsterRunStatus.FAILURE,
    _report,
    description="Tells you why a run has failed, by a post to RKI_WEBHOOK_URL if that is set.",
    # Runs from the command line belong to no code location, so only "all" includes them.
    monitor_all_code_locations=True,
    minimum_interval_seconds=15,
    default_status=dg.DefaultSensorStatus.RUNNING,
)
