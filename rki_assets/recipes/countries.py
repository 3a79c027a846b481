"""Countries: population and land area in thousands, and both joined with the density."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import dagster as dg
import pandas as pd
import pandera.pandas as pandera
from pydantic import Field

from rki_assets.checks import Claim, Events, plain_failures, table_asset
from rki_assets.errors import BadFileError, PlainError
from rki_assets.recipes.parts.audit import (
    all_or_none,
    audited_rows,
    offenders,
    one_table,
    table_assets,
)
from rki_assets.recipes.parts.csv_files import read_csv
from rki_assets.recipes.parts.folder import Folder
from rki_assets.recipes.parts.inputs import read_files
from rki_assets.recipes.parts.launch import Inputs, PathLike, launch
from rki_assets.recipes.parts.rows import (
    Rejected,
    free_name,
    stacked,
    why_nothing_is_kept,
)
from rki_assets.storage import tables
from rki_assets.tabular import DelimitedFile

COUNTRIES_COLUMNS = ("Countries", "Population")
METADATA_COLUMNS = ("country_names", "Land_Area")
COUNTRIES_FILE = "Countries.csv"
METADATA_FILE = "Countries_metadata.csv"
JOINED_FILE = "Countries_joined.csv"
OUTPUTS = {
    COUNTRIES_FILE: "countries.countries",
    METADATA_FILE: "countries.metadata",
    JOINED_FILE: "countries.joined",
    "rejected.csv": "countries.rejected",
}
TOTALS = ("total", "totals", "grand total", "sum", "summe", "gesamt", "insgesamt")


class Countries(pandera.DataFrameModel):
    """One row is a country with its population."""

    Countries: tables.Category = pandera.Field(unique=True, description="Its name.")
    Population_per_k: tables.Real = pandera.Field(ge=0, nullable=True, description="In thousands.")


class Metadata(pandera.DataFrameModel):
    """One row is a country with its land area."""

    country_names: tables.Category = pandera.Field(unique=True, description="Its name.")
    Land_Area_per_k: tables.Real = pandera.Field(ge=0, nullable=True, description="In thousands.")


class Joined(Countries):
    """One row is a country that either input names."""

    Land_Area_per_k: tables.Real = pandera.Field(ge=0, nullable=True, description="In thousands.")
    Density: tables.Real = pandera.Field(
        ge=0, nullable=True, description="People per unit of area."
    )
    Found_In: tables.Text = pandera.Field(
        isin=["both", "countries only", "metadata only"], description="Which inputs name it."
    )


class ReadOptions(dg.Config):
    decimal_mark: str | None = Field(None, description="'.' or ',', where a file leaves it open.")


class SaveOptions(dg.Config):
    save_countries: bool = Field(True, description=f"Write {COUNTRIES_FILE}.")
    save_metadata: bool = Field(True, description=f"Write {METADATA_FILE}.")


NOT_EMPTY = Claim("not_empty", "At least one country is kept.")
NAMES_MATCH = Claim("names_match", "Both inputs name the same countries.", blocking=False)


def in_order(paths: Sequence[Path]) -> Sequence[Path]:
    """The countries, then the metadata: told by their headers or, failing that, their names."""
    if len(paths) != 2:
        raise PlainError(
            f"The recipe takes two files, {COUNTRIES_FILE} and {METADATA_FILE}, not {len(paths)}."
        )

    def looks_like_metadata(path: Path) -> tuple[int, bool]:
        by_header = _has(path, METADATA_COLUMNS) - _has(path, COUNTRIES_COLUMNS)
        return by_header, "meta" in path.name.lower()

    return sorted(paths, key=looks_like_metadata)


def _has(path: Path, columns: Sequence[str]) -> bool:
    try:
        DelimitedFile(path, columns)
    except BadFileError:
        return False
    return True


def in_thousands(
    path: Path, columns: tuple[str, str], model: tables.Model, decimal_mark: str | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The kept and the rejected rows of either input."""
    name, amount = columns
    rows = read_files([path], columns, model)
    (number,) = rows.numbers(amount, decimal_mark=decimal_mark)
    rows.reject_missing(**{name: rows[name]})
    rows.reject(_join_key(rows[name]).isin(TOTALS), "a totals row, not a country")
    rows.reject(number < 0, f"{amount} is negative")
    rows.reject_repeats(_join_key(rows[name]), f"duplicate {name}")
    per_k = number[rows.is_kept].map(lambda exact: exact / 1000, na_action="ignore")
    return rows.kept(model, **{name: rows[name], f"{amount}_per_k": per_k}), rows.rejected()


def _join_key(names: pd.Series) -> pd.Series:
    return names.astype("string").str.normalize("NFKC").str.casefold().str.replace("\u2019", "'")


