"""The subject itself, free of Dagster: sources, schemas, history and aggregates."""
