"""The webhook, with real failed runs and a server on loopback."""

import logging
import traceback
from datetime import timedelta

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


def history_of(project):
    return dg.DagsterInstance.from_config(str(project.folder.root / "dagster"))


def test_the_command_posts_a_failed_run_and_the_sensor_does_not_repeat_it(project, channel):
    project.publish(DAYS[0], project.rows(DAYS[0])[:50])
    output = project.error("run", DAYS[0])
    assert len(channel.messages) == 1
    with history_of(project) as instance:
        run = report_last_run(instance)

    (message,) = channel.messages
    heading, _, job, reason, _ = message["text"].splitlines()
    assert heading == f"rki-assets: run {run.run_id[:8]} failed."
    assert job == f"load_day for {DAYS[0]}"
    assert "counties are missing" in reason
    assert reason in output


def test_the_command_does_not_repeat_what_the_sensor_posted_first(project, channel, monkeypatch):
    post_due = alerts.post_due

    def after_the_sensor(instance, url):
        report_last_run(instance)
        assert len(channel.messages) == 1
        post_due(instance, url)

    monkeypatch.setattr(alerts, "post_due", after_the_sensor)
    project.file(DAYS[0]).unlink()
    project.error("run", DAYS[0])
    assert len(channel.messages) == 1


@pytest.mark.parametrize("by", ["command", "sensor"])
def test_a_failure_whose_post_was_lost_is_posted_later(project, channel, monkeypatch, by):
    channel.hang_ups = 3
    for day in DAYS[:2]:
        project.file(day).unlink()
    assert "not delivered" in project.error("run", DAYS[0])
    assert channel.messages == []
    if by == "command":
        project.error("run", DAYS[1])
    else:
        with history_of(project) as instance:
            for wait, posted in ((timedelta(hours=1), 0), (timedelta(microseconds=1), 1)):
                monkeypatch.setattr(alerts, "_SENSOR_RETRIES_AFTER", wait)
                resources = {"settings": Settings.from_environment()}
                context = dg.build_sensor_context(instance=instance, resources=resources)
                alerts.report_failure.evaluate_tick(context)
                assert len(channel.messages) == posted
    jobs = [message["text"].splitlines()[2] for message in channel.messages]
    assert jobs == [f"load_day for {day}" for day in DAYS[: 2 if by == "command" else 1]]


def test_a_command_that_fails_before_any_run_posts_too(project, channel, tmp_path):
    (empty := tmp_path / "empty").mkdir()
    output = project.error("run", "--source", empty)
    heading, _, reason, _ = channel.messages.pop()["text"].splitlines()
    assert (heading, channel.messages) == ("rki-assets: a command failed.", [])
    assert str(empty) in reason and reason in output


def test_a_re_execution_is_posted_although_it_inherits_the_tags(channel):
    with dg.DagsterInstance.ephemeral() as instance:
        tags = {}
        for _ in range(2):
            instance.report_run_failed(instance.add_run(dg.DagsterRun("daily", tags=tags)))
            tags = instance.get_run_by_id(report_last_run(instance).run_id).tags
    assert len(channel.messages) == 2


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
