"""Which indicator stands for each topic on the first screen."""

from rki_assets.report.places import GERMANY
from rki_assets.report.queries import Row
from rki_assets.report.topics import TOPICS

# Sources differ by so many days in how soon they publish a week.
_AS_NEW_DAYS = 21


def headlines(indicators: dict[str, Row], sources: dict[str, Row], region_id: str) -> list[Row]:
    """A topic's first indicator among its newest, or its sister while its reports are missing."""

    def has_news(name: str) -> bool:
        goes_on = name in indicators and not indicators[name]["ended_on"]
        region = figures(indicators[name], region_id) if goes_on else {}
        return "now" in region or lacks_reports(region)

    def is_missing(name: str) -> bool:
        return lacks_reports(figures(indicators[name], region_id))

    found = []
    for topic in TOPICS:
        dates = {name: indicators[name]["dates"][-1] for name in filter(has_news, topic.headlines)}
        newest = [name for name in dates if max(dates.values()) - dates[name] <= _AS_NEW_DAYS]
        if not newest:
            continue
        name = min(newest, key=lambda name: bool(sources[indicators[name]["series"]]["is_past"]))
        sister = indicators[name]["sister"]
        if is_missing(name) and has_news(sister) and not is_missing(sister):
            found.append({"label": topic.label, "indicator": sister, "instead_of": name})
        else:
            found.append({"label": topic.label, "indicator": name})
    return found


def figures(indicator: Row, region_id: str) -> Row:
    """Germany's stand in for a region that the indicator does not have."""
    regions: dict[str, Row] = indicator["regions"]
    return regions.get(region_id) or regions.get(GERMANY, {})


def lacks_reports(region: Row) -> bool:
    return any(gap["is_ongoing"] for gap in region.get("gaps", []))
