"""Keeps the complete rows of adults, with upper-case names, in a SQLite table."""

from typing import NamedTuple, Unpack

import dagster as dg
import pandas as pd
from pandera.pandas import DataFrameModel
from pydantic import Field

from rki_assets.checks import Claim, Events, plain_failures, table_asset
from rki_assets.recipes import defaults, person_names
from rki_assets.recipes.parts import sqlite_files
from rki_assets.recipes.parts.audit import all_or_none, audited_rows, offenders, table_assets
from rki_assets.recipes.parts.folder import Folder
from rki_assets.recipes.parts.launch import FileOptions, Inputs, PathLike, launch
from rki_assets.recipes.parts.options import AUTO, DecimalMark
from rki_assets.recipes.parts.rejections import audited_rejections, rejected_asset
from rki_assets.recipes.parts.rows import InputRows, has_more_decimals, why_nothing_is_kept
from rki_assets.storage import tables
from rki_assets.storage.tables import described
from rki_assets.writing import sqlite

OUTPUTS = ("users.db", "rejected.csv")
MAX_AGE = 120
EMAIL = r'[^\pZ\pC@,;:<>"]+@[\pL\pN][-\pL\pN]*(\.[\pL\pN][-\pL\pN]*)*'


class Users(DataFrameModel):
    """One row is a user with a name and an email address, who is over the age limit."""

    name: tables.Text = described("In upper case.")
    age: tables.BigCount = described("In whole years.", ge=0, le=MAX_AGE)
    email: tables.Text = described("As in the input.")


class UsersOptions(dg.Config):
    older_than: int = Field(defaults.OLDER_THAN, description="Only users over this age stay.")
    decimal_mark: DecimalMark = AUTO


NOT_EMPTY = Claim("not_empty", "A user is kept: a broken export must not wipe the table.")
FULL_DOMAINS = Claim("full_domains", "Every email's domain has a dot.", blocking=False)


def clean(rows: InputRows, options: UsersOptions) -> pd.DataFrame:
    (age,) = rows.numbers("age", decimal_mark=options.decimal_mark)
    name, email = person_names.whole_names(rows), rows["email"]
    rows.reject_missing(name=name, age=age, email=email)
    rows.reject(~email.str.fullmatch(EMAIL), "email is not an address")
    rows.reject((age < 0) | has_more_decimals(age, 0), "age is not a whole number of years")
    rows.reject(age > MAX_AGE, f"age is above {MAX_AGE}")
    rows.reject(age <= options.older_than, f"age is not over {options.older_than}")
    # Python's upper case and not Arrow's, which would turn ß into ẞ instead of SS.
    name = name.map(str.upper, na_action="ignore")
    rows.reject_duplicates(email.str.lower(), name, age)
    return rows.kept(Users, name=name, age=age, email=email)


@dg.multi_asset(
    **table_assets(
        table_asset(["users", "users"], Users, NOT_EMPTY, FULL_DOMAINS), rejected_asset("users")
    )
)
def clean_users(config: UsersOptions, users: Folder) -> Events:
    with plain_failures():
        rows = person_names.read_people(users.input_files(OUTPUTS), users.columns, Users)
        kept = clean(rows, config)
    not_empty = NOT_EMPTY.with_problems(why_nothing_is_kept(kept, rows.faults()))
    no_dot = kept.email[~kept.email.str.contains(r"@.*\.")]
    domains = FULL_DOMAINS.with_problems(offenders("Emails without a dot in the domain", no_dot))
    yield from all_or_none(
        "users",
        users=audited_rows(Users, kept, not_empty, domains),
        rejected=audited_rejections(rows),
    )


@dg.asset(key=["users", "files"], deps=[clean_users], group_name="users", kinds={"sqlite"})
def files(users: Folder) -> dg.MaterializeResult[None]:
    """The table `users` in users.db, and rejected.csv. Other tables in users.db stay."""
    with plain_failures():
        publisher, path = users.publisher("users"), users.output_file("users.db")
        rejected = users.staged_csv("rejected.csv", "users.rejected")
        with sqlite.writing(path) as db:
            old = db.execute("SELECT sql FROM sqlite_master WHERE lower(name) = 'users'").fetchone()
            if old and sqlite.WRITTEN_BY_US not in old[0]:
                publisher.keep_copy(sqlite_files.snapshot(path, users.staged("users.db")), path)
            sqlite.replace_table(db, "users", users.db.table("users.users"))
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
    **file_options: Unpack[FileOptions],
) -> UsersResult:
    """Cleans one or more files. Without `out`, nothing is saved."""
    options = UsersOptions(older_than=older_than, decimal_mark=decimal_mark)
    run = launch("users", ASSETS, inputs, out, {clean_users: options}, **file_options)
    return UsersResult(run.table("users"), run.table("rejected"), run.warnings())
