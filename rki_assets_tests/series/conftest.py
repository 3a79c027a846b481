import pytest

from rki_assets.sources import git
from rki_assets_tests.series.git_server import serving_git
from rki_assets_tests.series.versions import Store


@pytest.fixture
def stores(tmp_path):
    made = []

    def make():
        made.append(Store(tmp_path / str(len(made))))
        return made[-1]

    yield make
    for store in made:
        store.database.close()


@pytest.fixture
def store(stores):
    return stores()


@pytest.fixture
def github(tmp_path, monkeypatch):
    monkeypatch.setattr(git, "PAUSES_SECONDS", (0, 0))
    with serving_git(tmp_path / "repositories") as server:
        yield server
