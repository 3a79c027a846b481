"""The gold tables that derive from the series, each with its model and its SQL."""
