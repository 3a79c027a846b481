"""A recipe's one resource: its input files, its output folder and the DuckDB file in it."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, Self, TypeAlias

import dagster as dg
from duckdb import DuckDBPyConnection
from pydantic import Field, PrivateAttr

from rki_assets.checks import plain_failures
from rki_assets.defs.io_managers.tables import FrameHandler, table_io_manager
from rki_assets.errors import PlainError
from rki_assets.recipes.parts.audit import NOTES
from rki_assets.recipes.parts.inputs import InputFile, check_choices, input_files, read_files
from rki_assets.recipes.parts.publishing import Publisher
from rki_assets.recipes.parts.rows import InputRows
from rki_assets.recipes.wording import setting
from rki_assets.storage import tables
from rki_assets.storage.database import Database
from rki_assets.tabular import Columns
from rki_assets.writing.delimited import write_csv

DATABASE_FILE = "tables.duckdb"


class RecipeFolder(dg.ConfigurableIOManager):
    """Where a recipe reads and writes. As IO manager, it keeps tables in `tables.duckdb`."""

    inputs: list[str] = Field(description="The files to clean. They are never changed.")
    out: str = Field(description="The folder for the results.")
    columns: dict[str, str] = Field(
        default={}, description="Your names for the recipe's columns, as in {price: Unit Price}."
    )
    sheet: list[str] = Field(
        default=[], description="The sheets to read, where a workbook has several."
    )
    german_excel: bool = Field(
        default=False, description="Write CSV with semicolons and decimal commas."
    )

    _database: Database = PrivateAttr()
    _tables: dg.IOManager = PrivateAttr()

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        with Database(self.root / DATABASE_FILE) as self._database:
            self._tables = table_io_manager(self._database, FrameHandler())
            yield self

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        with plain_failures():
            self._connect()
        self._tables.handle_output(context, obj)

    def load_input(self, context: dg.InputContext) -> Any:
        return self._tables.load_input(context)

    @property
    def root(self) -> Path:
        return Path(self.out).expanduser()

    @property
    def is_sample(self) -> bool:
        return False

    @property
    def db(self) -> DuckDBPyConnection:
        return self._connect()

    def _connect(self) -> DuckDBPyConnection:
        db = self._database.connection
        # DuckDB holds a block per column and thread, and for a wide table cannot spill them.
        db.execute("SET threads = 1; SET memory_limit = '1GB'")
        # That search takes time with the square of the number of columns.
        db.execute("SET disabled_optimizers = 'common_subexpressions'")
        return db

    def read(self, columns: Columns, model: tables.Model, outputs: Collection[str]) -> InputRows:
        """The rows of all inputs, for a recipe that takes one kind of table."""
        rows = read_files(self.input_files(outputs), columns, model)
        check_choices(self.columns, rows)
        return rows

    def input_files(self, outputs: Collection[str]) -> list[InputFile]:
        """The inputs, once it is clear that they exist and that `outputs` would spare them."""
        paths = [Path(name).expanduser() for name in self.inputs]
        if not paths:
            raise PlainError("No input file was given.")
        for position, path in enumerate(paths):
            if not path.exists():
                raise PlainError(f"The input {path} does not exist.")
            if not path.is_file():
                raise PlainError(f"The input {path} is not a file.")
            if any(map(path.samefile, paths[:position])):
                raise PlainError(f"The input {path} is given twice.")
        for name in (DATABASE_FILE, *outputs):
            self.output_file(name)
        return input_files(paths, self.sheet, self.columns)

    def output_file(self, name: str) -> Path:
        """The path of an output, unless writing there would harm an input or cannot work."""
        target = self.root / name
        for folder in target.parents:
            if folder.exists() and not folder.is_dir():
                raise PlainError(f"{folder} is a file, but the results need a folder there.")
        if target.is_dir():
            raise PlainError(f"{target} is a folder, but the results need a file there.")
        for path in (Path(name).expanduser() for name in self.inputs):
            if target.exists() and path.exists() and path.samefile(target):
                raise PlainError(
                    f"The output {target} would overwrite an input. "
                    f"Choose another folder, as in {setting('out', str(self.root / 'clean'))}."
                )
        return target

    def staged(self, name: str) -> Path:
        """Where to prepare the output `name`. Nobody sees it there."""
        return Path(mkdtemp(dir=self._database.locked_staging())) / self.output_file(name).name

    def staged_csv(self, name: str, table: str, money: Collection[str] = ()) -> Path:
        path = self.staged(name)
        write_csv(self.db, f"FROM {table}", path, self.german_excel, trim_zeros=True, money=money)
        return path

    def publish_csv(
        self, recipe: str, files: Mapping[str, str], money: Collection[str] = ()
    ) -> dg.MaterializeResult[None]:
        """Writes each file from its table, and replaces none before all are complete."""
        with plain_failures():
            staged = {name: self.staged_csv(name, table, money) for name, table in files.items()}
            publisher = self.publisher(recipe)
            publisher.replace_files(staged)
        return self.published(publisher.notes)

    def publisher(self, recipe: str) -> Publisher:
        return Publisher(self.root, recipe, self._database.locked_staging())

    def published(self, notes: list[str], **facts: int | bool) -> dg.MaterializeResult[None]:
        """The result of an asset that wrote files. The notes reach whoever launched the run."""
        place = dg.MetadataValue.path(self.root.absolute())
        return dg.MaterializeResult(metadata={"folder": place, NOTES: notes, **facts})


Folder: TypeAlias = dg.ResourceParam[RecipeFolder]
"""The annotation for an asset's parameter that is named after its recipe."""
