"""`rki-assets forecast FILE`: how long it takes, and how much a companion helps."""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from stopwatch import CLI, Bench

import rki_assets
from rki_assets.models.forecasting.groups import InGroups
from rki_assets.models.forecasts import Model
from rki_assets.models.scores import measured

_SMALLEST_STATES = ["Bremen", "Saarland", "Mecklenburg-Vorpommern", "Hamburg"]
_THURSDAYS = pd.date_range("2024-10-03", "2025-03-27", freq="7D")
_COMPANIONS = ["influenza_cases", "sari_covid_incidence", "wastewater_sars_cov_2_normalised"]


def file(bench: Bench) -> None:
    """Both files are simulated. No disease of the second is rare, so each needs its own fit."""
    ward, diseases = bench.work / "ward_simulated.csv", bench.work / "survstat_simulated.csv"
    _simulated(1, years=10).rename_axis("date").to_csv(ward)
    wide = _simulated(96, years=20).rename(lambda day: f"{day:%G-KW%V}").T
    diseases.write_text("Krankheit\tMeldejahr mit -woche\n" + wide.to_csv(sep="\t"), "utf-16")
    files = {"a file of ten years": ward, "96 diseases in 20 years": diseases}
    for name, path in files.items():
        for _ in range(bench.repeats):
            bench.time(name, path, CLI, "forecast", path)
        bench.show(name)


def _simulated(curves: int, years: int) -> pd.DataFrame:
    random, dates = np.random.default_rng(0), pd.date_range("2005", periods=52 * years, freq="W")
    angles = 2 * np.pi * (np.arange(len(dates))[:, None] / 52 + random.random(curves))
    counts = random.poisson(random.uniform(5, 200, curves) * np.exp(2 * np.sin(angles)))
    return pd.DataFrame(counts, dates).add_prefix("curve ")


def companion(bench: Bench) -> None:
    source = ["--source", bench.options.series_source] * bool(bench.options.series_source)
    bench.start_from()
    bench.time("set-up", bench.work, CLI, "series", "influenza", "sari", "wastewater", *source)
    print(*first_winters(rki_assets.open(bench.data)), sep="\n")


def first_winters(data: rki_assets.Data) -> Iterator[str]:
    """A backtest on each small state's influenza cases from June 2024, as the command makes it."""
    warnings.simplefilter("ignore", rki_assets.ErratumWarning)
    span = {"as_of": "2025-09-30"}
    models = {name: rki_assets.WithCompanion(data.versions(name, **span)) for name in _COMPANIONS}
    for state in _SMALLEST_STATES:
        weeks = data.indicator("influenza_cases", region=state, since="2024-06-01", **span)
        alone = _scores(weeks[["date", "value"]], rki_assets.Ensemble())
        yield f"{state}: alone a WIS of {alone.wis:.1f}, covering {alone.within_95:.0%}"
        for name, model in models.items():
            helped = _scores(weeks[["date", "value"]], model)
            yield f"  {name:34}{helped.wis / alone.wis:5.2f} of that, {helped.within_95:.0%}"


def _scores(weeks: pd.DataFrame, model: Model) -> pd.Series:
    files = (weeks[weeks.date < day].assign(publication_date=day) for day in _THURSDAYS)
    rows = pd.concat(rki_assets.forecast(one, 7, model=InGroups(model)) for one in files)
    return measured(rows.merge(weeks.rename(columns={"value": "outcome"}))).mean()
