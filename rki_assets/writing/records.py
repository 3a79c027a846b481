"""Hands a query's rows to the writers that take one at a time."""

from collections.abc import Iterator

from duckdb import DuckDBPyRelation

_BATCH_CELLS = 200_000


def records(rows: DuckDBPyRelation) -> Iterator[tuple[object, ...]]:
    for batch in rows.to_arrow_reader(_BATCH_CELLS // len(rows.columns)):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)
