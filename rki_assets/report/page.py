from duckdb import DuckDBPyConnection


def render(db: DuckDBPyConnection) -> str:
    return ""
