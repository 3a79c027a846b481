"""Compares a build with the version in prod/, and keeps the changelog."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from rki_assets.recipes.parts import sqlite_files
from rki_assets.storage.staging import move_into_place
from rki_assets.writing import sqlite


@dataclass(frozen=True)
class RecipeBuild:
    """What a SQLite file holds, whatever the order of its rows and columns."""

    schema: dict[str, str]
    rows: list[dict[str, bytes]]
    """For each table, the result first, a hash of each row by its id."""
    changelog: dict[int, str]
    """The entry of each version so far. It is stored with the data, so that both always agree."""

    def added_since(self, old: "RecipeBuild | None") -> int:
        return len(self.rows[0].keys() - (old.rows[0] if old else ()))


def read_build(path: Path, tables: Sequence[str]) -> RecipeBuild | None:
    """None if there is no file, or none that this recipe wrote."""
    if not path.exists():
        return None
    with sqlite_files.reading(path) as db:
        present = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
        if not present.issuperset([*tables, "changelog"]):
            return None
        schema = dict(db.execute("SELECT name, type FROM pragma_table_info(?)", tables[:1]))
        rows = []
        for table in tables:
            records = db.execute(f"SELECT * FROM {table}")
            names = [column[0] for column in records.description]
            rows.append({str(record[0]): _digest(names, record) for record in records})
        return RecipeBuild(schema, rows, dict(db.execute("SELECT version, entry FROM changelog")))


def _digest(names: list[str], record: tuple[object, ...]) -> bytes:
    return hashlib.sha256(repr(sorted(zip(names, record, strict=True))).encode()).digest()


def store_changelog(path: Path, changelog: Mapping[int, str]) -> None:
    with sqlite.writing(path) as db:
        db.execute("CREATE TABLE IF NOT EXISTS changelog (version INTEGER PRIMARY KEY, entry TEXT)")
        db.executemany("INSERT INTO changelog VALUES (?, ?)", changelog.items())


def changelog_entry(
    version: int, old: RecipeBuild | None, new: RecipeBuild, more: Mapping[str, object]
) -> str:
    before, after = old.rows[0] if old else {}, new.rows[0]
    facts = {
        "Version": version,
        "Promoted": f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC",
        "New rows": new.added_since(old),
        "Changed rows": sum(before[id_] != after[id_] for id_ in before.keys() & after),
        "Removed rows": len(before.keys() - after),
        "Total rows": len(after),
        **more,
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
