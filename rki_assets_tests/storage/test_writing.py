"""The IO manager writes whole or not at all, whatever the frame."""

from collections import Counter
from unittest import mock

import dagster as dg
import duckdb
import pandera.pandas as pandera
import pyarrow as pa
import pytest
from dagster_duckdb_pandas import DuckDBPandasTypeHandler
from hypothesis import given, settings
from hypothesis import strategies as st

from rki_assets import checks
from rki_assets.defs.io_managers.tables import FrameHandler, table_io_manager
from rki_assets.storage import patching, tables
from rki_assets.storage.database import Database


class Pairs(pandera.DataFrameModel):
    """One row is a pair."""

    left: tables.Count = pandera.Field(ge=0)
    right: tables.Count = pandera.Field(nullable=True)


def frame_of(rows):
    records = [{"left": left, "right": right} for left, right in rows]
    return tables.to_frame(Pairs, pa.Table.from_pylist(records, tables.arrow_schema(Pairs)))


@pytest.fixture
def write(tmp_path):
    def materialize(frame):
        @dg.asset(**checks.table_asset(["test", "pairs"], Pairs))
        def pairs():
            ordered = frame[["left", "right"]]
            yield from checks.audited(frame, [checks.matches_schema(Pairs, ordered)], {})

        with Database(tmp_path / "file.duckdb") as database:
            resources = {"io_manager": table_io_manager(database, FrameHandler())}
            result = dg.materialize([pairs], resources=resources, raise_on_error=False)
            return result.success, database.connection.execute("FROM test.pairs").fetchall()

    assert materialize(frame_of([(1, None)])) == (True, [(1, None)])
    return materialize


def test_columns_go_in_by_name_and_keep_their_declared_type(write):
    assert write(frame_of([(2, 3)])[["right", "left"]]) == (True, [(2, 3)])
    assert write(frame_of([])) == (True, [])


def test_a_failure_after_the_delete_loses_nothing(write):
    with mock.patch.object(DuckDBPandasTypeHandler, "handle_output", side_effect=OSError):
        assert write(frame_of([(2, 3)])) == (False, [(1, None)])


def test_a_frame_that_breaks_its_model_is_not_written(write):
    assert write(frame_of([(-1, 3)])) == (False, [(1, None)])


ROWS = st.lists(st.tuples(st.integers(0, 5), st.none() | st.integers(0, 5)), max_size=6)


@settings(max_examples=40)
@given(gone=ROWS, new=ROWS)
def test_patching_gives_exactly_the_frame_and_leaves_the_rest_in_place(gone, new):
    same = [(number, number) for number in range(10, 40)]
    with duckdb.connect() as db, mock.patch.object(patching, "LARGE_ROWS", 0):
        tables.create_table(db, "pairs", tables.columns(Pairs))
        tables.insert_frame(db, "pairs", frame_of([*same, *gone]))
        db.register("wanted", pa.table(frame_of([*new, *reversed(same)])))
        patching.patch(db, "pairs", "wanted")
        stored = db.execute("FROM pairs").fetchall()
    assert Counter(stored) == Counter([*same, *new])
    assert stored[: len(same)] == same
