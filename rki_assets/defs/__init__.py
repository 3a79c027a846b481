"""Dagster wiring, one module per layer."""
