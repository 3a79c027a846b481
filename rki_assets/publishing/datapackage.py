"""`datapackage.json`: the Frictionless description of a published folder."""

import inspect
import json
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from rki_assets.infections.bronze.file_stats import FileStats
from rki_assets.publishing.files import LABEL
from rki_assets.reference import case_file
from rki_assets.series.silver.shared_tables import Credit
from rki_assets.storage import tables
from rki_assets.storage.edition import DESCRIPTOR, Edition, file_hash

_DOI = f"https://doi.org/{case_file.DOI}"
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
# Frictionless takes `parquet` for a table to parse, and then checks neither size nor hash.
_FORMATS = {".parquet": "apache-parquet"}
_FIELD_TYPES = {
    "VARCHAR": "string",
    "DATE": "date",
    "TIMESTAMP": "datetime",
    "DOUBLE": "number",
    "BOOLEAN": "boolean",
}


def write(
    folder: Path,
    edition: Edition,
    newest: FileStats | None,
    licences: Collection[str],
    credits: Sequence[Credit],
    models: Mapping[str, tables.Model],
) -> None:
    """Describes every file in `folder`. `models` are keyed by table name."""
    simulated = bool(newest and newest.simulated) or any(one.simulated for one in credits)
    sources = [_source(one) for one in credits if not one.simulated]
    cited = [f"{source['title']}." for source in sources]
    if newest and not newest.simulated:
        sources.insert(0, {"title": _CITATION, "path": _DOI})
        cited.insert(0, f"{_CITATION}. Publication of {newest.day}, sha256 {newest.sha256}.")
    stated = {one.licence for one in credits if one.licence}
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    package = {
        "profile": "data-package",
        "name": "simulated-infections" if simulated else "rki-covid19-infections",
        "title": "SIMULATED infections" if simulated else "Respiratory infections in Germany",
        "version": f"{edition.version}.0.0",
        "publication_date": newest and str(newest.day),
        "licenses": [_licence(name) for name in sorted({*licences, *stated})],
        "citation": "Simulated by rki-assets. Not real data." if simulated else " ".join(cited),
        "sources": sources + _REFERENCE_SOURCES,
        "resources": [_resource(folder, path, models) for path in files],
        **edition.as_property(),
    }
    # The standard allows no empty list.
    package = {name: value for name, value in package.items() if value != []}
    text = json.dumps(package, indent=2, ensure_ascii=False)
    (folder / DESCRIPTOR).write_text(text, encoding="utf-8")


def _source(credit: Credit) -> dict[str, str]:
    address = f"https://doi.org/{credit.doi}" if credit.doi else credit.url
    title = f"{credit.credit}, {credit.licence or 'no licence stated'}"
    return {"title": f"{title}. {address}", "path": address} if address else {"title": title}


def _licence(name: str) -> dict[str, str]:
    return {"name": name} | ({"path": _LICENCES[name]} if name in _LICENCES else {})


def _resource(folder: Path, path: Path, models: Mapping[str, tables.Model]) -> dict[str, Any]:
    relative = path.relative_to(folder).as_posix()
    resource = {
        "name": _name(relative),
        "profile": "data-resource",
        "path": relative,
        "format": _FORMATS.get(path.suffix, path.suffix.removeprefix(".")),
        "bytes": path.stat().st_size,
        "hash": file_hash(path),
    }
    if model := models.get(relative.removesuffix(path.suffix).replace("/", ".")):
        columns = tables.columns(model)
        if path.suffix == ".csv" and _header(path)[len(columns) :] == [LABEL.name]:
            columns.append(LABEL)
        fields = [_field(column) for column in columns]
        resource |= {"description": inspect.getdoc(model), "schema": {"fields": fields}}
        if path.suffix == ".csv":
            resource |= {
                "profile": "tabular-data-resource",
                "type": "table",
                "encoding": "utf-8",
                "dialect": {"delimiter": ",", "doubleQuote": True, "lineTerminator": "\n"},
            }
    return resource


def _name(path: str) -> str:
    """The standard allows few characters, and a region of one's own may be in any script."""
    plain = re.sub("[/.]", "-", path.lower())
    return re.sub("[^a-z0-9_-]", lambda other: f".{ord(other[0]):x}", plain)


def _header(path: Path) -> list[str]:
    with path.open(encoding="utf-8") as file:
        return file.readline().rstrip().split(",")


def _field(column: tables.Column) -> dict[str, Any]:
    return {
        "name": column.name,
        "type": _FIELD_TYPES.get(column.sql_type, "integer"),
        "description": column.description,
        "constraints": {"required": not column.nullable},
    }
