"""All that the command works out for a file."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from rki_assets.errors import PlainError
from rki_assets.forecast_file.backtest import MOST_GROUPS, Backtest, backtest
from rki_assets.forecast_file.notes import Note, note
from rki_assets.forecast_file.reading.curves import FileCurves
from rki_assets.forecast_file.reading.weekly import as_day
from rki_assets.forecast_file.versions import Versions, newest_version
from rki_assets.models.forecasting.companion import FINAL_AFTER, WithCompanion
from rki_assets.models.forecasting.ensemble import Ensemble
from rki_assets.models.forecasting.groups import InGroups, fitted, part_of
from rki_assets.models.forecasts import Model, on_one_thread
from rki_assets.models.outlook import outlook, outlooks
from rki_assets.models.snapshot import Snapshot, Stratum
from rki_assets.models.stored import Forecasts, Nowcasts
from rki_assets.models.versions import stratum_of_each
from rki_assets.sources.progress import progress_bar


class Companion(NamedTuple):
    name: str
    versions: pd.DataFrame
    """As `Data.versions` gives them."""


@dataclass(frozen=True)
class Answer:
    file: FileCurves
    values: pd.DataFrame
    """The file's newest version."""
    forecasts: pd.DataFrame
    """As `rki_assets.forecast` gives them, for the one day."""
    outlook: pd.DataFrame
    """As `rki_assets.outlook` gives it, but for rare curves."""
    companions_outlook: pd.DataFrame | None
    """Where the file has too few winters for one of its own."""
    backtest: Backtest
    about_companion: list[Note]


@dataclass(frozen=True)
class _Counted:
    """A model that reports each of its fits, which take most of the time."""

    model: Model
    report: Callable[[], object]

    def __call__(self, snapshot: Snapshot) -> pd.DataFrame:
        return self.fit(snapshot)(snapshot)

    def fit(self, snapshot: Snapshot) -> Model:
        self.report()
        return fitted(self.model, snapshot)


def answer(file: FileCurves, companion: Companion | None = None) -> Answer:
    versions = Versions.of(file.rows, file.unit_kind)
    now = versions.archive.as_of(file.day)
    assert now
    helped = companion and WithCompanion(companion.versions)
    with on_one_thread(), progress_bar(desc="Forecasting", unit=" fits") as bar:
        model = InGroups(_Counted(helped or Ensemble(), bar.update), file.diseases)
        groups = model.groups(now)
        bar.reset(len(groups))
        forecasts = versions.forecasts([file.day], model)
        if forecasts["q50"].isna().all():
            weeks = (
                f"{now.dates.size} weeks, from {as_day(now.dates[0])} to {as_day(now.dates[-1])}"
            )
            reasons = " ".join(forecasts["reason"].unique())
            raise PlainError(f"No forecast can be made. {reasons} The file has {weeks}.")
        peaks = _outlook(Nowcasts(versions.nowcasts).added_to(now), forecasts, groups)
        groups = groups[:MOST_GROUPS]
        bar.set_description("Backtest")
        # A year has five periods, each with a fit of its own.
        bar.reset(5 * len(groups))
        tested = [stratum for group in groups for stratum in group] or now.strata
        record = backtest(file, versions, tested, model)
    about = _about(companion, helped, now) if companion and helped else []
    say, borrowed = helped.say(now) if helped else None, None
    if companion and say is not None and say.any() and not peaks["peak_q50"].notna().any():
        borrowed = outlook(companion.versions, FINAL_AFTER, as_of=as_day(file.day))
        borrowed = borrowed.assign(name=companion.name)
    return Answer(file, newest_version(file.rows), forecasts, peaks, borrowed, record, about)


def _outlook(now: Snapshot, forecasts: pd.DataFrame, groups: list[list[Stratum]]) -> pd.DataFrame:
    """Group by group, so that no curve takes its holidays from one that is unrelated."""
    strata = pd.Series(stratum_of_each(forecasts))
    found = [
        outlooks([part_of(now, one)], Forecasts(forecasts[strata.isin(one)])) for one in groups
    ]
    return (
        pd.concat(found, ignore_index=True)
        if found
        else pd.DataFrame(columns=["peak_q50", "reason"])
    )


def _about(companion: Companion, model: WithCompanion, now: Snapshot) -> list[Note]:
    name, say, known = companion.name, model.say(now), model.as_of(now.day)
    if say is None or known is None:
        return [note("{name} had no recent weeks on that day, so it is not used.", name=name)]
    say = say[now.history.is_usable]
    if not say.any():
        return [
            note("The file has not risen and fallen with {name}, so that is not used.", name=name)
        ]
    said = [
        note(
            "{name} helps, as it was published on {day}. Its weight is {share}%.",
            name=name,
            day=as_day(known.day),
            share=round(100 * say.mean()),
        )
    ]
    if companion.versions.attrs.get("simulated"):
        said.append(note("That series is simulated. Do not quote this forecast."))
    return said + [note("{text}", text=text) for text in companion.versions.attrs.get("errata", ())]
