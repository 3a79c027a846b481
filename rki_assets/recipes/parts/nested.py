"""Takes fields out of cells that hold a JSON object, or a dict as Python prints it."""

import ast
import json
import warnings
from collections.abc import Sequence
from typing import Any

import pandas as pd

from rki_assets.tabular.header import name_key


def fields_of(cells: pd.Series, names: Sequence[str]) -> tuple[pd.DataFrame, pd.Series]:
    """The text of each named field, and which cells are unreadable. Empty cells are readable."""
    with warnings.catch_warnings():
        # Python's parser warns of an odd backslash in the user's text.
        warnings.simplefilter("ignore")
        found = [_fields(text, names) for text in cells.fillna("{}")]
    texts = [fields or [None] * len(names) for fields in found]
    unreadable = pd.Series([fields is None for fields in found], cells.index, dtype=bool)
    return pd.DataFrame(texts, cells.index, list(names), dtype=object), unreadable


def _fields(text: str, names: Sequence[str]) -> list[str | None] | None:
    try:
        parsed = _parsed(text)
        # A program that encodes twice leaves the object inside a string.
        parsed = _parsed(parsed) if isinstance(parsed, str) else parsed
        fields = {name_key(key): value for key, value in parsed.items()}
        # `encode` raises for values that are not text, and for lone surrogates such as \ud800.
        return [
            (fields.get(name_key(name)) or "").encode().decode().strip() or None for name in names
        ]
    except (ValueError, SyntaxError, TypeError, AttributeError, RecursionError, MemoryError):
        return None


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, parse_constant=lambda _: None)
    except ValueError:
        return ast.literal_eval(_GapsAsNone().visit(ast.parse(text, mode="eval")))


class _GapsAsNone(ast.NodeTransformer):
    """pandas prints a gap as a bare `nan`, which is no literal."""

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(None) if node.id.lower() in ("nan", "null") else node
