"""Several machines: the same assets on Dagster's Celery executor. Needs the extra `cluster`."""
