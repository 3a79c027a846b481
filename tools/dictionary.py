"""Prints docs/tables.md from the Pandera models."""

import inspect

from rki_assets.infections.schemas import Bronze, Silver
from rki_assets.series.bronze import parquet
from rki_assets.series.rki import RKI_SERIES
from rki_assets.storage import tables
from rki_assets.warehouse import catalog

MODELS = (
    {"bronze.infections": Bronze}
    | {table.name: table.model for table in catalog.TABLES}
    | {f"bronze.{series.name}": series.model for series in RKI_SERIES}
)
SERIES = {f"bronze.{series.name}": series for series in RKI_SERIES}
INTRODUCTION = """# Data dictionary

Generated from the Pandera models by `make dictionary`. Every table is in `warehouse.duckdb` and,
but for bronze, in `published/rki.duckdb`. "Newest" is the latest publication day loaded. A type
with `?` can be empty. Rows are in no particular order. The schema `meta` is internal."""


def section(name: str, model: tables.Model) -> str:
    lines = [f"## {name}", "", inspect.getdoc(model) or "", ""]
    columns = parquet.columns(SERIES[name]) if name in SERIES else tables.columns(model)
    if model is Bronze:
        columns.insert(0, tables.Column("publication_date", "DATE", False, "The publication day."))
    if model is not Silver and issubclass(model, Silver):
        inherited = {column.name for column in tables.columns(Silver)}
        columns = [column for column in columns if column.name not in inherited]
        lines += ["It has the columns of `silver.infections`" + (", and:\n" if columns else ".")]
    if columns:
        lines += ["| Column | Type | Meaning |", "|---|---|---|"]
    for column in columns:
        checks = getattr(model.to_schema().columns.get(column.name), "checks", [])
        allowed = [
            value for check in checks for value in check.statistics.get("allowed_values", [])
        ]
        values = f" One of {', '.join(f'`{value}`' for value in allowed)}." if allowed else ""
        sql_type = column.sql_type + "?" * column.nullable
        lines.append(f"| `{column.name}` | {sql_type} | {column.description}{values} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(INTRODUCTION, *(section(name, model) for name, model in MODELS.items()), sep="\n\n")
