"""Forecasts of weekly curves, on arrays. docs/forecasts.md explains the method."""
