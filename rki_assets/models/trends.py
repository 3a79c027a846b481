"""The one rule for a trend, of the series and the case file alike. It is SQL, for macros too."""

TRENDS = ["rising", "steady", "falling"]
TOO_LOW, TOO_UNCERTAIN, NO_COMPARISON = "too low", "too uncertain", "no comparison"
STEADY_WITHIN = 0.1
# Below this share of the past year's peak, ups and downs are no news.
_LEAST_SHARE_OF_PEAK = 0.01
# In cases: the base that a percentage needs, and the move that a direction needs.
_LEAST_BASE, _LEAST_MOVE = 10, 1.5
# The weights of the nowcast's error, and of the standard deviation between two counts.
_ERROR, _CHANCE = 0.6, 0.4
# Without a nowcast, half the 80% interval of that deviation stands in for its error.
_HALF_80 = 1.28


def trend_sql(now: str, before: str, error: str, case: str, peak: str) -> dict[str, str]:
    """Expressions for `change`, `trend` and `reason`, given expressions in one unit.

    `error` is half the 80% interval of `now`, `case` is what one case amounts to, and `peak` is the
    highest value of the past year. Without `before` all three are NULL.
    """
    move, least = f"abs({now} - {before})", f"{_LEAST_SHARE_OF_PEAK} * {peak}"
    noise = f"sqrt({case} * abs({now} + {before}))"
    # Three doubts, added as independent errors.
    doubt = f"""sqrt(pow({STEADY_WITHIN} * {before}, 2) + pow({_CHANCE} * {noise}, 2)
        + pow({_ERROR} * coalesce({error}, {_HALF_80} * {noise}), 2))"""
    verdict = f"""CASE WHEN {move} IS NULL THEN NULL
        WHEN {move} <= {STEADY_WITHIN} * {before} THEN 'steady'
        WHEN greatest({now}, {before}) < {least} THEN '{TOO_LOW}'
        WHEN {move} <= greatest({doubt}, {_LEAST_MOVE} * {case}) THEN '{TOO_UNCERTAIN}'
        WHEN {now} > {before} THEN 'rising' ELSE 'falling' END"""
    reasons = f"('{TOO_LOW}', '{TOO_UNCERTAIN}')"
    has_base = f"{before} > 0 AND {before} >= greatest({_LEAST_BASE} * {case}, {least})"
    return {
        "change": f"CASE WHEN {has_base} THEN round({now} / {before} - 1, 4) END",
        "trend": f"CASE WHEN {verdict} NOT IN {reasons} THEN {verdict} END",
        "reason": f"CASE WHEN {verdict} IN {reasons} THEN {verdict} END",
    }
