"""The files of forecast hubs: writing ours, and reading other teams'. docs/hubs.md shows how."""

from rki_assets.hubs.layouts import LEVELS
from rki_assets.hubs.submissions import submission

__all__ = ["LEVELS", "submission"]
