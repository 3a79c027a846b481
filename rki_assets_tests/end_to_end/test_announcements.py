"""The feed and the webhook, on a simulated series in which a region falls silent."""

import shutil
import signal

import pytest

from rki_assets_tests import killer
from rki_assets_tests.end_to_end.servers import SECRET, webhook
from rki_assets_tests.wards import TITLE, Wards

pytestmark = pytest.mark.slow


@pytest.fixture
def channel():
    with webhook() as server:
        yield server


@pytest.fixture
def wards(tmp_path, channel, built_once):
    """After a first load, which holds Bremen's silence and its end."""

    def load(root):
        Wards(root, channel.url).serve(*range(22, 28)).cli("series")
        assert channel.messages == []

    shutil.copytree(built_once("wards", load), tmp_path, dirs_exist_ok=True)
    return Wards(tmp_path, channel.url)


def heard(channel):
    return [message["text"].splitlines()[2].rpartition(": ")[2] for message in channel.messages]


def test_each_new_signal_is_posted_once_and_no_history(wards, channel):
    assert len(wards.sql("FROM gold.signals")) == 2
    wards.serve(20, 21).cli("series")
    assert channel.messages == []
    for week in (28, 29, 30):
        wards.serve(week).cli("series")
    wards.cli("series", "--force")
    wards.folder.warehouse.unlink()
    wards.cli("series")
    assert heard(channel) == ["Reports are missing (Hessen)", "Reports have resumed (Hessen)"]
    text = channel.messages[0]["text"]
    assert "SIMULATED" in text and "Hessen: 0 on average since 21 Jul 2024" in text
    assert text.count("`") == 6 and not any(markup in text for markup in ("<", ">", "@all"))


def test_a_load_of_many_weeks_posts_only_the_last_four(wards, channel):
    wards.serve(*range(28, 38)).cli("series")
    assert heard(channel) == ["Reports have resumed (Berlin)"]


def test_the_feed_has_every_signal_as_text_under_ids_that_last(wards, tmp_path):
    first = wards.feed()
    assert [(one.tags[0].term, one.updated[:10]) for one in first.entries] == [
        ("reports_resumed", "2024-07-11"),
        ("reports_missing", "2024-06-27"),
    ]
    title = first.entries[1].title_detail
    assert title.type == "text/plain"
    assert title.value == f"SIMULATED: {TITLE[:-1]} : Reports are missing (Bremen)"
    assert all(first.feed.get(name) for name in ("id", "title", "updated", "author"))
    german = wards.feed("signals.de.atom")
    assert german.entries[1].title.endswith(": Meldungen fehlen (Bremen)")
    assert "Bremen: im Mittel 0 seit dem 23. Juni 2024" in german.entries[1].summary
    assert german.entries[1].link.endswith("indicator=ward_cases&region=04&lang=de")

    wards.folder.warehouse.unlink()
    shutil.rmtree(wards.folder.published)
    wards.serve(28).cli("series")
    newest, *earlier = (one.id for one in wards.feed().entries)
    assert earlier == [one.id for one in first.entries] and newest not in earlier

    other = Wards(tmp_path / "other", "").serve(*range(22, 28))
    other.cli("series")
    ids = [one.id for feed in (first, german, other.feed()) for one in (feed.feed, *feed.entries)]
    assert len(set(ids)) == len(ids) == 9


def test_a_refused_post_fails_no_run_and_is_made_by_the_next(wards, channel):
    channel.statuses = [503, 200]
    output = wards.serve(28).cli("series")
    assert "not delivered: HTTP 503" in output and SECRET not in output
    wards.cli("series")
    wards.cli("series")
    assert heard(channel) == ["Reports are missing (Hessen)"] * 2


def test_a_post_whose_connection_is_closed_unread_is_made_by_the_next_run(wards, channel):
    channel.hang_ups = 1
    assert "not delivered" in wards.serve(28).cli("series")
    assert channel.messages == []
    for _ in range(2):
        wards.cli("series")
    assert heard(channel) == ["Reports are missing (Hessen)"]


def test_a_kill_before_the_answer_repeats_that_post_alone(wards, channel):
    process = wards.serve(28, 29, 30).start("rki-assets", "series")
    channel.before_answering = process.kill
    process.communicate()
    assert (process.returncode, len(channel.messages)) == (-signal.SIGKILL, 1)
    channel.before_answering = lambda: None
    wards.cli("series")
    first, *others, killed_job = heard(channel)
    assert (others, killed_job) == ([first, "Reports have resumed (Hessen)"], "refresh")
    assert "The process of this run is gone." in channel.messages[-1]["text"]


def test_a_kill_at_any_of_the_last_steps_loses_nothing(wards, channel, tmp_path):
    def victim(name):
        shutil.copytree(wards.folder.root, tmp_path / name / "data")
        channel.messages.clear()
        return Wards(tmp_path / name, channel.url).serve(*range(22, 29))

    _, steps = killer.killed_at(0, victim("whole"), "series")
    for step in range(steps - 3, steps + 1):
        project = victim(str(step))
        assert killer.killed_at(step, project, "series")[0] == -signal.SIGKILL
        project.cli("series")
        assert set(heard(channel)) - {"refresh"} == {"Reports are missing (Hessen)"}, step


@pytest.mark.parametrize("had_one", [True, False])
def test_a_run_without_the_webhook_leaves_its_signals_to_one_that_has_it(
    tmp_path, channel, request, had_one
):
    if had_one:
        request.getfixturevalue("wards")
    else:
        Wards(tmp_path, "").serve(27).cli("series")
    Wards(tmp_path, "").serve(28).cli("series")
    Wards(tmp_path, channel.url).cli("series")
    assert heard(channel) == ["Reports are missing (Hessen)"] * had_one
