"""Simulated winters of every series, in RKI's newest layouts. None of it is real."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from rki_assets.days import DAY
from rki_assets.reference import regions
from rki_assets.series.declaration import Series
from rki_assets.series.grid import Reals
from rki_assets.series.rki import RKI_SERIES
from rki_assets.series.rki.grippeweb import REGIONS
from rki_assets.storage.realness import SIMULATED

# A level needs three earlier seasons. Those of the pandemic do not count, so the curves go back
# beyond the fewest weeks only as far as its end.
_FEWEST_WEEKS, _MOST_WEEKS, _AFTER_THE_PANDEMIC = 125, 210, date(2022, 8, 1)
_HOSPITAL_DAYS = 100
# Of a series that simulates itself.
_DECLARED_VERSIONS = 5
_Versions = Iterator[tuple[date, pa.Table]]
# Each band's share of the people.
_THREE_AGES = {"00-14": 0.14, "15-59": 0.57, "60+": 0.29}
_FIVE_AGES = {"0-4": 0.05, "5-14": 0.09, "15-34": 0.23, "35-59": 0.34, "60+": 0.29}
_SIX_AGES = {"0-4": 0.05, "5-14": 0.09, "15-34": 0.23, "35-59": 0.34, "60-79": 0.22, "80+": 0.07}


def simulate(folder: Path, last: date, weeks: int = 18, days: int = 60) -> None:
    """Writes that many versions up to the day `last`. The same arguments give the same bytes."""
    declared = {series.name: _declared(series, last) for series in RKI_SERIES if series.simulate}
    for name, versions in (_Winter(last, weeks, days).series() | declared).items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        for day, table in versions:
            options = arrow_csv.WriteOptions(delimiter="\t", quoting_style="none")
            arrow_csv.write_csv(table, folder / name / f"{day}_{SIMULATED}.tsv", options)


def _declared(series: Series, last: date) -> _Versions:
    for back in reversed(range(_DECLARED_VERSIONS)):
        if series.simulate:
            day = last - back * series.period_days * DAY
            yield day, pa.Table.from_pandas(series.simulate(day), preserve_index=False)


class _Winter:
    def __init__(self, last: date, weeks: int, days: int) -> None:
        self._rng = np.random.default_rng(0)
        thursday = last - (last.weekday() - 3) % 7 * DAY
        length = min(max((last - _AFTER_THE_PANDEMIC).days // 7, _FEWEST_WEEKS), _MOST_WEEKS)
        self._sundays = [thursday - (4 + 7 * back) * DAY for back in reversed(range(length))]
        self._days = [last - back * DAY for back in reversed(range(_HOSPITAL_DAYS))]
        self._weekly_versions, self._daily_versions = weeks, days
        states = regions.regions().query("level != 'county'")
        self._names, self._ids = states.name.tolist(), states.region_id.tolist()
        people = regions.population().query("age_group == 'all'").groupby("region_id").population
        self._people = people.last()[self._ids[1:]].to_numpy(float)

    def series(self) -> dict[str, _Versions]:
        return {
            "influenza": self._notified(_THREE_AGES, self._wave(0.2, 45, peak_day=45)),
            "rsv": self._notified(_SIX_AGES, self._wave(0.1, 9, peak_day=5)),
            "sari": self._sari(),
            "are": self._are(),
            "grippeweb": self._grippeweb(),
            "wastewater": self._wastewater(),
            "hospitalisations": self._hospitalisations(),
        }

    def _wave(self, low: float, high: float, peak_day: int, daily: bool = False) -> Reals:
        """Per 100,000 people. Each winter's peak has its own height."""
        dates = self._days if daily else self._sundays
        years = np.array([(day - date(2000, 1, 1)).days - peak_day for day in dates]) / 365.25
        winter = np.round(years).astype(int)
        height = self._rng.uniform(0.7, 1.2, winter.max() + 1)[winter]
        return np.asarray(low + high * height * np.exp(-(((years - winter) / 0.13) ** 2)))

    def _reports(
        self, ages: dict[str, float], rates: Reals, first_share: float, daily: bool = False
    ) -> Iterator[tuple[date, dict[str, np.ndarray]]]:
        """Each version's counts by date, region and age, with their totals, as flat columns."""
        people = self._people[:, None] * np.array(list(ages.values()))
        risk = self._rng.lognormal(0, 0.2, people.shape)
        waiting = self._rng.poisson(rates[:, None, None] * people * risk / 100_000)
        known = np.zeros_like(waiting)
        dates = self._days if daily else self._sundays
        labels = np.array([str(day) if daily else f"{day:%G-W%V}" for day in dates])
        versions = self._daily_versions if daily else self._weekly_versions
        for length in range(1, len(dates) + 1):
            chance = np.where(np.arange(length) == length - 1, first_share, 0.13 if daily else 0.6)
            arrived = self._rng.binomial(waiting[:length], chance[:, None, None])
            waiting[:length] -= arrived
            known[:length] += arrived
            if length > len(dates) - versions:
                counts = _with_totals(known[:length])
                when, region, age = (axis.ravel() for axis in np.indices(counts.shape))
                yield (
                    dates[length - 1] + (0 if daily else 4) * DAY,
                    {
                        "date": labels[when],
                        "name": np.array(self._names)[region],
                        "id": np.array(self._ids)[region],
                        "age": np.array(["00+", *ages])[age],
                        "count": counts.ravel(),
                        "rate": np.round(counts * 100_000 / _with_totals(people[None]), 2).ravel(),
                    },
                )

    def _notified(self, ages: dict[str, float], rates: Reals) -> _Versions:
        header = ["Meldewoche", "Region", "Region_Id", "Altersgruppe", "Fallzahl", "Inzidenz"]
        for day, rows in self._reports(ages, rates, 0.93):
            table = pa.table(list(rows.values()), header)
            by_age = (rows["id"] == "00") | (rows["age"] == "00+") | (ages is _THREE_AGES)
            yield day, table.filter(by_age)

    def _sari(self) -> _Versions:
        header = ["Kalenderwoche", "Altersgruppe", "SARI", "Hospitalisierungsinzidenz"]
        shares = {"Gesamt": 1, "COVID-19": 0.1, "Influenza": 0.25, "RSV": 0.08}
        for day, rows in self._reports(_SIX_AGES, self._wave(6, 26, peak_day=30), 0.72):
            dates, ages, rates = (
                rows[name][rows["id"] == "00"] for name in ("date", "age", "rate")
            )
            yield (
                day,
                pa.concat_tables(
                    pa.table(
                        [dates, ages, [name] * len(ages), np.round(rates * share, 1)], header
                    ).filter((ages == "00+") | (share == 1))
                    for name, share in shares.items()
                ),
            )

    def _are(self) -> _Versions:
        header = ["Kalenderwoche", "Bundesland", "Altersgruppe", "ARE_Konsultationsinzidenz"]
        # As from a sample of one practice in a hundred.
        for day, rows in self._reports(_FIVE_AGES, self._wave(6, 17, peak_day=30), 0.9):
            columns = [rows["date"], rows["name"], rows["age"], np.round(rows["rate"] * 100)]
            yield day, pa.table(columns, header)

    def _grippeweb(self) -> _Versions:
        header = ["Kalenderwoche", "Region", "Altersgruppe", "Erkrankung", "Inzidenz"]
        # Four states stand in for the four parts of the country.
        parts = dict(zip(["00", "03", "05", "09", "14"], ["Bundesweit", *REGIONS], strict=True))
        for day, rows in self._reports(_FIVE_AGES, self._wave(30, 55, peak_day=25), 0.97):
            kept = (rows["id"] == "00") | (
                np.isin(rows["id"], list(parts)) & (rows["age"] == "00+")
            )
            dates, ids, ages, rates = (rows[name][kept] for name in ("date", "id", "age", "rate"))
            places = [parts[id_] for id_ in ids]
            yield (
                day,
                pa.concat_tables(
                    pa.table(
                        [dates, places, ages, [name] * len(ages), np.round(rates * scale)], header
                    )
                    for name, scale in (("ARE", 100), ("ILI", 25))
                ),
            )

    def _wastewater(self) -> _Versions:
        header = ["datum", "typ", "viruslast", "viruslast_normalisiert"]
        header += ["vorhersage", "untere_schranke", "obere_schranke", "n"]
        weeks = len(self._sundays)
        loads = {
            virus: (wave, wave * self._rng.lognormal(0, 0.12, weeks))
            for virus, wave in (
                ("SARS-CoV-2", self._wave(30_000, 200_000, peak_day=-15)),
                ("Influenza A+B", self._wave(1_500, 40_000, peak_day=45)),
                ("RSV A+B", self._wave(2_000, 25_000, peak_day=5)),
            )
        }
        for length in range(weeks - self._weekly_versions + 1, weeks + 1):
            dates = [sunday - 4 * DAY for sunday in self._sundays[:length]]
            yield (
                dates[-1] + 7 * DAY,
                pa.concat_tables(
                    pa.table(
                        [
                            dates,
                            [virus] * length,
                            *np.round(np.outer([1, 1.1], load[:length]), 1),
                            *np.round(np.outer([1, 0.85, 1.18], wave[:length]), 1),
                            # Many plants are a week late.
                            [*[70] * (length - 1), 45],
                        ],
                        header,
                    )
                    for virus, (wave, load) in loads.items()
                ),
            )

    def _hospitalisations(self) -> _Versions:
        header = ["Datum", "Bundesland", "Bundesland_Id", "Altersgruppe"]
        header += ["7T_Hospitalisierung_Faelle", "7T_Hospitalisierung_Inzidenz"]
        rates = self._wave(2, 10, peak_day=-15, daily=True)
        for day, rows in self._reports(_SIX_AGES, rates, 0.5, daily=True):
            yield day, pa.table(list(rows.values()), header)


def _with_totals(by_state_and_age: np.ndarray) -> np.ndarray:
    """Puts Germany before the states, and all ages before the bands."""
    for axis in (1, 2):
        total = by_state_and_age.sum(axis, keepdims=True)
        by_state_and_age = np.concatenate([total, by_state_and_age], axis)
    return by_state_and_age
