"""The answer and the newest figures in plain lines, for readers without JavaScript."""

from rki_assets.report.headlines import figures, lacks_reports
from rki_assets.report.language import Language
from rki_assets.report.places import GERMANY
from rki_assets.report.queries import Row


def summary(data: Row, answer: list[tuple[str, str]], language: Language) -> list[str]:
    """The first line is the heading."""
    t, number, day = language.t, language.number, language.day
    subject = [t("Germany"), *([day(data["day"])] if data["day"] else [])]
    lines = [t("Simulated data.")] if data["is_simulated"] else []
    lines.append(f"{t('What is going around?')} {', '.join(subject)}")
    lines += [f"{topic}: {words}" for topic, words in answer]
    for headline in data["headlines"][GERMANY]:
        one = data["indicators"][headline["indicator"]]
        if not lacks_reports(region := figures(one, GERMANY)):
            now = region["now"]
            value = number(now["value"], region["decimals"])
            doubt = f" ({t('Unconfirmed')})" * (now["no_trend"] == "unconfirmed")
            lines.append(f"{t(one['title'])}, {day(now['date'])}: {value} {t(one['unit'])}{doubt}")
    if cases := data["cases"]:
        germany = cases["regions"][GERMANY]
        lines += [
            f"{t('COVID-19 case file')}, {day(cases['newest']['publication_date'])}:"
            f" {number(germany['incidence_7d'], 1)} {t('cases per 100,000 people in 7 days')}",
            t(
                "Cases in all: {cases}. Deaths in all: {deaths}.",
                cases=number(germany["cases_total"]),
                deaths=number(germany["deaths_total"]),
            ),
        ]
    lines += [
        t("Erratum: {text} ({credit})", text=t(erratum["text"]), credit=erratum["credit"])
        for source in data["sources"].values()
        for erratum in source["errata"]
    ]
    return [*lines, t("Everything else on this page needs JavaScript.")]
