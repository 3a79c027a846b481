"""RKI's surveillance data with every version, checked and nowcast. docs/api.md shows how to ask."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rki_assets.api.data import Data, open
    from rki_assets.api.errata import ErratumWarning
    from rki_assets.api.loading import load, load_series
    from rki_assets.errors import PlainError
    from rki_assets.infections.simulate import simulate
    from rki_assets.models.forecasting.companion import WithCompanion
    from rki_assets.models.forecasting.ensemble import Ensemble
    from rki_assets.models.forecasting.flat import Flat
    from rki_assets.models.forecasts import forecast
    from rki_assets.models.nowcasts import nowcast
    from rki_assets.models.outlook import outlook
    from rki_assets.models.paths import paths
    from rki_assets.models.sampling.waves import Waves
    from rki_assets.models.scores import score
    from rki_assets.models.snapshot import Snapshot

__all__ = [
    "Data",
    "Ensemble",
    "ErratumWarning",
    "Flat",
    "PlainError",
    "Snapshot",
    "Waves",
    "WithCompanion",
    "forecast",
    "load",
    "load_series",
    "nowcast",
    "open",
    "outlook",
    "paths",
    "score",
    "simulate",
]

# Each is imported when it is first used, so that a command starts at once.
_MODULES = {
    "Data": "api.data",
    "Ensemble": "models.forecasting.ensemble",
    "ErratumWarning": "api.errata",
    "Flat": "models.forecasting.flat",
    "PlainError": "errors",
    "Snapshot": "models.snapshot",
    "Waves": "models.sampling.waves",
    "WithCompanion": "models.forecasting.companion",
    "forecast": "models.forecasts",
    "load": "api.loading",
    "load_series": "api.loading",
    "nowcast": "models.nowcasts",
    "open": "api.data",
    "outlook": "models.outlook",
    "paths": "models.paths",
    "score": "models.scores",
    "simulate": "infections.simulate",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
