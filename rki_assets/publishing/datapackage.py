"""`datapackage.json`: the Frictionless description of a published folder."""

import hashlib
import inspect
import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from rki_assets.infections.receipts import Receipt
from rki_assets.storage import tables
from rki_assets.storage.edition import DESCRIPTOR, Edition

_DOI = "https://doi.org/10.5281/zenodo.4681153"
_CITATION = f"Robert Koch-Institut: SARS-CoV-2 Infektionen in Deutschland. {_DOI}"
_LICENCES = {
    "CC-BY-4.0": "https://creativecommons.org/licenses/by/4.0/",
    "DL-DE-BY-2.0": "https://www.govdata.de/dl-de/by-2-0",
    "CC0-1.0": "https://creativecommons.org/publicdomain/zero/1.0/",
}
_REFERENCE_SOURCES = [
    {"title": "Population: Destatis, by way of Rubber1Duck/RD_RKI_COVID19_DATA2_CSV, CC BY 4.0"},
    {"title": "County centres: from boundaries © GeoBasis-DE / BKG, dl-de/by-2-0"},
]
_FIELD_TYPES = {"VARCHAR": "string", "DATE": "date", "DOUBLE": "number", "BOOLEAN": "boolean"}


def write(
    folder: Path,
    edition: Edition,
    newest: Receipt | None,
    licences: Collection[str],
    models: Mapping[str, tables.Model],
) -> None:
    """Describes every file in `folder`. `models` are keyed by table name."""
    simulated = newest is not None and newest.simulated
    citation = _CITATION
    if newest:
        citation += f". Publication of {newest.day}, sha256 {newest.sha256}."
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    package = {
        "name": "simulated-infections" if simulated else "rki-covid19-infections",
        "title": "SIMULATED infections" if simulated else "SARS-CoV-2 infections in Germany",
        "version": f"{edition.version}.0.0",
        "publication_date": newest and str(newest.day),
        "licenses": [{"name": name, "path": _LICENCES[name]} for name in sorted(licences)],
        "citation": "Simulated by rki-assets. Not real data." if simulated else citation,
        "sources": ([] if simulated else [{"title": _CITATION, "path": _DOI}]) + _REFERENCE_SOURCES,
        "resources": [_resource(folder, path, models) for path in files],
        **edition.as_property(),
    }
    text = json.dumps(package, indent=2, ensure_ascii=False)
    (folder / DESCRIPTOR).write_text(text, encoding="utf-8")


def _resource(folder: Path, path: Path, models: Mapping[str, tables.Model]) -> dict[str, Any]:
    relative = path.relative_to(folder).as_posix()
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    resource = {
        "name": relative.lower().replace("/", "-").replace(".", "-"),
        "type": "file",
        "path": relative,
        "format": path.suffix.removeprefix("."),
        "bytes": path.stat().st_size,
        "hash": f"sha256:{sha256}",
    }
    if model := models.get(f"{path.parent.name}.{path.stem}"):
        fields = [_field(column) for column in tables.columns(model)]
        resource |= {"description": inspect.getdoc(model), "schema": {"fields": fields}}
        if path.suffix == ".csv":
            resource |= {
                "type": "table",
                "encoding": "utf-8",
                "dialect": {"csv": {"delimiter": ","}},
            }
    return resource


def _field(column: tables.Column) -> dict[str, Any]:
    return {
        "name": column.name,
        "type": _FIELD_TYPES.get(column.sql_type, "integer"),
        "description": column.description,
        "constraints": {"required": not column.nullable},
    }
