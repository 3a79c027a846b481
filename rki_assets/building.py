"""What a user's own assets need from ours. docs/own-series.md shows how."""

from rki_assets.defs.infections.layers import publication_days
from rki_assets.storage.io_managers import PUBLISH

__all__ = ["PUBLISH", "publication_days"]
