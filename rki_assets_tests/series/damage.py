"""Ordinary ways in which a version gets damaged, done to its table of texts."""

from datetime import date, timedelta

import numpy as np
import pandas as pd

DATES = ("Meldewoche", "Kalenderwoche", "datum", "Datum", "Wochendatum")
REGIONS = ("Region", "Bundesland", "bundesland_name", "Gruppe")
IDS = ("Region_Id", "Bundesland_ID", "Bundesland_Id", "bundesland_id")
KINDS = ("typ", "SARI", "Erkrankung")
VALUES = (
    *("Fallzahl", "Inzidenz", "Hospitalisierungsinzidenz", "SARI_Hospitalisierungsinzidenz"),
    *("ARE_Konsultationsinzidenz", "viruslast", "viruslast_normalisiert"),
    *("7T_Hospitalisierung_Faelle", "7T_Hospitalisierung_Inzidenz"),
    *("faelle_covid_aktuell", "intensivbetten_frei", "intensivbetten_belegt"),
    *("Erwartete_Sterbefahllzahl", "Sterbefallzahl"),
)
LABELS = (*REGIONS, *KINDS, "Altersgruppe")


def among(table, names):
    return [name for name in names if name in table]


def dates(table):
    return table[among(table, DATES)[0]]


def numbers(table):
    def parsed(texts):
        codes, distinct = pd.factorize(texts)
        return pd.to_numeric(distinct, errors="coerce").to_numpy()[codes]

    return table[among(table, VALUES)].apply(parsed)


def figures(table):
    """Each value by its labels, date and column."""
    keys = [table[name] for name in among(table, LABELS)] + [dates(table)]
    return numbers(table).groupby(keys).sum(min_count=1).stack().to_dict()


def changes_a_figure(old, damaged):
    """By more than a tenth, from the `figures` that were `old`. One gone or made up counts too."""
    new = figures(damaged)
    return any(abs(new.get(key, 0) - old.get(key, 0)) > old.get(key, 0) / 10 for key in old | new)


def scaled(table, rows, factor):
    table = table.copy()
    for name, values in numbers(table)[rows].items():
        # Counts stay whole.
        digits = 0 if (values.dropna() % 1 == 0).all() else 4
        texts = (values * factor).round(digits).map(f"{{:.{digits}f}}".format)
        table.loc[rows, name] = texts.replace("nan", "NA")
    return table


def shifted(table, days):
    def shift(text):
        if "W" not in text:
            return str(date.fromisoformat(text) + timedelta(days))
        return f"{date.fromisoformat(f'{text}-7') + timedelta(days):%G-W%V}"

    column = dates(table)
    return table.assign(**{column.name: column.map({one: shift(one) for one in set(column)})})


class Damage:
    """Each public method is one kind."""

    def __init__(self, table, day, older, rng):
        self._table, self._older, self._rng = table, older, rng
        self._dates = sorted(set(dates(table)[numbers(table).notna().any(axis=1)]))
        # A week that is still running is not headlined.
        complete = [one for one in self._dates if one != f"{day:%G-W%V}"]
        self._newest = dates(table) == complete[-1]
        # A state, or else a virus, or else an age group.
        self._label = next(iter(among(table, LABELS)), None)
        parts = sorted(set(table[self._label])) if self._label else []
        self._parts = rng.permutation([p for p in parts if p[:4] not in ("Bund", "Deut", "NA")])

    def _part(self, number=0):
        return self._table[self._label] == self._parts[number]

    def _all(self):
        return np.ones(len(self._table), bool)

    def cut_at_a_lines_end(self):
        return self._table[: int(len(self._table) * self._rng.uniform(0.3, 0.9))]

    def cut_near_the_end(self):
        return self._table[: int(len(self._table) * self._rng.uniform(0.95, 0.99))]

    def newest_times_100(self):
        return scaled(self._table, self._newest, 100)

    def newest_times_10(self):
        return scaled(self._table, self._newest, 10)

    def newest_all_zero(self):
        return scaled(self._table, self._newest, 0)

    def newest_of_one_part_times_100(self):
        return scaled(self._table, self._newest & self._part(), 100)

    def last_month_zero(self):
        return scaled(self._table, dates(self._table) >= self._dates[-5], 0)

    def an_old_date_times_100(self):
        return scaled(self._table, dates(self._table) == self._rng.choice(self._dates[2:-6]), 100)

    def one_part_times_10(self):
        return scaled(self._table, self._part(), 10)

    def one_part_halved(self):
        return scaled(self._table, self._part(), 0.5)

    def one_part_missing(self):
        return self._table[~self._part()]

    def two_parts_swapped(self):
        names = among(self._table, (self._label, *IDS))
        table = self._table.copy()
        for to, of in ((0, 1), (1, 0)):
            table.loc[self._part(to), names] = self._table[self._part(of)][names].iloc[0].values
        return table

    def another_unit(self):
        return scaled(self._table, self._all(), 10)

    def decimal_points_lost(self):
        names = among(self._table, VALUES)
        return self._table.assign(**{n: self._table[n].str.replace(".", "") for n in names})

    def values_sorted_apart_from_their_rows(self):
        name = among(self._table, VALUES)[-1]
        return self._table.assign(**{name: self._rng.permutation(self._table[name])})

    def dates_a_week_early(self):
        return shifted(self._table, -7)

    def dates_a_week_late(self):
        return shifted(self._table, 7)

    def dates_a_year_early(self):
        return shifted(self._table, -364)

    def dates_missing_amid(self):
        start = self._rng.integers(len(self._dates) // 2, len(self._dates) - 12)
        return self._table[~dates(self._table).isin(self._dates[start : start + 6])]

    def oldest_half_missing(self):
        return self._table[dates(self._table) >= self._dates[len(self._dates) // 2]]

    def an_older_file(self):
        return self._older

    def rows_twice(self):
        return pd.concat([self._table, self._table[self._newest]])


KINDS_OF_DAMAGE = [name for name in vars(Damage) if not name.startswith("_")]
