"""What is going around, in a few sentences. The page, the feeds and `summary` all print these."""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from rki_assets.models.levels import LEVELS
from rki_assets.report.headlines import AS_NEW_DAYS, Headline
from rki_assets.report.language import Language
from rki_assets.report.sentences import Paragraph

MOST_WORDS = 45


class _Point(NamedTuple):
    """One sentence, before it has a language."""

    say: Callable[[Paragraph, Any], None]
    about: Headline | list[Headline]


def lead(
    headlines: Sequence[Headline], region_id: str, languages: Mapping[str, Language]
) -> dict[str, str]:
    """By language. It takes each point that still fits in all of them, so they say the same."""
    if not headlines:
        return dict.fromkeys(languages, "")
    newest = max(one.week for one in headlines)
    present = [one for one in headlines if not one.is_past]
    told = present or [one for one in headlines if (newest - one.week).days <= AS_NEW_DAYS]
    unknown = [one for one in headlines if one.topic.virus and one.is_past and present]

    def worded(points: list[_Point]) -> dict[str, str]:
        found = {}
        for name, language in languages.items():
            paragraph = Paragraph(language, region_id, is_past=not present)
            if not present:
                paragraph.dated(newest)
            for say, about in points:
                say(paragraph, about)
            named = [one for _, about in points for one in _each(about)]
            if stand_ins := [one for one in told if one.instead_of and one in named]:
                paragraph.stand_ins(stand_ins)
            found[name] = str(paragraph)
        return found

    taken: list[_Point] = []
    for point in [*_points(told, region_id), *[_Point(Paragraph.unknown, unknown)] * bool(unknown)]:
        # "They" and "the peak" must be those of the sentence before.
        follows = bool(taken) and taken[-1].about is point.about
        is_orphan = point.say in (Paragraph.ahead, Paragraph.peak) and not follows
        fits = all(len(text.split()) <= MOST_WORDS for text in worded([*taken, point]).values())
        if fits and not is_orphan:
            taken.append(point)
    return worded(taken)


def _each(about: Headline | list[Headline]) -> list[Headline]:
    return about if isinstance(about, list) else [about]


def _points(told: list[Headline], region_id: str) -> list[_Point]:
    """In the order of their news value."""

    def news_value(one: Headline) -> tuple[int, bool, int]:
        level = LEVELS.index(one.level) if one.level else 0
        if not one.topic.virus:
            # In a quiet week, visits to the doctor say more than the remains of a virus.
            rank = 1 if one.indicator == "are_incidence" else -1
        elif one.is_going_around:
            rank, level = 3, max(level, 1)
        else:
            rank = 2 if one.trend == "rising" else 0
        return rank, one.region_id == region_id, level * bool(one.topic.virus)

    doubted = [one for one in told if one.is_in_doubt]
    scarce = [one for one in told if one.is_scarce and one.topic.virus and one not in doubted]
    others = sorted(
        (one for one in told if one not in [*doubted, *scarce]), key=news_value, reverse=True
    )
    spreading = [one for one in told if one.topic.virus and one.is_going_around]
    hardly_any = [
        _Point(Paragraph.scarce, list(same))
        for _, same in groupby(sorted(scarce, key=_kind), _kind)
    ]
    opening = [_Point(Paragraph.going_around, spreading)] if spreading else hardly_any[:1]
    standings = [_Point(Paragraph.standing, one) for one in others]
    return [
        *opening,
        *standings[:1],
        *(_Point(say, one) for one in others[:1] for say in (Paragraph.ahead, Paragraph.peak)),
        *(_Point(Paragraph.standing, one) for one in doubted),
        *(point for point in hardly_any if point not in opening),
        *standings[1:],
    ]


def _kind(one: Headline) -> tuple[bool, str]:
    """Case reports come before hospital admissions, and one sentence has one place."""
    return one.indicator != one.topic.headlines[0], one.region_id


def details(headlines: Sequence[Headline], region_id: str, language: Language) -> list[str]:
    """A paragraph for each topic."""
    found = []
    for one in headlines:
        paragraph = Paragraph(language, region_id, one.is_past)
        paragraph.standing(one)
        paragraph.ahead(one)
        paragraph.peak(one)
        paragraph.wave(one)
        if one.instead_of:
            paragraph.stand_ins([one])
        if one.is_past:
            paragraph.dated(one.week)
        found.append(str(paragraph))
    return found
