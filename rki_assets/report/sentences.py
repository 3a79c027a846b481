"""The sentences that the lead and its details are made of. Each says only what a headline holds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

from rki_assets.report.headlines import Headline
from rki_assets.report.language import Language
from rki_assets.report.outlook import PROBABLY
from rki_assets.report.places import name_of

_SAARLAND = "10"


@dataclass
class Paragraph:
    """Collects sentences for the reader of one region. It names a place only when that changes."""

    language: Language
    region_id: str
    is_past: bool
    sentences: list[str] = field(default_factory=list)
    _last_place: str | None = None

    def __str__(self) -> str:
        return " ".join(self.sentences)

    def _say(self, sentence: str) -> None:
        sentence = " ".join(sentence.split()).replace(" .", ".")
        self.sentences.append(sentence[0].upper() + sentence[1:])

    def _where(self, region_id: str) -> str:
        t, before, self._last_place = self.language.t, self._last_place, region_id
        if region_id == before:
            return ""
        if region_id != self.region_id:
            return t("nationwide")
        if region_id == _SAARLAND:
            return t("in Saarland")
        return t("in {place}", place=name_of(region_id, self.language))

    def _viruses(self, some: Sequence[Headline], either: bool = False) -> str:
        return self.language.listed([self.language.t(str(one.topic.virus)) for one in some], either)

    def _subject(self, one: Headline) -> str:
        t = self.language.t
        return {
            "influenza_incidence": t("flu cases"),
            "rsv_incidence": t("cases of RSV"),
            "covid_incidence": t("Covid cases"),
            "are_incidence": t("doctor visits for respiratory infections"),
            "sari_incidence": t("hospital admissions for severe respiratory infections"),
        }.get(one.indicator) or t("hospital admissions with {virus}", virus=self._viruses([one]))

    def dated(self, day: date) -> None:
        self._say(self.language.t("The last figures are from {day}.", day=self.language.day(day)))

    def going_around(self, some: Sequence[Headline]) -> None:
        """Those of the reader's own region come first."""
        t, tn = self.language.t, self.language.tn
        first = [one for one in some if one.region_id == self.region_id] or some
        values = {"viruses": self._viruses(first), "where": self._where(first[0].region_id)}
        if self.is_past:
            words = tn(
                "{viruses} was going around {where}",
                "{viruses} were going around {where}",
                len(first),
                **values,
            )
        else:
            words = tn(
                "{viruses} is going around {where}",
                "{viruses} are going around {where}",
                len(first),
                **values,
            )
        if others := [one for one in some if one not in first]:
            words = t(
                "{words}, and {viruses} nationwide", words=words, viruses=self._viruses(others)
            )
            self._last_place = None
        self._say(f"{words}.")

    def scarce(self, some: Sequence[Headline]) -> None:
        """They are all case reports, or all hospital admissions, and of one region."""
        t = self.language.t
        values = {
            "viruses": self._viruses(some, either=True),
            "where": self._where(some[0].region_id),
        }
        if some[0].indicator == some[0].topic.headlines[0]:
            now = t("there are hardly any reported cases of {viruses} {where}.", **values)
            then = t("there were hardly any reported cases of {viruses} {where}.", **values)
        else:
            now = t("hospitals {where} are admitting hardly anyone with {viruses}.", **values)
            then = t("hospitals {where} were admitting hardly anyone with {viruses}.", **values)
        self._say(then if self.is_past else now)

    def standing(self, one: Headline) -> None:
        """How much there is, and where it is heading."""
        t = self.language.t
        if one.is_scarce and one.topic.virus:
            self.scarce([one])
            return
        values = {"subject": self._subject(one), "where": self._where(one.region_id)}
        if one.is_missing:
            now = t("{subject} {where} are unknown, as reports are missing.", **values)
            then = t("{subject} {where} were unknown, as reports were missing.", **values)
        elif one.is_unconfirmed:
            now = t(
                "{subject} {where} are far from all earlier figures, and unconfirmed.", **values
            )
            then = t(
                "{subject} {where} were far from all earlier figures, and unconfirmed.", **values
            )
        else:
            values["amount"] = self._amount(one)
            now, then = self._with_trend(None if one.is_scarce else one.trend, values)
        self._say(then if self.is_past else now)

    def _with_trend(self, trend: str | None, values: dict[str, str]) -> tuple[str, str]:
        t = self.language.t
        if trend == "rising":
            return (
                t("{subject} {where} are {amount} and rising.", **values),
                t("{subject} {where} were {amount} and rising.", **values),
            )
        if trend == "falling":
            return (
                t("{subject} {where} are {amount} and falling.", **values),
                t("{subject} {where} were {amount} and falling.", **values),
            )
        if trend == "steady":
            return (
                t("{subject} {where} are steady {amount}.", **values),
                t("{subject} {where} were steady {amount}.", **values),
            )
        return (
            t("{subject} {where} are {amount}.", **values),
            t("{subject} {where} were {amount}.", **values),
        )

    def _amount(self, one: Headline) -> str:
        t = self.language.t
        if one.incidence_7d is not None:
            value = self.language.number(one.incidence_7d, 1)
            return t("at {value} per 100,000 people in seven days", value=value)
        if one.level:
            return {
                "baseline": t("below the epidemic threshold"),
                "low": t("at a low level"),
                "moderate": t("at a moderate level"),
                "high": t("at a high level"),
                "very high": t("at a very high level"),
            }[one.level]
        share, weeks = str(min(99, round(100 * one.figure / (one.peak or 1)))), str(one.weeks)
        is_at_peak = one.figure >= one.peak > 0
        if is_at_peak and one.weeks:
            return t("at their {weeks}-week high", weeks=weeks)
        if is_at_peak:
            return t("at a twelve-month high")
        if one.weeks:
            return t("at {share}% of their {weeks}-week high", share=share, weeks=weeks)
        return t("at {share}% of their twelve-month high", share=share)

    def ahead(self, one: Headline) -> None:
        """Follows `standing`. A week is probably higher if three quarters of its forecast are."""
        t = self.language.t
        if one.is_scarce or one.is_in_doubt or not one.forecast:
            return
        last, is_higher = None, None
        for day, _, q25, _, q75, _ in one.forecast:
            direction = True if q25 > one.figure else False if q75 < one.figure else None
            if last and direction != is_higher:
                break
            if direction is not None:
                last, is_higher = day, direction
        if not last:
            if not self.is_past:
                self._say(t("What comes next is uncertain."))
            return
        when = self.language.about(last)
        if self.is_past:
            basis = t("our forecast") if one.is_live else t("a backtest")
            up = t("{basis} pointed to a rise by {when}.", basis=basis, when=when)
            down = t("{basis} pointed to a fall by {when}.", basis=basis, when=when)
        else:
            up = t("by {when} they will probably be higher than now.", when=when)
            down = t("by {when} they will probably be lower than now.", when=when)
        words = up if is_higher else down
        is_a_turn = one.trend == ("falling" if is_higher else "rising")
        self._say(t("but {words}", words=words) if is_a_turn else words)

    def peak(self, one: Headline) -> None:
        """Follows `standing`, for a virus that is going around now."""
        t, chance = self.language.t, (one.outlook or {}).get("chance_peak_passed")
        if chance is None or self.is_past or not (one.topic.virus and one.is_going_around):
            return
        # A second, lower rise is possible, but would read as a contradiction.
        if chance >= PROBABLY and one.trend != "rising":
            self._say(t("The peak has probably passed."))
        elif chance <= 1 - PROBABLY:
            self._say(t("The peak is probably still to come."))

    def wave(self, one: Headline) -> None:
        # A wave is only called over after some weeks at the baseline.
        if one.wave_since and one.is_going_around:
            day = self.language.day(one.wave_since)
            self._say(self.language.t("The wave was first seen on {day}.", day=day))

    def stand_ins(self, some: Sequence[Headline]) -> None:
        t, viruses = self.language.t, self._viruses(some)
        self._say(
            t("For {viruses}, hospital figures replace missing case reports.", viruses=viruses)
        )

    def unknown(self, some: Sequence[Headline]) -> None:
        viruses = self._viruses(some)
        self._say(self.language.t("There are no current figures for {viruses}.", viruses=viruses))
