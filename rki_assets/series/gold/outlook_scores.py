"""The track record of the outlook, and how often its chances came true. Both are views."""

from itertools import pairwise

from pandera.pandas import DataFrameModel

from rki_assets.models.score_sql import outlook_scores_sql
from rki_assets.series.gold import issued
from rki_assets.series.gold.outlook import Outlook
from rki_assets.series.gold.scores import PUBLICATIONS, view
from rki_assets.storage.tables import BigCount, Day, Real, Text, Truth, described, optional

_QUESTIONS = {
    "peak passed": ("chance_peak_passed", "had_passed"),
    "above last season": ("chance_above_last_season", "was_above_last_season"),
}
_BANDS = list(pairwise((0, 0.1, 0.3, 0.5, 0.7, 0.9, 1)))
_IS_LIVE = "As in gold.issued_outlooks. Other rows are a backtest."


class SeasonOutlookScores(Outlook):
    """One row is an outlook for a winter that is over and final, against its peak in the newest
    version. It is the outlook as first issued, if it is in gold.issued_outlooks.
    """

    is_live: Truth = described(_IS_LIVE)
    peak: Real = described("The highest value from week 40 to week 20.")
    peak_date: Day = described("Its week. Of equal ones, the first.")
    had_passed: Truth = described("Whether that week was over on the publication day.")
    was_above_last_season: Truth = optional("Whether the peak was above `last_season_peak`.")
    peak_wis: Real = described("The weighted interval score of its height. Lower is better.")
    peak_date_wis: Real = described("That of its week, in weeks.")
    peak_within_80: Truth = described("Whether the height lay from q10 to q90.")
    peak_date_within_80: Truth = described("Whether the week did.")
    brier_peak_passed: Real = described("The Brier score: the chance's squared error, from 0 to 1.")
    brier_above_last_season: Real = optional("That of the other chance.")


class ChanceRecord(DataFrameModel):
    """One row is a band of stated chances, with how often what they were for came true."""

    indicator: Text = described("The measure; see gold.indicators.")
    question: Text = described("What the chance was for.", isin=[*_QUESTIONS])
    is_live: Truth = described(_IS_LIVE)
    stated_from: Real = described("The band's lowest chance.")
    stated_to: Real = described("Where the next band begins.")
    outlooks: BigCount = described("How many lay in it, over all regions, ages and days.")
    seasons: BigCount = described("Of how many winters. Those of one winter err together.")
    stated: Real = described("Their mean chance.")
    came_true: Real = described("The share that came true.")


SCORES = view(
    "gold.season_outlook_scores",
    SeasonOutlookScores,
    outlook_scores_sql(issued.OUTLOOKS.as_scored, "silver.indicators_as_of(day)", PUBLICATIONS),
)
_chances, _outcomes = (", ".join(names) for names in zip(*_QUESTIONS.values(), strict=True))
RECORD = view(
    "gold.chance_record",
    ChanceRecord,
    f"""SELECT indicator, question, is_live, stated_from::DOUBLE AS stated_from,
            stated_to::DOUBLE AS stated_to, count(*) AS outlooks, count(DISTINCT season) AS seasons,
            round(avg(chance), 4) AS stated, round(avg(outcome::INTEGER), 4) AS came_true
        FROM (SELECT indicator, is_live, season, unnest({[*_QUESTIONS]}) AS question,
                unnest([{_chances}]) AS chance, unnest([{_outcomes}]) AS outcome
            FROM {SCORES.name}_as_of(day))
        JOIN (VALUES {", ".join(map(str, _BANDS))}) AS bands(stated_from, stated_to)
            ON chance >= stated_from AND (chance < stated_to OR stated_to = 1)
        GROUP BY 1, 2, 3, 4, 5""",
)
