import shutil

import pytest

from rki_assets.sources import git
from rki_assets_tests.series.git_server import serving_git
from rki_assets_tests.series.versions import Store


@pytest.fixture(scope="session")
def empty_warehouse(tmp_path_factory):
    """Copying one is several times quicker than creating it."""
    with Store(tmp_path_factory.mktemp("empty")).database as database:
        database.connection.execute("CHECKPOINT")
    return database.path


@pytest.fixture
def stores(tmp_path, empty_warehouse):
    made = []

    def make():
        made.append(Store(tmp_path / str(len(made))))
        # With the note that the file is as we left it, which spares reading it through.
        shutil.copytree(empty_warehouse.parent, made[-1].folder.root)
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
