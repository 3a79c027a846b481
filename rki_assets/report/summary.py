"""The lead and the newest figures in plain lines: for a newsletter, and without JavaScript."""

from datetime import date

from duckdb import DuckDBPyConnection

from rki_assets.report.headlines import Headline, newest_day
from rki_assets.report.language import Language, languages
from rki_assets.report.lead import lead
from rki_assets.report.places import name_of
from rki_assets.report.queries import rows
from rki_assets.report.topics import LABELS
from rki_assets.storage.realness import is_simulated
from rki_assets.storage.sql import literal


def summaries(
    db: DuckDBPyConnection, told: list[Headline], region_id: str, as_of: date | None = None
) -> dict[str, list[str]]:
    """By language. The first line is the heading."""
    day, simulated, found = as_of or newest_day(db), is_simulated(db), {}
    leads = lead(told, region_id, languages())
    errata = rows(
        db,
        f"""
        SELECT text, credit FROM gold.errata JOIN (
            SELECT series, max(publication_date) AS published FROM gold.series_publications
            WHERE status = 'loaded' AND NOT simulated
                AND publication_date <= {literal(day or date.min)} GROUP BY 1
        ) USING (series) WHERE published BETWEEN first_day AND last_day ORDER BY ALL
        """,
    )
    totals = rows(
        db,
        f"""
        SELECT publication_date, cases_total, deaths_total FROM gold.incidence_as_published
        WHERE region_id = {literal(region_id)} AND publication_date <= {literal(day or date.min)}
            AND {any(one.indicator == "covid_incidence" for one in told)}
        ORDER BY 1 DESC LIMIT 1
        """,
    )
    for name, language in languages().items():
        t, number = language.t, language.number
        subject = [name_of(region_id, language), *([language.day(day)] if day else [])]
        lines = [
            f"{t('Simulated data.')} " * bool(simulated)
            + f"{t('What is going around?')} {', '.join(subject)}",
            leads[name],
            *(_figure(one, language) for one in told if not one.is_missing),
            *(
                f"{t('COVID-19 case file')}, {language.day(one['publication_date'])}. "
                + t(
                    "Cases in all: {cases}. Deaths in all: {deaths}.",
                    cases=number(one["cases_total"]),
                    deaths=number(one["deaths_total"]),
                )
                for one in totals
            ),
            *(
                t("Erratum: {text} ({credit})", text=t(one["text"]), credit=t(one["credit"]))
                for one in errata
            ),
            t("This is a backtest: it was worked out later, from the figures known on that day.")
            if as_of
            else "",
            t("Data: Robert Koch-Institut. Levels, trends and forecasts are not official.")
            if told and not simulated
            else "",
        ]
        found[name] = [line for line in lines if line]
    return found


def _figure(one: Headline, language: Language) -> str:
    t, label = language.t, LABELS[one.indicator]
    if one.incidence_7d is None:
        decimals = label.decimals + (label.decimals == 1 and one.value < 1)
        words = f"{language.number(one.figure, decimals)} {t(label.unit)}"
    else:
        words = f"{language.number(one.incidence_7d, 1)} {t('cases per 100,000 people in 7 days')}"
    words += f" ({t('Estimate')})" * (one.figure != one.value)
    words += f" ({t('Unconfirmed')})" * one.is_unconfirmed
    place = name_of(one.region_id, language)
    return f"{t(label.title)}, {place}, {language.day(one.week)}: {words}"
