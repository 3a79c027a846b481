"""Reads back the CSV files that recipes wrote."""

import codecs
from pathlib import Path

import pandas as pd
import pyarrow as pa

from rki_assets.errors import BadFileError
from rki_assets.recipes.parts.rows import TEXT
from rki_assets.storage import tables
from rki_assets.writing.delimited import unguarded


def is_for_german_excel(path: Path) -> bool:
    with path.open("rb") as file:
        header = file.readline()
    return header.startswith(codecs.BOM_UTF8) and b";" in header


def read_csv(path: Path, model: tables.Model) -> pd.DataFrame:
    """The table that the file was written from."""
    separator = ";" if is_for_german_excel(path) else ","
    try:
        texts = pd.read_csv(path, sep=separator, dtype=str, keep_default_na=False, na_values=[""])
        texts = texts.rename(columns=unguarded).map(unguarded, na_action="ignore").astype(TEXT)
        for column in tables.arrow_schema(model):
            if separator == ";" and pa.types.is_floating(column.type):
                texts[column.name] = texts[column.name].str.replace(",", ".")
        frame = tables.to_frame(model, texts)
    except (KeyError, ValueError) as error:
        raise BadFileError(f"{path} is not as a recipe wrote it: {error}") from None
    return frame.join(texts.drop(columns=list(frame)))
