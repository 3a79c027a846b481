"""What the report adds to `gold.season`: the one figure that it shows, and whether that is tiny."""

# An estimate this close to the reported figure would only be a second number to read.
_AS_REPORTED = 0.02
# There is hardly any below this share of the past year's peak.
_SCARCE = 0.02
# So there is with fewer cases than this, unless even the peak had less than four times as many.
_FEW_CASES, _SCARCE_IF_FEW = 10, 0.25
_WEEKS_OF_A_YEAR = 52
_STRATUM = "indicator, region_id, age_group"
_THRESHOLDS = "[low_above, moderate_above, high_above, very_high_above]"


def standing(season: str = "gold.season", by_age: bool = False) -> str:
    """A subquery of the rows of `season`, with `figure`, `thresholds`, `is_scarce` and `weeks`.

    `weeks` is how many the peak was taken from, if the figures do not yet span a year. With
    `by_age`, today's rows of the age groups follow.

    The level and the trend are those of the estimate. So `figure` is the estimate too, unless the
    reported value is close to it and has the same level.
    """
    ages = "UNION ALL BY NAME FROM gold.season_by_age_as_of('9999-12-31')" * by_age
    return f"""(
        WITH season AS MATERIALIZED (SELECT *, 'all' AS age_group FROM {season} {ages}), shown AS (
            SELECT *, {_THRESHOLDS} AS thresholds,
                if(abs(estimate - value) > {_AS_REPORTED} * abs(value) OR list_contains(
                    [(value > one) <> (estimate > one) FOR one IN {_THRESHOLDS}], true
                ), estimate, value) AS figure
            FROM season
        ), young AS (
            SELECT {_STRATUM}, (max(season.date) - min(past.date)) // 7 + 1 AS weeks
            FROM season JOIN silver.indicator_history AS past USING ({_STRATUM})
            WHERE valid_from <= publication_date AND coalesce(valid_to > publication_date, true)
            GROUP BY 1, 2, 3 HAVING weeks < {_WEEKS_OF_A_YEAR}
        )
        SELECT shown.*, weeks, coalesce(
            NOT may_be_negative AND shown.figure <= coalesce(shown.low_above, shown.figure)
                AND coalesce(shown.reason, '') NOT IN ('reports missing', 'unconfirmed')
                AND shown.figure <= shown.peak * if(
                    if(unit_kind = 'count', shown.figure, counts.figure) < {_FEW_CASES},
                    {_SCARCE_IF_FEW}, {_SCARCE}),
            false) AS is_scarce
        FROM shown JOIN gold.indicators USING (indicator) LEFT JOIN young USING ({_STRATUM})
        LEFT JOIN shown AS counts ON (counts.indicator, counts.region_id, counts.age_group)
            = (cases, shown.region_id, shown.age_group)
    )"""
