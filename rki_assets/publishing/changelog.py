"""`CHANGELOG.md`: what each version of the published data brought."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from tabulate import tabulate

from rki_assets.storage.edition import VersionCounts

_HEADING = "# Changelog\n\n"
_INTRODUCTION = (
    "Newest first. Rows added and removed are counted against the loaded publication before.\n\n"
)
_COLUMNS = {
    "publication_date": "Publication day",
    "rows_added": "Rows added",
    "rows_removed": "Rows removed",
    "new_cases": "New cases",
    "unknown_age_cases": "Cases of unknown age",
    "unknown_gender_cases": "Cases of unknown gender",
}


def with_version(
    earlier: str,
    version: int,
    loaded: Sequence[Mapping[str, Any]],
    changed: Collection[str],
    series: Mapping[str, VersionCounts],
    removed: Sequence[str],
    recomputed: Mapping[str, int],
) -> str:
    """`loaded` are rows of `gold.publications`, `changed` the days that this version alters.

    `recomputed` counts the rows of each table that new code has changed.
    """
    withdrawn = sorted(set(changed) - {str(row["publication_date"]) for row in loaded})
    news = [row for row in reversed(loaded) if str(row["publication_date"]) in changed]
    table = tabulate(
        [[row[name] for name in _COLUMNS] for row in news],
        list(_COLUMNS.values()),
        tablefmt="github",
        intfmt=",",
    )
    warnings = [
        f"- {row['publication_date']}: {sentence}"
        for row in news
        for sentence in [
            *(row["warnings"] or "").splitlines(),
            *(["Accepted although implausible."] if row["accepted_implausible"] else []),
        ]
    ]
    versions = [[name, counts["loaded"], counts["newest"]] for name, counts in series.items()]
    by_code = ", ".join(f"{name} ({count:,})" for name, count in recomputed.items())
    entry = [
        f"## Version {version}",
        *(
            f"The newest publication is that of {newest['publication_date']}."
            + (" The data is simulated." if newest["simulated"] else "")
            for newest in loaded[-1:]
        ),
        *([table] if news else []),
        *([tabulate(versions, ["Series", "Versions", "Newest"], "github")] if versions else []),
        *([f"Withdrawn: {', '.join(withdrawn)}."] if withdrawn else []),
        *([f"Removed: {', '.join(removed)}."] if removed else []),
        *([f"New code changed figures of the same data. Rows: {by_code}."] if by_code else []),
        *(["Warnings:", "\n".join(warnings)] if warnings else ["No warnings."]),
    ]
    older = earlier.removeprefix(_HEADING).removeprefix(_INTRODUCTION)
    return _HEADING + _INTRODUCTION + "\n\n".join(entry) + "\n" + (f"\n{older}" if older else "")
