"""What was published as a forecast stays as it was. The versions are made up, and pose as real."""

import json
import shutil
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta

import pytest

import rki_assets
from rki_assets.publishing import build
from rki_assets.series.gold import issued
from rki_assets.series.gold.forecasts import FORECASTS
from rki_assets.series.silver import removal
from rki_assets.storage.derived import Derived, Update
from rki_assets.warehouse import issued_copy
from rki_assets.warehouse.opening import Warehouse
from rki_assets_tests.series.versions import DAYS, notified, text
from rki_assets_tests.support import Project, fetch, files_of

pytestmark = pytest.mark.slow

LEVELS = {
    "q025": 0.025,
    "q10": 0.1,
    "q25": 0.25,
    "q50": 0.5,
    "q75": 0.75,
    "q90": 0.9,
    "q975": 0.975,
}
ROWS = "FROM gold.issued_forecasts"
ISSUES = f"""SELECT DISTINCT publication_date, issued_at::DATE, is_live {ROWS}
    WHERE indicator = 'rsv_cases' ORDER BY ALL"""


def thursday(week):
    return DAYS[0] + timedelta(weeks=week)


class Weekly(Project):
    def __init__(self, root):
        super().__init__(root / "data", root / "source")
        self.environment["RKI_SERIES_SOURCE"] = str(self.source)

    def serve(self, *weeks, suffix=""):
        (self.source / "rsv").mkdir(parents=True, exist_ok=True)
        for week in weeks:
            file = self.source / "rsv" / f"{thursday(week)}{suffix}.tsv"
            file.write_text(text(notified(week, weeks=30)))
        return self

    def run_on(self, day, *options, hour=9):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(issued, "now", lambda: datetime.combine(day, time(hour)))
            return self.cli("series", "rsv", *options)

    def issued(self, kind="forecasts"):
        """The rows, which the warehouse and both published files must agree on."""
        rows = set(self.sql(query := f"FROM gold.issued_{kind}"))
        assert set(fetch(self.folder.published_database, query)) == rows
        assert set(self.sql(f"FROM '{self.folder.published}/gold/issued_{kind}.parquet'")) == rows
        return rows

    def version(self):
        package = json.loads((self.folder.published / "datapackage.json").read_text())
        return package["rki_assets"]["version"]

    def newest_entry(self):
        return (self.folder.published / "CHANGELOG.md").read_text().split("## ")[1]


@contextmanager
def other_model(factor):
    """New code for the forecasts, whose quantiles are so many times the old ones."""
    compute, version = FORECASTS.compute, Derived.code_version.fget

    def scaled(db, changes):
        update = compute(db, changes)
        pieces = (one.assign(**{q: one[q] * factor for q in LEVELS}) for one in update.pieces)
        return Update(pieces, update.outdated, update.states)

    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(vars(FORECASTS), "compute", scaled)
        changed = property(lambda one: f"times {factor}" if one is FORECASTS else version(one))
        patch.setattr(Derived, "code_version", changed)
        yield


@pytest.fixture(scope="module")
def three_weeks_once(built_once):
    """Weeks 0 and 1 loaded together, and week 2 on the last day on which it is live."""

    def load(root):
        project = Weekly(root)
        project.serve(0, 1).run_on(thursday(1))
        shutil.copyfile(project.folder.warehouse, root / "backup")
        project.serve(2).run_on(thursday(3))

    return built_once("three_weeks", load)


@pytest.fixture
def weekly(three_weeks_once, tmp_path):
    return Weekly(shutil.copytree(three_weeks_once, tmp_path / "weekly"))


