"""Tells a Slack or Mattermost channel why a run failed."""

from typing import Any

import dagster as dg
import requests

from rki_assets.checks import failure_reason
from rki_assets.defs.resources import SettingsParam
from rki_assets.sources import download

# Three attempts must fit into the minute that a sensor's tick may take.
_ATTEMPTS = 3
_TIMEOUT_SECONDS = 5
_LONGEST_TEXT = 3000
# A reason can quote a user's file. These would end the code block, link, or ping the channel.
_DEFUSED = str.maketrans(
    {
        "`": "'",
        "<": "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}",
        ">": "\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}",
        "@": "@\N{ZERO WIDTH SPACE}",
    }
)


class _NotDeliveredError(Exception):
    """Its text never holds the URL."""


class _SayingWhyItSkips(dg.RunStatusSensorDefinition):
    def evaluate_tick(self, context: dg.SensorEvaluationContext) -> Any:
        tick = super().evaluate_tick(context)
        if tick.dagster_run_reactions:
            return tick
        return type(tick)(skip_message="No run has failed since the last look.", cursor=tick.cursor)


def _report(context: dg.RunStatusSensorContext, settings: SettingsParam) -> None:
    if url := settings.webhook_url:
        _post(url, _message(context.for_run_failure()))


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


def _message(context: dg.RunFailureSensorContext) -> dict[str, str | bool]:
    run = context.dagster_run
    day = f" for {context.partition_key}" if context.partition_key else ""
    reasons = dict.fromkeys(map(failure_reason, context.get_step_failure_events()))
    details = "\n".join(
        [f"{run.job_name}{day}", *(reasons or [failure_reason(context.failure_event)])]
    )
    quoted = details.translate(_DEFUSED)[:_LONGEST_TEXT]
    return {
        "text": f"rki-assets: run {run.run_id[:8]} failed.\n```\n{quoted}\n```",
        "unfurl_links": False,
    }


def _post(url: str, message: dict[str, str | bool]) -> None:
    try:
        # Following a redirect would drop the message and look like success.
        with download.session(_ATTEMPTS) as client:
            response = client.post(
                url, json=message, timeout=_TIMEOUT_SECONDS, allow_redirects=False
            )
    except (requests.RequestException, ValueError) as error:
        problem = type(error).__name__
    else:
        if 200 <= response.status_code < 300:
            return
        problem = f"HTTP {response.status_code}"
    # Raised out here so that the original, whose text holds the URL, is not chained to it.
    raise _NotDeliveredError(f"The message to RKI_WEBHOOK_URL was not delivered: {problem}.")
