"""An answer in sentences and tables, for the terminal, the workbook and the page alike."""

import math
from datetime import date
from typing import Any, NamedTuple

from rki_assets.forecast_file.answer import Answer
from rki_assets.forecast_file.backtest import FEWEST_DAYS, Backtest
from rki_assets.forecast_file.catalogues import all_catalogues
from rki_assets.forecast_file.curves import Curve, curves_of
from rki_assets.forecast_file.notes import Note, listed
from rki_assets.forecast_file.reading.weekly import as_day
from rki_assets.models.versions import stratum_of_each
from rki_assets.report import reasons
from rki_assets.report.language import Language

# Up to so many curves each get a row for every week. More get one row each.
_FEW_CURVES = 3


class Section(NamedTuple):
    title: str
    sentences: list[str]
    table: list[list[str]]
    """The first row is its header. It may be empty."""


class Wording:
    def __init__(self, answer: Answer, language: str) -> None:
        self._answer, self._name = answer, language
        self._language = Language(all_catalogues()[language])
        self.curves = curves_of(answer)

    def t(self, text: str, /, **values: object) -> str:
        return self._language.t(text, **{name: self._text(one) for name, one in values.items()})

    def _text(self, value: object) -> str:
        if isinstance(value, Note):
            return self.t(value.text, **value.values)
        if isinstance(value, date):
            return value.strftime(self.t("%Y-%m-%d"))
        return self._language.number(value) if isinstance(value, int) else str(value)

    def _reason(self, text: str) -> str:
        return reasons.in_language(text, self._name)

    def _range(self, curve: Curve, low: float, high: float) -> str:
        return self.t(
            "{low} to {high}", low=self._figure(curve, low), high=self._figure(curve, high)
        )

    def _around(self, curve: Curve, middle: float, low: float, high: float) -> str:
        return f"{self._figure(curve, middle)} ({self._range(curve, low, high)})"

    def _chance(self, chance: float) -> str:
        """A few hundred paths cannot show that something is certain."""
        if chance < 0.01 or chance > 0.99:
            return f"< {self._percent(0.01)}" if chance < 0.01 else f"> {self._percent(0.99)}"
        return self._percent(chance)

    def _figure(self, curve: Curve, value: float) -> str:
        return self._language.number(float(value), curve.decimals)

    def _percent(self, share: float) -> str:
        return "" if math.isnan(share) else self.t("{share}%", share=round(100 * float(share)))

    def cautions(self) -> list[str]:
        """What a reader must know before the figures."""
        record = self._answer.backtest
        if record.is_too_short:
            return [
                self.t(
                    "Caution: the file's past is too short to tell whether this forecast is "
                    "better than no change."
                )
            ]
        if not round(record.share(), 2) < 1:
            return [
                self.t(
                    "Caution: in a backtest on the file's own past, this method was no better "
                    "than no change."
                )
            ]
        shares = record.by_curve()
        worse = [one.name for key, one in self.curves.items() if round(shares.get(key, 0), 2) >= 1]
        return [
            self.t(
                "Caution: in a backtest, this method was no better than no change for {names}.",
                names=listed(worse),
            )
        ] * bool(worse)

    def sections(self) -> list[Section]:
        return [self._understood(), self._next_weeks(), self._peak(), self._backtest()]

    def _understood(self) -> Section:
        values, file = self._answer.values, self._answer.file
        first, last = values["date"].min(), values["date"].max()
        weeks = values["date"].nunique()
        said = [*map(self._text, file.notes)]
        said.append(
            self.t(
                "There are {weeks} weeks, from {first} to {last}.",
                weeks=weeks,
                first=first,
                last=last,
            )
        )
        spans = (one.values["date"] for one in self.curves.values())
        if lacking := sum((one.max() - one.min()).days // 7 + 1 - len(one) for one in spans):
            said.append(
                self.t(
                    "Weeks in between that have no value: {count}. If they count as 0, give "
                    "--gaps zero.",
                    count=lacking,
                )
            )
        if len(self.curves) > 1:
            said.append(self.t("There are {count} curves.", count=len(self.curves)))
        said.append(self.t("The forecast is made as of {day}.", day=as_day(file.day)))
        said += map(self._text, self._answer.about_companion)
        return Section(self.t("What was understood"), said, [])

    def _next_weeks(self) -> Section:
        said = [self.t("In 19 of 20 weeks the figure should lie in the 95% range.")]
        shown, zeros, left_out = list[Curve](), list[str](), dict[str, list[str]]()
        for curve in self.curves.values():
            if curve.forecasts.empty:
                left_out.setdefault(self.t("It ended long before the others."), []).append(
                    curve.name
                )
            for reason in curve.forecasts["reason"].dropna().unique():
                left_out.setdefault(self._reason(reason), []).append(curve.name)
            if len(self.curves) > _FEW_CURVES and curve.forecasts["q975"].max() == 0:
                zeros.append(curve.name)
            elif curve.forecasts["q50"].notna().any():
                shown.append(curve)
        if zeros:
            said.append(
                self.t(
                    "The forecast and its range are 0 for {count} of the curves: {names}.",
                    count=len(zeros),
                    names=listed(zeros),
                )
            )
        for reason, names in left_out.items():
            said.append(
                self.t("No forecast for {names}: {reason}", names=listed(names), reason=reason)
            )
        table = self._by_curve(shown) if len(self.curves) > _FEW_CURVES else self._by_week(shown)
        return Section(self.t("The next weeks"), said, table)

    def _by_week(self, curves: list[Curve]) -> list[list[str]]:
        t = self.t
        rows = [
            [t("Curve"), t("Week to"), t("Reported"), t("Forecast"), t("50% range"), t("95% range")]
        ]
        for curve in curves:
            newest = curve.values.iloc[-1]
            rows.append(
                [
                    curve.name,
                    self._text(newest["date"]),
                    self._figure(curve, newest["value"]),
                    "",
                    "",
                    "",
                ]
            )
            for one in curve.forecasts.dropna(subset="q50").itertuples():
                ranges = (
                    self._range(curve, one.q25, one.q75),
                    self._range(curve, one.q025, one.q975),
                )
                rows.append(["", self._text(one.date), "", self._figure(curve, one.q50), *ranges])
        return self._named(rows)

    def _by_curve(self, curves: list[Curve]) -> list[list[str]]:
        dates = self._answer.forecasts["date"].drop_duplicates().sort_values()
        rows = [[self.t("Curve"), self.t("Newest week"), *map(self._text, dates)]]
        for curve in curves:
            cells = {
                one.date: self._around(curve, one.q50, one.q025, one.q975)
                for one in curve.forecasts.dropna(subset="q50").itertuples()
            }
            newest = self._figure(curve, curve.values["value"].iloc[-1])
            rows.append([curve.name, newest, *(cells.get(day, "") for day in dates)])
        return rows if curves else []

    def _peak(self) -> Section:
        t, outlook = self.t, self._answer.outlook
        found = dict(zip(stratum_of_each(outlook), outlook.itertuples(), strict=True))
        rows, left_out = [], dict[str, list[str]]()
        for curve, one in (
            (curve, found[key]) for key, curve in self.curves.items() if key in found
        ):
            if one.reason:
                left_out.setdefault(self._reason(one.reason), []).append(curve.name)
                continue
            height = self._around(curve, one.peak_q50, one.peak_q10, one.peak_q90)
            rows.append(
                [
                    curve.name,
                    self._chance(one.chance_peak_passed),
                    self._peak_week(one),
                    height,
                    self._chance(one.chance_above_last_season),
                ]
            )
        said = [
            t("A winter runs from week 40 to week 20. The ranges should hold in 8 of 10 winters.")
        ] * bool(rows)
        for reason, names in left_out.items():
            is_all = len(names) == len(found)
            said.append(
                reason
                if is_all
                else t("No outlook for {names}: {reason}", names=listed(names), reason=reason)
            )
        if not found:
            said.append(t("The values are too rare to have a peak."))
        if (borrowed := self._answer.companions_outlook) is not None:
            for one in borrowed.dropna(subset="peak_q50").itertuples():
                said.append(
                    t(
                        "For {name}, the peak is expected in the week to {week}. The chance that "
                        "it has passed is {chance}.",
                        name=one.name,
                        week=self._peak_week(one),
                        chance=self._chance(one.chance_peak_passed),
                    )
                )
        table = [
            [
                t("Curve"),
                t("Chance that it has passed"),
                t("Week to"),
                t("Height"),
                t("Chance to top last winter"),
            ],
            *rows,
        ]
        return Section(t("The winter's peak"), said, self._named(table))

    def _peak_week(self, one: Any) -> str:
        between = self.t("{low} to {high}", low=one.peak_date_q10, high=one.peak_date_q90)
        week = self._text(one.peak_date_q50)
        return week if one.peak_date_q10 == one.peak_date_q90 else f"{week} ({between})"

    def _named(self, table: list[list[str]]) -> list[list[str]]:
        """The one curve of a file without labels needs no name."""
        return table if "region_id" in self._answer.values else [row[1:] for row in table]

    def _backtest(self) -> Section:
        record, title = self._answer.backtest, self.t("Backtest on the file's own past")
        if record.is_too_short:
            said = [
                self.t(
                    "Earlier forecasts that can be checked: {count}. A backtest needs {least}.",
                    count=record.days,
                    least=FEWEST_DAYS,
                )
            ]
            return Section(title, said, [])
        days, shares = record.scores["publication_date"], record.by_curve()
        said = [
            self.t(
                "Forecasts were made again for {count} days from {first} to {last}, each from the "
                "weeks before it.",
                count=record.days,
                first=days.min(),
                last=days.max(),
            )
        ]
        if math.isnan(record.share()):
            said.append(self.t("The values never changed, so no method could beat no change."))
        else:
            said.append(
                self.t(
                    "Their error (WIS) was {share} of that of no change, which repeats the newest "
                    "week. The 95% range held {held} of the outcomes.",
                    share=self._percent(record.share()),
                    held=self._held(record),
                )
            )
        if not record.has_versions:
            said.append(
                self.t(
                    "They had the figures as they are now. Late reports make real forecasts harder."
                )
            )
        if len(shares) < len(self.curves):
            said.append(
                self.t(
                    "The backtest covers {count} of the curves, the largest first.",
                    count=len(shares),
                )
            )
        head = [self.t("Error beside no change"), self.t("95% range held")]
        if len(self.curves) == 1:
            rows = [
                [str(weeks), self._percent(one.share()), self._held(one)]
                for weeks, one in record.by_horizon().items()
            ]
            return Section(title, said, [[self.t("Weeks ahead"), *head], *rows])
        held = record.scores.groupby("stratum")["within_95"].mean().to_dict()
        rows = [
            [one.name, self._percent(shares[key]), self._percent(held[key])]
            for key, one in self.curves.items()
            if key in shares
        ]
        return Section(title, said, [[self.t("Curve"), *head], *rows])

    def _held(self, record: Backtest) -> str:
        return self._percent(record.scores["within_95"].mean())
