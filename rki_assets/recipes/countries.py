"""Gives population and land area in thousands, and joins both with the density."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Unpack

import dagster as dg
import pandas as pd
from pandera.pandas import DataFrameModel
from pydantic import Field

from rki_assets.checks import Claim, Events, plain_failures, table_asset
from rki_assets.errors import BadFileError, PlainError
from rki_assets.recipes import columns
from rki_assets.recipes.parts import audit, years
from rki_assets.recipes.parts.audit import audited_rows, offenders
from rki_assets.recipes.parts.csv_files import read_csv
from rki_assets.recipes.parts.folder import Folder
from rki_assets.recipes.parts.inputs import InputFile, check_choices, read_files
from rki_assets.recipes.parts.launch import FileOptions, Inputs, PathLike, launch
from rki_assets.recipes.parts.options import AUTO, DecimalMark, Year
from rki_assets.recipes.parts.rejections import audited_rejections, rejected_asset
from rki_assets.recipes.parts.rows import InputRows, free_name, why_nothing_is_kept
from rki_assets.storage import tables
from rki_assets.storage.tables import described, optional

COUNTRIES_FILE = "Countries.csv"
METADATA_FILE = "Countries_metadata.csv"
JOINED_FILE = "Countries_joined.csv"
OUTPUTS = {
    COUNTRIES_FILE: "countries.countries",
    METADATA_FILE: "countries.metadata",
    JOINED_FILE: "countries.joined",
    "rejected.csv": "countries.rejected",
}
REPEATED = "repeated"
_TAKES = "one file with both population and land area, or two files with one each"


class Countries(DataFrameModel):
    """One row is a country with its population."""

    Countries: tables.Category = described("Its name.", unique=True)
    Population_per_k: tables.Real = optional("In thousands.", ge=0)


class Metadata(DataFrameModel):
    """One row is a country with its land area."""

    country_names: tables.Category = described("Its name.", unique=True)
    Land_Area_per_k: tables.Real = optional("In thousands.", ge=0)


class BothFigures(Countries, Metadata):
    """One row is a country of a file that holds both tables."""


class Joined(Countries):
    """One row is a country that either input names."""

    Land_Area_per_k: tables.Real = optional("In thousands.", ge=0)
    Density: tables.Real = optional("People per unit of area.", ge=0)
    Found_In: tables.Text = described(
        "Which inputs name it.", isin=["both", "countries only", "metadata only"]
    )


class CountriesOptions(dg.Config):
    year: Year = AUTO
    decimal_mark: DecimalMark = AUTO


class SaveOptions(dg.Config):
    save_countries: bool = Field(True, description=f"Write {COUNTRIES_FILE}.")
    save_metadata: bool = Field(True, description=f"Write {METADATA_FILE}.")


NOT_EMPTY = Claim("not_empty", "At least one country is kept.")
REPEATS_AGREE = Claim("repeats_agree", "The rows of one country agree.", blocking=False)
NAMES_MATCH = Claim("names_match", "Both inputs name the same countries.", blocking=False)


def in_order(files: Sequence[InputFile]) -> Sequence[InputFile]:
    """The countries, then the metadata: told by their headers or, failing that, their names."""

    def looks_like_metadata(file: InputFile) -> tuple[int, bool]:
        by_header = file.lacks(columns.COUNTRIES) - file.lacks(columns.METADATA)
        return by_header, bool(re.search("meta|area|fläche", file.label(short=True).lower()))

    return sorted(files, key=looks_like_metadata)


def read_inputs(files: Sequence[InputFile]) -> list[tuple[InputRows, tables.Model]]:
    """The rows of each file with the model they are cleaned into, the population's first."""
    if len(files) > 2:
        raise PlainError(f"The recipe takes {_TAKES}, not {len(files)} files.")
    if len(files) == 1:
        try:
            return [(read_files(files, columns.BOTH_FIGURES, BothFigures), BothFigures)]
        except BadFileError as error:
            if bool(files[0].lacks(columns.COUNTRIES)) == bool(files[0].lacks(columns.METADATA)):
                raise
            raise BadFileError(f"The recipe takes {_TAKES}. {error}") from None
    first, second = in_order(files)
    people = read_files([first], columns.COUNTRIES, Countries)
    land = read_files([second], columns.METADATA, Metadata)
    if first.lacks(columns.METADATA) == second.lacks(columns.COUNTRIES) == 0:
        people.notes.append(f"Either file could be the population. It is from {first.label()}.")
    return [(people, Countries), (land, Metadata)]


