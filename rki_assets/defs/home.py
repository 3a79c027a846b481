"""The Dagster home that the command line and the UI share, so that both see every run."""

import re
import shutil
from pathlib import Path

from rki_assets.errors import PlainError
from rki_assets.settings import Settings
from rki_assets.storage.staging import move_into_place, staging_folder

PACKAGE = Path(__file__).parent.parent


def dagster_home(settings: Settings) -> Path:
    """`DAGSTER_HOME` if it is set, else a folder beside the data. Its own settings are kept."""
    home = Path(settings.dagster_home or settings.folder.root / "dagster").expanduser().resolve()
    # Dagster puts the path into a URL unescaped.
    if special := re.search(r"\?|%[0-9a-fA-F]{2}", str(home)):
        raise PlainError(f"Dagster cannot keep its runs in {home}, as the path holds {special[0]}.")
    provide_settings(home, PACKAGE / "dagster.yaml")
    return home


def provide_settings(home: Path, defaults: Path) -> None:
    """Gives a home its dagster.yaml, unless it has one."""
    if not (home / "dagster.yaml").exists():
        with staging_folder(home) as staging:
            staged = Path(shutil.copyfile(defaults, staging / "dagster.yaml"))
            move_into_place(staged, home / "dagster.yaml")
