"""The schedule and sensors against a server with GitHub's rate limit, on a fake clock."""

import lzma
from datetime import datetime, timedelta
from itertools import count

import dagster as dg
import pytest

from rki_assets import days
from rki_assets.cli.run import run
from rki_assets.defs.infections import automation
from rki_assets.infections.raw import source
from rki_assets.infections.simulate import simulate
from rki_assets.runs.case_file import DayOptions
from rki_assets.runs.execution import with_settings
from rki_assets.runs.launcher import Launcher
from rki_assets.settings import Settings
from rki_assets.sources import download
from rki_assets_tests.server import Answer
from rki_assets_tests.support import Project, doubled, fetch, totals

pytestmark = pytest.mark.slow
FIRST = datetime(2025, 3, 1).date()
ALL_DAYS = days.between(FIRST, FIRST + timedelta(37))


class World:
    """RKI's two servers, the clock, and what Dagster's daemon does."""

    def __init__(self, server, project):
        self.server, self.project = server, project
        self.now = datetime(*ALL_DAYS[33].timetuple()[:3], 12, tzinfo=days.BERLIN)
        self.asked_at, self.throttled, self.etags = [], 0, count()
        self.cursor, self.keys, self.runs = None, set(), []
        self.settings = Settings(project.folder.root, totals=f"{server.url}/totals")
        self.official = {}
        server.gate = self.gate

    def gate(self):
        if sum(self.now - at < timedelta(hours=1) for at in self.asked_at) >= 60:
            self.throttled += 1
            return Answer(status=429)
        self.asked_at.append(self.now)
        for path, (answer,) in self.server.answers.items():
            if path.startswith("/blob"):
                answer.headers["ETag"] = str(next(self.etags))
        return None

    def sleep(self, seconds):
        self.now += timedelta(seconds=seconds)

    def time(self):
        return self.now.timestamp()

    def publish(self, day):
        name = f"/archive/{day}_Deutschland_SarsCov2_Infektionen.csv.xz"
        self.server.answers[name] = [Answer(status=302, headers={"Location": f"/blob/{day}"})]
        self.server.answers[f"/blob/{day}"] = [
            Answer(lzma.compress(self.project.file(day).read_bytes(), preset=0))
        ]
        self.server.answers[f"/main/{day}/Aktuell_Deutschland_SarsCov2_Infektionen.csv"] = [
            Answer(b"410 MB")
        ]

    def publish_totals(self, day, rows):
        self.official[day] = totals(rows)
        lines = [f"{day},{cases},{deaths}" for day, (cases, deaths) in self.official.items()]
        text = "\n".join(["Berichtsdatum,Faelle_gesamt,Todesfaelle_gesamt", *lines])
        self.server.answers["/totals"] = [Answer(text.encode())]

    def pass_hours(self, hours):
        """Returns the jobs that were run, and the requests made in each hour."""
        start, before = self.now, len(self.runs)
        while self.now < start + timedelta(hours=hours):
            self.sleep(900)
            if (self.now.hour, self.now.minute // 15) == (7, 3):
                context = dg.build_schedule_context(scheduled_execution_time=self.now)
                self.launch(automation.every_morning(context, settings=self.settings))
            if self.now.minute // 15 % 2 == 0:
                context = dg.build_sensor_context(cursor=self.cursor)
                result = automation.late_or_replaced(context, settings=self.settings)
                assert result.run_requests or result.skip_reason
                self.cursor = result.cursor or self.cursor
                for request in result.run_requests or ():
                    self.launch(request)
        hour = timedelta(hours=1)
        asked = [
            sum(start + n * hour < at <= start + (n + 1) * hour for at in self.asked_at)
            for n in range(hours)
        ]
        return self.runs[before:], asked

    def launch(self, request):
        if isinstance(request, dg.SkipReason) or request.run_key in self.keys:
            return
        self.keys |= {request.run_key} - {None}
        job = request.job_name or "daily"
        result = (
            with_settings(self.settings)
            .resolve_job_def(job)
            .execute_in_process(
                request.run_config,
                partition_key=request.partition_key,
                asset_selection=request.asset_selection,
                raise_on_error=False,
            )
        )
        self.runs.append((job, request.partition_key, result.success))


@pytest.fixture
def world(server, tmp_path, monkeypatch):
    simulate(tmp_path / "source", len(ALL_DAYS), cases_a_day=30, first=FIRST)
    world = World(server, Project(tmp_path / "data", tmp_path / "source"))
    world.project.environment |= {"RKI_SOURCE": "", "RKI_TOTALS": world.settings.totals}
    monkeypatch.setattr(source, "ARCHIVE", f"{server.url}/archive")
    monkeypatch.setattr(source, "MAIN_REPOSITORY", f"{server.url}/main")
    for module in (download, automation):
        monkeypatch.setattr(module, "time", world)
    monkeypatch.setattr(days, "datetime", type("Clock", (), {"now": lambda _: world.now}))
    return world


def test_a_backfill_a_day_unattended_the_end_and_a_resumption(world, capsys):
    project = world.project
    for day in ALL_DAYS[:34]:
        world.publish(day)
        world.publish_totals(day, project.rows(day))
    output = project.cli("run", ALL_DAYS[0], ALL_DAYS[33])
    assert "Loaded: 34" in output
    assert "limits requests" in output
    world.sleep(3600 - world.now.minute * 60)
    throttled = world.throttled

    # Each answer has another ETag. The next morning RKI is late, and its totals later still.
    runs, asked = world.pass_hours(21)
    assert runs == []
    assert max(asked) <= 10
    late, good = ALL_DAYS[34], project.rows(ALL_DAYS[34])
    world.publish(late)
    assert world.pass_hours(2)[0] == [("daily", str(late), True)]
    world.publish_totals(late, good)
    assert world.pass_hours(1)[0] == [("load_day", str(late), True)]
    # What the sensor unfinished_work does next.
    with Launcher(world.settings) as launcher:
        assert launcher.finish() is None
    agreeing = "SELECT count(*), count_if(agrees_with_rki) FROM gold.publications"
    assert fetch(project.folder.published_database, agreeing) == [(35, 35)]

    # An older day is replaced, by a bad file: it is noticed within a day, and fetched once.
    project.publish(ALL_DAYS[30], doubled(project.rows(ALL_DAYS[30])))
    world.publish(ALL_DAYS[30])
    assert world.pass_hours(18)[0] == [("daily", str(ALL_DAYS[30]), False)]

    world.sleep(200 * 86400)
    runs, asked = world.pass_hours(3)
    assert runs == [("refresh", None, True)]
    assert max(asked) <= 10
    # The case file's half of a bare `run`, whose other half would ask RKI for the series.
    run(world.settings, None, None, DayOptions())
    assert f"that of {late}: none has come since" in capsys.readouterr().out
    assert fetch(project.folder.published_database, agreeing) == [(35, 35)]

    today = world.now.date()
    simulate(project.source, 1, cases_a_day=30, first=today)
    world.publish(today)
    assert [launched[:2] for launched in world.pass_hours(1)[0]] == [("daily", str(today))]
    assert world.throttled == throttled > 0
    served = [path for path, _ in world.server.requests if path.startswith("/main")]
    assert not any(str(day) in path for day in ALL_DAYS[:34] for path in served)


def test_a_throttled_sensor_starts_nothing_and_keeps_quiet(world):
    world.publish(ALL_DAYS[33])
    world.server.gate = lambda: Answer(status=429, headers={"Retry-After": 3000})
    assert world.pass_hours(1)[0] == []
    assert len(world.server.requests) == 1
