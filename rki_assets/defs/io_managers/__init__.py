"""The IO managers: files for raw, bronze and published/, and DuckDB for the tables."""
