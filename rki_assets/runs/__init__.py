"""Which Dagster runs are due, and launching them in this process."""
