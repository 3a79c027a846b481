"""Silver: the plausible versions of all series, as intervals in one table."""