@dg.multi_asset(
    **table_assets(
        table_asset(["countries", "countries"], Countries, NOT_EMPTY),
        table_asset(["countries", "metadata"], Metadata, NOT_EMPTY),
        table_asset(["countries", "rejected"], Rejected),
    )
)
def clean_countries(config: ReadOptions, countries: Folder) -> Events:
    with plain_failures():
        first, second = in_order(countries.input_files(OUTPUTS))
        people, bad_people = in_thousands(first, COUNTRIES_COLUMNS, Countries, config.decimal_mark)
        land, bad_land = in_thousands(second, METADATA_COLUMNS, Metadata, config.decimal_mark)
    no_people = why_nothing_is_kept(people, bad_people, first.name)
    no_land = why_nothing_is_kept(land, bad_land, second.name)
    yield from all_or_none(
        "countries",
        countries=audited_rows(Countries, people, NOT_EMPTY.with_problems(no_people)),
        metadata=audited_rows(Metadata, land, NOT_EMPTY.with_problems(no_land)),
        rejected=audited_rows(Rejected, stacked(bad_people, bad_land)),
    )


@one_table(
    ["countries", "joined"],
    Joined,
    NAMES_MATCH,
    ins={
        "people": dg.AssetIn(["countries", "countries"]),
        "land": dg.AssetIn(["countries", "metadata"]),
    },
)
def joined(people: pd.DataFrame, land: pd.DataFrame) -> Events:
    people = people.set_index(_join_key(people.Countries))
    land = land.set_index(_join_key(land.country_names))
    names = people.index.union(land.index, sort=False)
    people, land = people.reindex(names), land.reindex(names)
    found_in = pd.Series("both", names)
    found_in[land.country_names.isna()] = "countries only"
    found_in[people.Countries.isna()] = "metadata only"
    area = land.Land_Area_per_k
    columns = {
        "Countries": people.Countries.fillna(land.country_names),
        "Population_per_k": people.Population_per_k,
        "Land_Area_per_k": area,
        "Density": people.Population_per_k / area.where(area > 0),
        "Found_In": found_in,
    }
    frame = tables.to_frame(Joined, pd.DataFrame(columns))
    for name, other_column in (*people.iloc[:, 2:].items(), *land.iloc[:, 2:].items()):
        frame[free_name(name, list(frame))] = other_column.array
    names_match = NAMES_MATCH.with_problems(
        offenders("Countries without metadata", people.Countries[found_in == "countries only"]),
        offenders("Names only in the metadata", land.country_names[found_in == "metadata only"]),
    )
    yield from audited_rows(Joined, frame, names_match)


@dg.asset(
    key=["countries", "files"],
    deps=[clean_countries, joined],
    group_name="countries",
    kinds={"csv"},
)
def files(config: SaveOptions, countries: Folder) -> dg.MaterializeResult[None]:
    """Countries.csv, Countries_metadata.csv, Countries_joined.csv and rejected.csv."""
    wanted = {COUNTRIES_FILE: config.save_countries, METADATA_FILE: config.save_metadata}
    outputs = {name: table for name, table in OUTPUTS.items() if wanted.get(name, True)}
    return countries.publish_csv("countries", outputs)


ASSETS = (clean_countries, joined, files)


class CountriesResult(NamedTuple):
    countries: pd.DataFrame
    metadata: pd.DataFrame
    joined: pd.DataFrame
    rejected: pd.DataFrame
    warnings: list[str]


def run_countries(
    inputs: Inputs,
    out: PathLike | None = None,
    *,
    save_countries: bool = True,
    save_metadata: bool = True,
    decimal_mark: str | None = None,
) -> CountriesResult:
    """Converts the two CSV files, given in either order. Without `out`, nothing is saved."""
    options = {
        clean_countries: ReadOptions(decimal_mark=decimal_mark),
        files: SaveOptions(save_countries=save_countries, save_metadata=save_metadata),
    }
    run = launch("countries", ASSETS, inputs, out, options)
    return CountriesResult(
        countries=run.table("countries"),
        metadata=run.table("metadata"),
        joined=run.table("joined"),
        rejected=run.table("rejected"),
        warnings=run.warnings(),
    )


class SavedCountries(NamedTuple):
    countries: pd.DataFrame | None
    metadata: pd.DataFrame | None
    joined: pd.DataFrame


def read_countries(out: PathLike) -> SavedCountries:
    """Reads the results back, with their types and original text. None for a file not saved."""
    folder = Path(out).expanduser()
    if not (folder / JOINED_FILE).is_file():
        raise PlainError(f"{folder / JOINED_FILE} does not exist. Run the countries recipe first.")
    people, land = folder / COUNTRIES_FILE, folder / METADATA_FILE
    return SavedCountries(
        read_csv(people, Countries) if people.exists() else None,
        read_csv(land, Metadata) if land.exists() else None,
        read_csv(folder / JOINED_FILE, Joined),
    )
