"""What the page calls RKI's indicators and sources, and which stand first.

Any other indicator is shown too, under the title and unit that `gold.indicators` gives it.
"""

from typing import NamedTuple

from rki_assets.report.catalogues import translatable as t


class Label(NamedTuple):
    title: str
    unit: str
    decimals: int
    beside: str | None = None
    """The wastewater indicator that is drawn next to it."""
    a_rise_is: str | None = "bad"
    """`good`, `bad`, or None if that is not known. It gives a trend its colour."""


class Topic(NamedTuple):
    label: str
    headlines: list[str]
    """The first screen shows the first of these, unless another has far newer figures."""
    indicators: dict[str, Label]
    virus: str | None = None
    """What the public calls it, within a sentence."""


class Comparison(NamedTuple):
    """A table of the states."""

    id: str
    title: str
    headings: dict[str, str]
    """By indicator. The first one gives each row its date."""
    remark: str


_CASES = t("cases in a week")
_INCIDENCE = t("cases per 100,000 people in a week")
_ADMISSIONS = t("hospital admissions per 100,000 people in a week")
_ILL = t("people ill per 100,000 in a week")

_FLU, _RSV, _COVID = (
    "wastewater_influenza_a_plus_b",
    "wastewater_rsv_a_plus_b",
    "wastewater_sars_cov_2",
)


def _wastewater(name: str, title: str, normalised_title: str) -> dict[str, Label]:
    return {
        name: Label(title, t("gene copies per litre"), 0),
        f"{name}_normalised": Label(
            normalised_title, t("gene copies per litre, adjusted for flow"), 0
        ),
    }