def test_no_issued_row_changes_with_the_model_a_withdrawal_force_or_a_restore(weekly):
    first, outlooks = weekly.issued(), weekly.issued("outlooks")
    assert {row[3] for row in outlooks} == {thursday(1), thursday(2)}
    assert weekly.sql(ISSUES) == [
        (thursday(1), thursday(1), True),
        (thursday(2), thursday(3), True),
    ]
    own = f"SELECT {issued.FIGURES} FROM gold.{{}}_forecasts WHERE publication_date > '{DAYS[0]}'"
    assert set(weekly.sql(own.format("issued"))) == set(weekly.sql(own.format("indicator")))

    with other_model(2):
        weekly.run_on(thursday(3) + timedelta(1))
        assert weekly.sql(ISSUES)[2:] == [(thursday(2), thursday(3) + timedelta(1), False)]
        weekly.serve(3).run_on(thursday(3) + timedelta(2))
        kept = weekly.issued()
        assert {row[-2].partition("+")[2] for row in kept - first} == {"times 2"}
        assert kept > first
        assert weekly.issued("outlooks") > outlooks
        outlooks = weekly.issued("outlooks")

        weekly.run_on(thursday(4), "--withdraw")
        assert weekly.sql("SELECT max(publication_date) FROM gold.indicator_forecasts") == [
            (thursday(2),)
        ]
        assert weekly.issued() == kept
        weekly.folder.warehouse.unlink()
        assert "Restored it" in weekly.run_on(thursday(4), "--force")
        assert weekly.issued() == kept
        assert weekly.issued("outlooks") >= outlooks


@pytest.mark.filterwarnings("ignore::rki_assets.ErratumWarning")
def test_scores_take_the_first_issue_and_keep_the_backtest_apart(weekly):
    place = "(indicator, region_id, age_group, horizon) = ('rsv_cases', '00', 'all', 1)"
    [quantiles] = weekly.sql(
        f"SELECT {', '.join(LEVELS)} {ROWS} WHERE {place} AND publication_date = '{thursday(2)}'"
    )
    with other_model(2):
        weekly.run_on(thursday(3), hour=10)
        weekly.serve(*range(3, 10)).run_on(thursday(11))
    scores = rki_assets.open(weekly.folder.root).sql(
        f"FROM gold.indicator_forecast_scores WHERE {place} ORDER BY publication_date"
    )
    assert list(scores.is_live) == [False, True, True, False]
    # Germany's cases for all ages in the week after that version, as version 7 has them.
    week = notified(7, weeks=30)
    outcome = next(
        int(row[4]) for row in week if row[:4] == ["2025-W04", "Deutschland", "00", "00+"]
    )
    losses = [
        max(level * (outcome - value), (1 - level) * (value - outcome))
        for level, value in zip(LEVELS.values(), quantiles, strict=True)
    ]
    assert scores.wis[2] == pytest.approx(2 * sum(losses) / 7)
    first = f"{place} AND publication_date = '{thursday(0)}'"
    assert weekly.sql(f"SELECT q50 FROM gold.indicator_forecasts WHERE {first}") == [
        (scores.q50[0],)
    ]

    live, backtest = weekly.cli("score", "rsv_cases", "--forecasts").split("\n\n")
    assert "live_forecasts" in live and "backtest_forecasts" in backtest
    # Three weeks ahead of version 1 have an outcome, and two of version 2.
    assert live.splitlines()[2].split()[:4] == ["rsv_cases", "Germany", "all", "5"]
    theirs = scores.assign(model="theirs").drop(columns="is_live")
    theirs.to_csv(weekly.source / "theirs.csv", index=False)
    tables = weekly.cli("score", "rsv_cases", "--against", weekly.source / "theirs.csv")
    for table, record in zip(tables.split("\n\n"), ("as issued live", "a backtest"), strict=True):
        assert f"2 common rows. Ours are {record}." in table
        rows = {name: numbers for name, *numbers in map(str.split, table.splitlines())}
        assert rows["theirs"] == rows["rki-assets"]


def test_only_code_that_changes_figures_makes_a_version(weekly):
    version, rows = weekly.version(), weekly.issued()
    with other_model(1):
        weekly.run_on(thursday(3))
        assert (weekly.version(), weekly.issued()) == (version, rows)
    [(count,)] = weekly.sql("SELECT count(q50) FROM gold.indicator_forecasts")
    line = f"New code changed figures of the same data. Rows: gold.indicator_forecasts ({count:,})."
    with other_model(2):
        weekly.run_on(thursday(3))
        assert weekly.version() == version + 1
        assert line in weekly.newest_entry()
        files = files_of(weekly.folder.published)
        weekly.run_on(thursday(4))
        assert files_of(weekly.folder.published) == files
    with other_model(3):
        weekly.serve(3).run_on(thursday(4))
        assert weekly.version() == version + 2
        assert line in weekly.newest_entry()
    with other_model(3.0):
        weekly.serve(4).run_on(thursday(4))
        assert "New code" not in weekly.newest_entry()


