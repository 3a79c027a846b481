"""RKI's COVID-19 publications as a Dagster asset graph."""
