"""What a user's own assets need from ours. docs/own-series.md shows how."""

from rki_assets.defs.infections.common import publication_days
from rki_assets.defs.io_managers.warehouse import PUBLISH

__all__ = ["PUBLISH", "publication_days"]
