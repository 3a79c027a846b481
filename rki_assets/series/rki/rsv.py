"""Laboratory-confirmed RSV. The file has influenza's columns, and often the running week."""

import pandas as pd

from rki_assets.series import BY_RKI, Indicator, Rows, Series, ages_add_up, states_add_up
from rki_assets.series.rki.influenza import NotifiedCases, notified_keys

CASES = Indicator("rsv_cases", "Confirmed RSV cases", "cases a week")
INCIDENCE = Indicator(
    "rsv_incidence",
    CASES.title,
    "per 100,000 a week",
    cases=CASES.name,
    sister="sari_rsv_incidence",
)


def to_rows(file: pd.DataFrame) -> Rows:
    rows = notified_keys(file)
    return {CASES: rows.assign(value=file.Fallzahl), INCIDENCE: rows.assign(value=file.Inzidenz)}


RSV = Series(
    name="rsv",
    title="Respiratorische Synzytialvirusfälle in Deutschland",
    repository="Respiratorische_Synzytialvirusfaelle_in_Deutschland",
    file="IfSG_RSVfaelle.tsv",
    doi="10.5281/zenodo.10816725",
    model=NotifiedCases,
    to_rows=to_rows,
    checks=[states_add_up(CASES), ages_add_up(CASES)],
    may_rescale=1.25,
    may_lag=3,
    # The versions of 2024-04-11 and 2024-05-02 have no tag.
    has_untagged_versions=True,
    **BY_RKI,
)
