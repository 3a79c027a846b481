"""What is going around, in words. It only words gold.season, the forecasts and the signals."""

from collections.abc import Iterator
from itertools import groupby

from rki_assets.report.headlines import figures, lacks_reports
from rki_assets.report.language import Language
from rki_assets.report.queries import Row
from rki_assets.report.topics import CASE_FILE


def answer(data: Row, region_id: str, language: Language) -> list[tuple[str, str]]:
    """Each topic with its sentences."""
    loaded = [name for name, source in data["sources"].items() if source.get("published")]
    if loaded == [CASE_FILE]:
        return [(language.t("COVID-19"), _of_case_file(data, region_id, language))]
    return [
        (language.t(headline["label"]), " ".join(_sentences(data, headline, region_id, language)))
        for headline in data["headlines"][region_id]
    ]


def _of_case_file(data: Row, region_id: str, language: Language) -> str:
    source = data["sources"][CASE_FILE]
    words = _standing(data["cases"]["regions"][region_id], language)
    if source["is_past"]:
        words = language.t("on {day}, {words}", day=language.day(source["published"]), words=words)
    return f"{words}."


def _sentences(data: Row, headline: Row, region_id: str, language: Language) -> Iterator[str]:
    t, name = language.t, headline["indicator"]
    indicator = data["indicators"][name]
    region = figures(indicator, region_id)
    is_past = data["sources"][indicator["series"]]["is_past"]
    if lacks_reports(region):
        yield t("reports are missing, so nothing can be said.")
        return
    words = _standing(region["now"], language)
    if is_past:
        day = language.day(region["now"]["date"])
        words = t("in the last figures, of {day}, {words}", day=day, words=words)
    if region_id not in indicator["regions"]:
        words = t("{words} (Germany as a whole)", words=words)
    if "instead_of" in headline:
        yield t("reports are missing.")
        words = f"{t(indicator['title'])}: {words}"
    yield f"{words}."
    if not is_past and (wave := region.get("wave_since")):
        yield t("A wave was first seen on {day}.", day=language.day(wave))
    if "forecast" in region:
        words = _outlook(region, language)
        if not is_past:
            yield t("Forecast: {words}.", words=words)
        elif region["is_live"]:
            yield t("Forecast at the time: {words}.", words=words)
        else:
            yield t("Backtest of the forecast: {words}.", words=words)


def _standing(now: Row, language: Language) -> str:
    t = language.t
    levels = {
        "baseline": t("at the baseline"),
        "low": t("at a low level"),
        "moderate": t("at a moderate level"),
        "high": t("at a high level"),
        "very high": t("at a very high level"),
    }
    directions = {
        "rising": t("rising"),
        "falling": t("falling"),
        "steady": t("steady"),
        "too low": t("too low for a trend"),
        "too uncertain": t("no clear trend"),
        "no comparison": t("no earlier figure for a trend"),
        "reports missing": t("no trend, as reports were missing"),
        "unconfirmed": t("far from all earlier figures, and unconfirmed"),
    }
    direction = directions[now.get("trend") or now.get("no_trend") or "no comparison"]
    return f"{levels[now['level']]}, {direction}" if now.get("level") else direction


def _outlook(region: Row, language: Language) -> str:
    """A week is probably higher or lower if three quarters of its forecast are."""
    t, now = language.t, region["now"]
    base = now["value"] if now["estimate"] is None else now["estimate"]
    weeks = [(day, q25 > base, q75 < base) for day, _, q25, _, q75, _ in region["forecast"]]
    clear = [(day, is_higher) for day, is_higher, is_lower in weeks if is_higher or is_lower]
    steps = []
    for is_higher, run in groupby(clear, lambda week: week[1]):
        day = language.day([*run][-1][0])
        steps.append(
            t("probably higher in the week to {day}", day=day)
            if is_higher
            else t("probably lower in the week to {day}", day=day)
        )
    return ", ".join(steps) or t("no clear change up to {day}", day=language.day(weeks[-1][0]))
