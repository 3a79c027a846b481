"""Compares a build with the version in prod/, and keeps the changelog."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from rki_assets.recipes.parts import sqlite_files
from rki_assets.storage.staging import move_into_place

TABLES = ("final_output", "courses", "jobs")
_MISSING = {
    "job_id": "job_id IS NULL",
    "num_course_taken": "num_course_taken_imputed",
    "current_career_path_id": "current_career_path_id_imputed",
    "time_spent_hrs": "time_spent_hrs_imputed",
    "mailing_address": "mailing_address IS NULL",
    "email": "email IS NULL",
}


@dataclass(frozen=True)
class Build:
    """What a clean_cademycode.db holds, whatever the order of its rows and columns."""

    path: Path
    schema: dict[str, str]
    rows: dict[str, dict[str, bytes]]
    """For each table, a hash of each row by its id."""
    changelog: dict[int, str]
    """The entry of each version up to this one. It travels with the data, so both always agree."""

    def added_since(self, old: "Build | None") -> int:
        return len(self.rows["final_output"].keys() - (old.rows["final_output"] if old else ()))


def read_build(path: Path) -> Build | None:
    """None if there is no file, or none that this recipe wrote."""
    if not path.exists():
        return None
    with sqlite_files.reading(path) as db:
        present = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
        if not present.issuperset([*TABLES, "changelog"]):
            return None
        schema = dict(db.execute("SELECT name, type FROM pragma_table_info('final_output')"))
        rows = {}
        for table in TABLES:
            records = db.execute(f"SELECT * FROM {table}")
            names = [column[0] for column in records.description]
            rows[table] = {str(record[0]): _digest(names, record) for record in records}
        return Build(path, schema, rows, dict(db.execute("SELECT version, entry FROM changelog")))


def _digest(names: list[str], record: tuple[object, ...]) -> bytes:
    return hashlib.sha256(repr(sorted(zip(names, record, strict=True))).encode()).digest()


def store_changelog(path: Path, changelog: Mapping[int, str]) -> None:
    with sqlite_files.writing(path) as db:
        db.execute("CREATE TABLE IF NOT EXISTS changelog (version INTEGER PRIMARY KEY, entry TEXT)")
        db.executemany("INSERT INTO changelog VALUES (?, ?)", changelog.items())


def changelog_entry(version: int, old: Build | None, new: Build) -> str:
    before, after = old.rows["final_output"] if old else {}, new.rows["final_output"]
    conditions = [" OR ".join(_MISSING.values()), "contact_info_invalid", *_MISSING.values()]
    sums = ", ".join(f"sum({condition})" for condition in conditions)
    with sqlite_files.reading(new.path) as db:
        incomplete, bad_json, *counts = db.execute(f"SELECT {sums} FROM final_output").fetchone()
    facts = {
        "Version": version,
        "Promoted": f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC",
        "New rows": new.added_since(old),
        "Changed rows": sum(before[uuid] != after[uuid] for uuid in before.keys() & after),
        "Removed rows": len(before.keys() - after),
        "Total rows": len(after),
        "Missing-data count": f"{incomplete} rows",
        "Missing by column": ", ".join(map("{} {}".format, _MISSING, counts)),
        "Bad contact JSON": bad_json,
    }
    return "".join(f"{label}: {value}\n" for label, value in facts.items())


def versions_in(changelog_file: Path) -> set[int]:
    text = changelog_file.read_bytes() if changelog_file.exists() else b""
    return {int(number) for number in re.findall(rb"^Version: (\d{1,9})\s*$", text, re.MULTILINE)}


def complete_changelog(changelog_file: Path, changelog: Mapping[int, str], staged: Path) -> None:
    """Adds the entries that the file lacks. Whatever else it says stays."""
    listed = versions_in(changelog_file)
    if entries := [entry.encode() for version, entry in changelog.items() if version not in listed]:
        earlier = [changelog_file.read_bytes()] if changelog_file.exists() else []
        staged.write_bytes(b"\n".join(earlier + entries))
        move_into_place(staged, changelog_file)
