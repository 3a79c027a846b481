"""The figures that a run ends with."""

from datetime import date

from rki_assets.api.reading import reading
from rki_assets.errors import PlainError
from rki_assets.report import queries
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.sql import literal

_AGREEMENT = {True: "equal", False: "DIFFER", None: "not compared"}
_QUERY = """
    SELECT p.*, a.cases_7d, a.incidence_7d, n.q025, n.q50, n.q975,
        (SELECT max(publication_date) FROM meta.loads) AS newest
    FROM gold.publications p
    JOIN gold.incidence_as_published a USING (publication_date)
    JOIN gold.nowcast n USING (publication_date, region_id)
    WHERE region_id = '00' AND publication_date = {day}
"""


def headline(folder: DataFolder, day: date | None) -> str:
    """Of the given publication day, or of the newest."""
    with reading(folder.root) as db:
        found = queries.rows(db, _QUERY.format(day=literal(day) if day else "newest"))
    if not found:
        raise PlainError(
            f"{day or 'No day'} is {'not ' if day else ''}loaded. `rki-assets status` says why."
        )
    row = found[0]
    title = "SIMULATED publication" if row["simulated"] else "Publication"
    older = f" (the newest loaded is {row['newest']})" if day not in (None, row["newest"]) else ""
    lines = [
        f"{title} of {row['publication_date']}, {row['row_count']:,} rows{older}",
        f"  Cases            {row['cases_total']:,} ({row['new_cases']:+,})",
        f"  Deaths           {row['deaths_total']:,} ({row['new_deaths']:+,})",
        f"  7-day incidence  {row['incidence_7d']} as published ({row['cases_7d']:,} cases)",
    ]
    if row["q50"] is not None:
        lines.append(
            f"  Nowcast          {row['q50']:,.0f} cases once late reports are in"
            f" (95%: {row['q025']:,.0f} to {row['q975']:,.0f})"
        )
    lines.append(f"  RKI's totals     {_AGREEMENT[row['agrees_with_rki']]}")
    notes = [*(row["warnings"] or "").splitlines(), *filter(None, [row["reason"]])]
    lines += [f"  Warning          {note}" for note in notes]
    return "\n".join(
        [*lines, f"Report    {folder.report}", f"Database  {folder.published_database}"]
    )
