import shutil

import duckdb
import pytest

from rki_assets.report.page import render


@pytest.fixture
def report_after(demo_folder, tmp_path):
    """The demo's report, rendered after some SQL has changed a copy of its tables."""

    def report(changes):
        copy = shutil.copyfile(demo_folder.published_database, tmp_path / "rki.duckdb")
        with duckdb.connect(str(copy)) as db:
            db.execute(changes)
            path = tmp_path / "report.html"
            path.write_text(render(db), encoding="utf-8")
        return path

    return report


@pytest.fixture
def visit(page):
    """Opens a report offline. Any request, console warning or script error fails the test."""
    problems = []

    def visit(path):
        page.context.set_offline(True)
        page.on("request", lambda sent: sent.url == path.as_uri() or problems.append(sent.url))
        page.on("console", lambda said: said.type in ("error", "warning") and problems.append(said))
        page.on("pageerror", lambda error: problems.append(error))
        page.goto(path.as_uri())
        page.locator("#map[aria-busy=false]").wait_for()
        page.locator("[aria-busy=true]").first.wait_for(state="detached")
        return page

    yield visit
    assert problems == []
