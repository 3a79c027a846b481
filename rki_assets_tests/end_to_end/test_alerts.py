"""The webhook, with real failed runs and a server on loopback."""

import logging
import traceback

import dagster as dg
import pytest

from rki_assets.defs import alerts
from rki_assets.settings import Settings
from rki_assets.sources import download
from rki_assets_tests.end_to_end.servers import SECRET, free_port, webhook
from rki_assets_tests.support import DAYS


@pytest.fixture
def channel(monkeypatch):
    monkeypatch.setattr(download, "FIRST_PAUSE_SECONDS", 0)
    with webhook() as server:
        monkeypatch.setenv("RKI_WEBHOOK_URL", server.url)
        yield server


def report_last_run(instance):
    (run,) = instance.get_runs(limit=1)
    (failure,) = instance.all_logs(run.run_id, of_type=dg.DagsterEventType.RUN_FAILURE)
    context = dg.build_run_status_sensor_context(
        "report_failure",
        failure.dagster_event,
        instance,
        run,
        partition_key=run.tags.get("dagster/partition"),
    )
    alerts.report_failure(context, settings=Settings.from_environment())
    return run


def report(error):
    @dg.op
    def step():
        raise error

    @dg.job
    def failing():
        step()

    with dg.DagsterInstance.ephemeral() as instance:
        failing.execute_in_process(instance=instance, raise_on_error=False)
        report_last_run(instance)


def test_a_refused_day_is_reported_with_the_reason_that_the_command_gave(project, channel):
    project.publish(DAYS[0], project.rows(DAYS[0])[:50])
    output = project.error("run", DAYS[0])
    with dg.DagsterInstance.from_config(str(project.folder.root / "dagster")) as instance:
        run = report_last_run(instance)

    (message,) = channel.messages
    heading, _, job, reason, _ = message["text"].splitlines()
    assert heading == f"rki-assets: run {run.run_id[:8]} failed."
    assert job == f"load_day for {DAYS[0]}"
    assert "counties are missing" in reason
    assert reason in output


def test_a_bug_is_reported_without_its_stack_trace(channel):
    report(ZeroDivisionError("no population"))
    assert channel.messages[0]["text"].endswith("failing\nZeroDivisionError: no population\n```")


def test_a_run_that_fails_outside_any_step_is_reported(channel):
    with dg.DagsterInstance.ephemeral() as instance:
        run = instance.add_run(dg.DagsterRun("daily"))
        instance.report_run_failed(run, "Exceeded maximum runtime.")
        report_last_run(instance)
    assert "Exceeded maximum runtime." in channel.messages[0]["text"]


def test_text_from_a_file_stays_text(channel):
    report(dg.Failure("Bad cell: ``` <!channel> @all <http://127.0.0.1|Köln>" + "x" * 9000))
    text = channel.messages[0]["text"]
    assert "Bad cell" in text and "Köln" in text
    assert text.count("`") == 6 and text.endswith("\n```")
    assert not any(markup in text for markup in ("<", ">", "@all"))
    assert len(text) < 4000


def test_nothing_is_sent_without_a_url(channel, monkeypatch):
    monkeypatch.setenv("RKI_WEBHOOK_URL", "")
    report(dg.Failure("Refused."))
    assert channel.messages == []


def test_a_busy_server_is_asked_again(channel):
    channel.statuses = [503, 200]
    report(dg.Failure("Refused."))
    first, second = channel.messages
    assert first == second


@pytest.mark.parametrize(
    ("url", "status", "problem"),
    [
        ("{server}", 404, "HTTP 404"),
        ("{server}", 302, "HTTP 302"),
        ("http://127.0.0.1:{closed}/{secret}", 200, "ConnectionError"),
        ("127.0.0.1/{secret}", 200, "MissingSchema"),
    ],
)
def test_a_lost_message_is_an_error_that_keeps_the_url_secret(
    channel, monkeypatch, caplog, capfd, url, status, problem
):
    caplog.set_level(logging.DEBUG)
    channel.statuses = [status]
    address = url.format(server=channel.url, closed=free_port(), secret=SECRET)
    monkeypatch.setenv("RKI_WEBHOOK_URL", address)
    with pytest.raises(Exception, match=f"not delivered: {problem}") as raised:
        report(dg.Failure("Refused."))
    shown = [*traceback.format_exception(raised.value), caplog.text, *capfd.readouterr()]
    assert SECRET not in "".join(shown)