def stop(*_):
    raise OSError("No space left on device")


def test_a_forecast_that_was_not_published_is_not_issued(weekly, monkeypatch):
    before = weekly.issued()
    with monkeypatch.context() as patch, other_model(2), pytest.raises(AssertionError):
        patch.setattr(build, "swap_in", stop)
        weekly.serve(3).run_on(thursday(3))
    assert set(weekly.sql(f"{ROWS} WHERE issued_at IS NOT NULL")) == before
    weekly.run_on(thursday(5))
    assert weekly.sql(ISSUES)[2:] == [(thursday(3), thursday(5), False)]
    assert "times 2" not in {row[-2].partition("+")[2] for row in weekly.issued()}


def test_a_run_that_ends_just_after_publishing_has_issued_its_forecast(weekly, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(AssertionError):
        patch.setattr(build.users_files, "drop_carried", stop)
        weekly.serve(3).run_on(thursday(3))
    published = set(fetch(weekly.folder.published_database, ROWS))
    weekly.run_on(thursday(5))
    assert weekly.issued() == published
    assert weekly.sql(ISSUES)[2:] == [(thursday(3), thursday(3), True)]


ACCIDENTS = {
    "an older warehouse": lambda one: shutil.copyfile(
        one.folder.root.parent / "backup", one.folder.warehouse
    ),
    "only published.previous/ has a database": lambda one: (
        one.folder.warehouse.unlink(),
        one.folder.published_database.write_text("damaged"),
    ),
    "no published/": lambda one: shutil.rmtree(one.folder.published),
    "edited rows": lambda one: one.change(
        f"UPDATE gold.issued_forecasts SET q975 = 1e6; DELETE {ROWS} WHERE horizon = 2"
    ),
    "lost rows, and a damaged file": lambda one: (
        one.change(f"DELETE {ROWS}"),
        (one.folder.published / "gold" / "issued_forecasts.parquet").write_text("damaged"),
    ),
}


@pytest.mark.parametrize("accident", ACCIDENTS)
def test_the_record_outlasts(weekly, accident):
    before = weekly.issued()
    ACCIDENTS[accident](weekly)
    weekly.run_on(thursday(9))
    assert weekly.issued() == before


def test_rows_outlast_their_indicator_and_go_only_with_their_series(weekly):
    count = len(weekly.issued())
    weekly.change("DELETE FROM gold.indicators; DELETE FROM gold.indicator_forecasts")
    with Warehouse(weekly.folder) as warehouse:
        db = warehouse.connection
        assert (issued.FORECASTS.is_stale(db), len(db.sql(ROWS))) == (False, count)
        db.execute(f"DELETE {ROWS}; DELETE FROM gold.series_publications")
        issued_copy.catch_up(weekly.folder, db)
        assert len(db.sql(ROWS)) == 0


def test_rows_follow_an_indicator_that_gives_its_name_up(weekly):
    before = {row[1:] for row in weekly.issued()}
    with Warehouse(weekly.folder) as warehouse:
        db = warehouse.connection
        removal.give_way(db, "rsv", "rsv_cases")
        db.execute("""INSERT INTO gold.indicators
            SELECT * REPLACE ('rsv_cases' AS indicator, 'other' AS series)
            FROM gold.indicators LIMIT 1""")
        issued_copy.catch_up(weekly.folder, db)
    rows = weekly.sql(ROWS)
    assert {row[0] for row in rows} == {"rsv_cases_yours", "rsv_incidence"}
    assert {row[1:] for row in rows} == before


def test_simulated_data_is_never_live(tmp_path):
    project = Weekly(tmp_path).serve(0, suffix="_simulated")
    project.run_on(thursday(0))
    assert project.sql(ISSUES) == [(date(2025, 1, 9), date(2025, 1, 9), False)]
