"""Users: keeps the complete rows of adults, with upper-case names, in a SQLite table."""

from typing import NamedTuple

import dagster as dg
import pandas as pd
import pandera.pandas as pandera
from pydantic import Field

from rki_assets.checks import Claim, Events, plain_failures, table_asset
from rki_assets.recipes import defaults
from rki_assets.recipes.parts import sqlite_files
from rki_assets.recipes.parts.audit import all_or_none, audited_rows, table_assets
from rki_assets.recipes.parts.folder import Folder
from rki_assets.recipes.parts.inputs import read_files
from rki_assets.recipes.parts.launch import Inputs, PathLike, launch
from rki_assets.recipes.parts.rows import (
    InputRows,
    Rejected,
    has_more_decimals,
    why_nothing_is_kept,
)
from rki_assets.storage import tables

COLUMNS = ("name", "age", "email")
OUTPUTS = ("users.db", "rejected.csv")


class Users(pandera.DataFrameModel):
    """One row is a user with a name and an email address, who is over the age limit."""

    name: tables.Text = pandera.Field(description="In upper case.")
    age: tables.BigCount = pandera.Field(ge=0, description="In whole years.")
    email: tables.Text = pandera.Field(description="As in the input.")


class UsersOptions(dg.Config):
    older_than: int = Field(defaults.OLDER_THAN, description="Only users over this age stay.")
    decimal_mark: str | None = Field(None, description="'.' or ',', where a file leaves it open.")


HAS_INPUT = Claim("has_input", "The input has rows: an empty export must not wipe the table.")
NOT_EMPTY = Claim("not_empty", "At least one user is kept.", blocking=False)


def clean(rows: InputRows, options: UsersOptions) -> pd.DataFrame:
    (age,) = rows.numbers("age", decimal_mark=options.decimal_mark)
    rows.reject_missing(name=rows["name"], age=age, email=rows["email"])
    rows.reject((age < 0) | has_more_decimals(age, 0), "age is not a whole number of years")
    rows.reject(age <= options.older_than, f"age is not over {options.older_than}")
    # Python's upper case and not Arrow's, which would turn ß into ẞ instead of SS.
    name = rows["name"].map(str.upper, na_action="ignore")
    return rows.kept(Users, name=name, age=age, email=rows["email"])


@dg.multi_asset(
    **table_assets(
        table_asset(["users", "users"], Users, HAS_INPUT, NOT_EMPTY),
        table_asset(["users", "rejected"], Rejected),
    )
)
def clean_users(config: UsersOptions, users: Folder) -> Events:
    with plain_failures():
        rows = read_files(users.input_files(OUTPUTS), COLUMNS, Users)
        kept, rejected = clean(rows, config), rows.rejected()
    nothing_kept = why_nothing_is_kept(kept, rejected)
    has_input = HAS_INPUT.with_problems(nothing_kept if rejected.empty else None)
    yield from all_or_none(
        "users",
        users=audited_rows(Users, kept, has_input, NOT_EMPTY.with_problems(nothing_kept)),
        rejected=audited_rows(Rejected, rejected),
    )


@dg.asset(key=["users", "files"], deps=[clean_users], group_name="users", kinds={"sqlite"})
def files(users: Folder) -> dg.MaterializeResult[None]:
    """The table `users` in users.db, and rejected.csv. Other tables in users.db stay."""
    with plain_failures():
        publisher, path = users.publisher("users"), users.output_file("users.db")
        rejected = users.staged_csv("rejected.csv", "users.rejected")
        with sqlite_files.writing(path) as db:
            old = db.execute("SELECT sql FROM sqlite_master WHERE lower(name) = 'users'").fetchone()
            if old and sqlite_files.WRITTEN_BY_US not in old[0]:
                publisher.keep_copy(sqlite_files.snapshot(path, users.staged("users.db")), path)
            sqlite_files.replace_table(db, "users", users.db.table("users.users"))
        publisher.replace_files({"rejected.csv": rejected})
    return users.published(publisher.notes)


ASSETS = (clean_users, files)


class UsersResult(NamedTuple):
    users: pd.DataFrame
    rejected: pd.DataFrame
    warnings: list[str]


def run_users(
    inputs: Inputs,
    out: PathLike | None = None,
    *,
    older_than: int = defaults.OLDER_THAN,
    decimal_mark: str | None = None,
) -> UsersResult:
    """Cleans one or more CSV files. Without `out`, nothing is saved."""
    options = UsersOptions(older_than=older_than, decimal_mark=decimal_mark)
    run = launch("users", ASSETS, inputs, out, {clean_users: options})
    return UsersResult(run.table("users"), run.table("rejected"), run.warnings())
