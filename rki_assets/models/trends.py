"""The one rule for a trend, of the series and the case file alike. It is SQL, for macros too."""

TRENDS = ["rising", "steady", "falling"]
TOO_LOW, TOO_UNCERTAIN, NO_COMPARISON = "too low", "too uncertain", "no comparison"
STEADY_WITHIN = 0.05
# Below this share of the past year's peak, ups and downs are no news.
_LEAST_SHARE_OF_PEAK = 0.01
# A percentage needs a base of this many cases.
_LEAST_BASE = 10
# In standard deviations of the difference between two counts.
_CHANCE = 0.8
# A move that is not certain is still steady up to this size.
_UNCERTAIN_BUT_SMALL = 0.1


def trend_sql(now: str, before: str, error: str, case: str, peak: str) -> dict[str, str]:
    """Expressions for `change`, `trend` and `reason`, given expressions in one unit.

    `error` is half the 80% interval of `now`, `case` is what one case amounts to, and `peak` is the
    highest value of the past year. Without `before` all three are NULL.
    """
    move, least = f"abs({now} - {before})", f"{_LEAST_SHARE_OF_PEAK} * {peak}"
    chance = f"{_CHANCE**2:.4f} * {case} * abs({now} + {before})"
    verdict = f"""CASE WHEN {move} <= {STEADY_WITHIN} * {before} THEN 'steady'
        WHEN {move} IS NULL THEN NULL
        WHEN greatest({now}, {before}) < {least} THEN '{TOO_LOW}'
        WHEN pow({move}, 2) > pow(coalesce({error}, 0), 2) + {chance}
            THEN CASE WHEN {now} > {before} THEN 'rising' ELSE 'falling' END
        WHEN {move} <= {_UNCERTAIN_BUT_SMALL} * {before} THEN 'steady'
        ELSE '{TOO_UNCERTAIN}' END"""
    reasons = f"('{TOO_LOW}', '{TOO_UNCERTAIN}')"
    has_base = f"{before} > 0 AND {before} >= greatest({_LEAST_BASE} * {case}, {least})"
    return {
        "change": f"CASE WHEN {has_base} THEN round({now} / {before} - 1, 4) END",
        "trend": f"CASE WHEN {verdict} NOT IN {reasons} THEN {verdict} END",
        "reason": f"CASE WHEN {verdict} IN {reasons} THEN {verdict} END",
    }
