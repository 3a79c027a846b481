"""The gold tables of the case file, each with its model and its SQL."""

from rki_assets.infections.gold import (
    as_published,
    county_ranking,
    delay_distribution,
    demographics,
    incidence,
    nowcasts,
    onsets,
    publications,
    reference,
    reporting_delay,
    reproduction,
    revisions,
    weekly,
)

DERIVED = [
    *reference.DERIVED,
    revisions.REVISIONS,
    as_published.AS_PUBLISHED,
    nowcasts.NOWCAST,
    incidence.DAILY,
    weekly.WEEKLY,
    demographics.DEMOGRAPHICS,
    reporting_delay.REPORTING_DELAY,
    reproduction.REPRODUCTION,
    nowcasts.SCORES,
    *county_ranking.RANKINGS,
    onsets.CASES_BY_ONSET,
    delay_distribution.DELAY_DISTRIBUTION,
]
TABLES = [*(derived.table for derived in DERIVED), publications.TABLE]