TOPICS = [
    Topic(
        t("Flu"),
        ["influenza_incidence", "sari_influenza_incidence"],
        {
            "influenza_incidence": Label(t("Influenza incidence"), _INCIDENCE, 1, _FLU),
            "influenza_cases": Label(t("Influenza cases"), _CASES, 0, _FLU),
            "sari_influenza_incidence": Label(
                t("Hospital admissions with influenza"), _ADMISSIONS, 1, _FLU
            ),
            **_wastewater(
                _FLU, t("Influenza in wastewater"), t("Influenza in wastewater, adjusted")
            ),
            **_wastewater(
                "wastewater_influenza_a",
                t("Influenza A in wastewater"),
                t("Influenza A in wastewater, adjusted"),
            ),
            **_wastewater(
                "wastewater_influenza_b",
                t("Influenza B in wastewater"),
                t("Influenza B in wastewater, adjusted"),
            ),
        },
        t("flu"),
    ),
    Topic(
        t("RSV"),
        ["rsv_incidence", "sari_rsv_incidence"],
        {
            "rsv_incidence": Label(t("RSV incidence"), _INCIDENCE, 1, _RSV),
            "rsv_cases": Label(t("RSV cases"), _CASES, 0, _RSV),
            "sari_rsv_incidence": Label(t("Hospital admissions with RSV"), _ADMISSIONS, 1, _RSV),
            **_wastewater(_RSV, t("RSV in wastewater"), t("RSV in wastewater, adjusted")),
            **_wastewater(
                "wastewater_rsv_a", t("RSV A in wastewater"), t("RSV A in wastewater, adjusted")
            ),
            **_wastewater(
                "wastewater_rsv_b", t("RSV B in wastewater"), t("RSV B in wastewater, adjusted")
            ),
            **_wastewater(
                "wastewater_rsv_a_or_b",
                t("RSV A/B in wastewater"),
                t("RSV A/B in wastewater, adjusted"),
            ),
        },
        t("RSV"),
    ),
    Topic(
        t("COVID-19"),
        ["covid_incidence", "sari_covid_incidence", "covid_hospitalisation_incidence_7d"],
        {
            "covid_incidence": Label(t("COVID-19 incidence"), _INCIDENCE, 1, _COVID),
            "covid_cases": Label(t("COVID-19 cases"), _CASES, 0, _COVID),
            "sari_covid_incidence": Label(
                t("Hospital admissions with COVID-19"), _ADMISSIONS, 1, _COVID
            ),
            "covid_hospitalisation_incidence_7d": Label(
                t("COVID-19 hospitalisation incidence"),
                t("hospitalised cases per 100,000 people in 7 days"),
                2,
            ),
            "covid_hospitalisations_7d": Label(
                t("Hospitalised COVID-19 cases"), t("hospitalised cases in 7 days"), 0
            ),
            **_wastewater(
                _COVID, t("SARS-CoV-2 in wastewater"), t("SARS-CoV-2 in wastewater, adjusted")
            ),
        },
        t("Covid"),
    ),
    Topic(
        t("Visits to the doctor for respiratory infections"),
        ["are_incidence"],
        {
            "are_incidence": Label(
                t("Visits to the doctor for acute respiratory illness"),
                t("visits per 100,000 people in a week"),
                0,
            )
        },
    ),
    Topic(
        t("Hospital admissions for respiratory infections"),
        ["sari_incidence"],
        {
            "sari_incidence": Label(
                t("Hospital admissions with a severe respiratory infection"), _ADMISSIONS, 1
            )
        },
    ),
    Topic(
        t("Self-reported illness"),
        [],
        {
            "grippeweb_are_incidence": Label(t("Self-reported acute respiratory illness"), _ILL, 0),
            "grippeweb_ili_incidence": Label(t("Self-reported influenza-like illness"), _ILL, 0),
        },
    ),
    Topic(
        t("Intensive care"),
        [],
        {
            "icu_covid_patients": Label(t("COVID-19 patients in intensive care"), t("adults"), 0),
            "icu_beds_occupied": Label(t("Occupied intensive care beds"), t("beds for adults"), 0),
            "icu_beds_free": Label(
                t("Free intensive care beds"), t("beds for adults"), 0, a_rise_is="good"
            ),
        },
    ),
    Topic(
        t("Deaths"),
        [],
        {
            "mortality_deaths": Label(t("Deaths from all causes"), t("deaths in a week"), 0),
            "mortality_zscore": Label(
                t("Excess deaths"), t("standard deviations above the expected deaths (z-score)"), 2
            ),
        },
    ),
]
LABELS = {name: label for topic in TOPICS for name, label in topic.indicators.items()}
OTHER_TOPIC = t("Other")
# The page works out the share of beds occupied from these two.
BEDS = {"occupied": "icu_beds_occupied", "free": "icu_beds_free"}
COMPARISONS = [
    Comparison(
        "care",
        t("Intensive care by state"),
        {
            "icu_covid_patients": t("COVID-19 patients"),
            "icu_beds_occupied": t("Beds occupied"),
            "icu_beds_free": t("Beds free"),
        },
        t(
            "Adults and their beds on that day, as the hospitals reported them. The number of "
            "wards that report changes, so compare years and states by the share occupied."
        ),
    ),
    Comparison(
        "deaths",
        t("Excess deaths by state"),
        {"mortality_deaths": t("Deaths"), "mortality_zscore": t("z-score")},
        t(
            "Deaths from all causes, against those that RKI expects for the week. The z-score is "
            "the excess in standard deviations: up to 2 either way it may well be chance."
        ),
    ),
]

# The series under which the case file's weekly indicators stand.
CASE_FILE = "covid"
SOURCES = {
    "influenza": t("Influenza"),
    "rsv": t("RSV"),
    CASE_FILE: t("COVID-19 case file"),
    "are": t("Visits to the doctor"),
    "sari": t("Hospital admissions"),
    "grippeweb": t("Self-reported illness"),
    "wastewater": t("Wastewater"),
    "hospitalisations": t("COVID-19 hospitalisations"),
    "icu": t("Intensive care"),
    "mortality": t("Deaths"),
}

# Texts that reach the page or the feeds from outside this package's code. They stand here so that
# they get translated.
FROM_ELSEWHERE = [
    t("Everything else on this page needs JavaScript."),
    t("SIMULATED"),
    t("Signals from surveillance data"),
    t("Worked out by rki-assets. These are not statements by RKI."),
    t("Robert Koch-Institut and Umweltbundesamt"),
    t(
        "From March 2025 to February 2026, RKI did not publish all RSV cases. "
        "It corrected them on 2026-02-23."
    ),
    t(
        "Robert Koch-Institut, Readme of Respiratorische Synzytialvirusfälle in Deutschland, "
        "doi:10.5281/zenodo.10816725"
    ),
]
