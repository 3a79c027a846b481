"""Turns rows that carry `valid_from` and `valid_to` back into whole versions."""


def every_version(intervals: str, publications: str, oldest: int | None = None) -> str:
    """A query of each row once for every `publication_date` in which it stood.

    With `oldest`, only while its `date` was at most that many days old.
    """
    too_old = "DATE '9999-12-31'" if oldest is None else f"date + {oldest + 1}"
    return f"""
        SELECT * EXCLUDE (valid_from, valid_to, gone_on) FROM ({publications}) JOIN (
            SELECT *, least(valid_to, {too_old}) AS gone_on FROM ({intervals})
            WHERE valid_from < gone_on
        ) ON publication_date >= valid_from AND publication_date < gone_on"""