def in_thousands(rows: InputRows, model: tables.Model, options: CountriesOptions) -> pd.DataFrame:
    """The kept rows of an input with one figure or both. A row stays or goes as a whole."""
    name, *amounts = (column for column in rows.wanted if column != years.YEAR)
    key = _join_key(rows[name])
    rows.reject_totals(rows[name], "a totals row, not a country")
    numbers = rows.numbers(*amounts, decimal_mark=options.decimal_mark)
    figures = pd.concat(numbers, axis="columns", keys=amounts)
    rows.reject_missing(**{name: rows[name]})
    for amount, number in figures.items():
        rows.reject(number < 0, f"{amount} is negative")
    years.keep_one_year(rows, key, figures, options.year)
    _keep_one_row_each(rows, key, figures, duplicate=f"duplicate {name}")
    per_k = figures[rows.is_kept].map(lambda exact: exact / 1000, na_action="ignore")
    values = {f"{amount}_per_k": per_k[amount] for amount in amounts}
    return rows.kept(model, Countries=rows[name], country_names=rows[name], **values)


def _keep_one_row_each(
    rows: InputRows, key: pd.Series, figures: pd.DataFrame, duplicate: str
) -> None:
    for amount, number in figures.items():
        rows.reject_contradictions(key, number, f"{REPEATED} with another {amount}")
    rows.reject_duplicates(key, *(figures[amount] for amount in figures), reason=duplicate)
    filled = figures[rows.is_kept].count(axis="columns")
    rows.reject(filled < filled.groupby(key[rows.is_kept]).transform("max"), duplicate)
    rows.reject_repeats(key, f"{REPEATED} with other cells")


def _tables(
    inputs: Sequence[tuple[InputRows, tables.Model]], options: CountriesOptions
) -> list[pd.DataFrame]:
    """The countries and the metadata. The other columns of a single file are metadata."""
    kept = [in_thousands(rows, model, options) for rows, model in inputs]
    if len(kept) == 2:
        return kept
    population = tables.arrow_schema(Countries).names
    return [kept[0][population], kept[0].drop(columns=population)]


def _audited(rows: InputRows, model: tables.Model, kept: pd.DataFrame) -> Events:
    (source,) = rows.headers
    differing = rows[rows.wanted[0]][rows["reason"].str.startswith(REPEATED, na=False)]
    return audited_rows(
        model,
        kept,
        NOT_EMPTY.with_problems(why_nothing_is_kept(kept, rows.faults(), source)),
        REPEATS_AGREE.with_problems(
            offenders(f"Rejected repeats that disagree in {source}", differing)
        ),
    )


def _join_key(names: pd.Series) -> pd.Series:
    return names.astype("string").str.normalize("NFKC").str.casefold().str.replace("\u2019", "'")


@dg.multi_asset(
    **audit.table_assets(
        table_asset(["countries", "countries"], Countries, NOT_EMPTY, REPEATS_AGREE),
        table_asset(["countries", "metadata"], Metadata, NOT_EMPTY, REPEATS_AGREE),
        rejected_asset("countries"),
    )
)
def clean_countries(config: CountriesOptions, countries: Folder) -> Events:
    with plain_failures():
        inputs = read_inputs(countries.input_files(OUTPUTS))
        read = [rows for rows, _ in inputs]
        check_choices(countries.columns, *read)
        years.check_asked_year(config.year, *read)
        people, land = _tables(inputs, config)
    yield from audit.all_or_none(
        "countries",
        countries=_audited(read[0], Countries, people),
        metadata=_audited(read[-1], Metadata, land),
        rejected=audited_rejections(*read),
    )


@audit.one_table(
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
    values = {
        "Countries": people.Countries.fillna(land.country_names),
        "Population_per_k": people.Population_per_k,
        "Land_Area_per_k": area,
        "Density": people.Population_per_k / area.where(area > 0),
        "Found_In": found_in,
    }
    frame = tables.to_frame(Joined, pd.DataFrame(values))
    taken = {name.casefold() for name in frame}
    for name, other_column in (*people.iloc[:, 2:].items(), *land.iloc[:, 2:].items()):
        frame[free_name(name, taken)] = other_column.array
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
    year: int | None = None,
    decimal_mark: str | None = None,
    **file_options: Unpack[FileOptions],
) -> CountriesResult:
    """Converts one file, or two in either order. Without `out`, nothing is saved."""
    options = {
        clean_countries: CountriesOptions(year=year, decimal_mark=decimal_mark),
        files: SaveOptions(save_countries=save_countries, save_metadata=save_metadata),
    }
    run = launch("countries", ASSETS, inputs, out, options, **file_options)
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
