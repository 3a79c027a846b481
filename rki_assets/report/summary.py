"""The newest figures in plain lines, for a mail preview and other readers without JavaScript."""

from rki_assets.report.catalogues import Catalogue
from rki_assets.report.places import GERMANY
from rki_assets.report.queries import Row


def summary(data: Row, catalogue: Catalogue) -> list[str]:
    """The first line is the heading."""

    def t(text: str) -> str:
        return str(catalogue.get(text, text))

    def number(value: float, decimals: int = 0) -> str:
        # Babel would take a tenth of the page's time to load its locales for these few.
        return f"{value:,.{decimals}f}".translate(str.maketrans("1,000.0", t("1,000.0")))

    lines = [f"{t('What is going around?')} {t('Germany')}, {data['day'] or ''}"]
    if any(source["simulated"] for source in data["sources"].values()):
        lines.insert(0, t("Simulated data."))
    for name in (name for topic in data["topics"] for name in topic["headlines"]):
        one = data["indicators"].get(name, {"regions": {}})
        if now := one["regions"].get(GERMANY, {}).get("now"):
            value = number(now["value"], one["decimals"])
            lines.append(f"{t(one['title'])}, {now['date']}: {value} {t(one['unit'])}")
    if cases := data["cases"]:
        germany = cases["regions"][GERMANY]
        lines += [
            f"{t('COVID-19 case file')}, {cases['newest']['publication_date']}:"
            f" {number(germany['incidence_7d'], 1)} {t('cases per 100,000 people in 7 days')}",
            t("Cases in all: {cases}. Deaths in all: {deaths}.").format(
                cases=number(germany["cases_total"]), deaths=number(germany["deaths_total"])
            ),
        ]
    return [*lines, t("Everything else on this page needs JavaScript.")]
