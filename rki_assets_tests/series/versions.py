"""Small made-up versions in RKI's layouts, and a data folder to load them into."""

import tarfile
from datetime import date, timedelta

from rki_assets.errors import PlainError
from rki_assets.series.bronze import parquet
from rki_assets.series.raw import fetching
from rki_assets.series.raw.origins import ChosenOrigin
from rki_assets.series.raw.shelf import Shelf
from rki_assets.series.rki import RKI_SERIES
from rki_assets.series.silver import merging, shared_tables, sweep
from rki_assets.settings import Settings
from rki_assets.storage import realness
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.staging import staging_folder
from rki_assets.warehouse import catalog
from rki_assets.warehouse.opening import Warehouse
from rki_assets_tests.support import SHARED

SERIES = {series.name: series for series in RKI_SERIES}
RESPIRATORY = [name for name in SERIES if name not in ("icu", "mortality")]
# Thursdays. The first version ends with 2025-W01, whose Sunday is 2025-01-05.
DAYS = [date(2025, 1, 9) + timedelta(weeks=number) for number in range(6)]
NOTIFIED = ["Meldewoche", "Region", "Region_Id", "Altersgruppe", "Fallzahl", "Inzidenz"]
STATES = {"Hamburg": "02", "Thüringen": "16"}


def week_label(number):
    """Week 0 is the newest of the version of DAYS[0]."""
    return f"{date(2025, 1, 5) + timedelta(weeks=number):%G-W%V}"


def notified(number, weeks=12):
    """The rows of an influenza or RSV version. Each version revises its last weeks upward."""
    rows = [NOTIFIED]
    for week in range(1 - weeks, number + 1):
        label = week_label(week)
        cells = {
            (state, age): 300 + 3 * week + int(id_) + len(age) + 20 * min(number - week, 2)
            for state, id_ in STATES.items()
            for age in ("05-14", "60+")
        }
        for region, id_ in {"Deutschland": "00", **STATES}.items():
            for age in ("00+", "05-14", "60+"):
                count = sum(
                    value
                    for (state, band), value in cells.items()
                    if region in (state, "Deutschland") and age in (band, "00+")
                )
                rows.append([label, region, id_, age, str(count), f"{count / 80:.2f}"])
    return rows


def text(rows, separator="\t"):
    return "".join(separator.join(row) + "\n" for row in rows)


class Store:
    """A source folder and a data folder."""

    def __init__(self, root, simulated=False):
        self._suffix = "_simulated.tsv" if simulated else ".tsv"
        self.source, self.folder = root / "source", DataFolder(root / "data")
        self.source.mkdir(parents=True, exist_ok=True)
        self.database = Warehouse(self.folder)

    def serve(self, name, day, content):
        (self.source / name).mkdir(exist_ok=True)
        content = text(content) if isinstance(content, list) else content
        path = self.source / name / f"{day}{self._suffix}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def parse(self, series, source=None, since=None, force=False):
        """What raw's and bronze's steps do. Returns the manifest."""
        shelf, folder = Shelf(self.folder, series.name), self.folder
        origin = ChosenOrigin(Settings(series_source=source or str(self.source))).get()
        with staging_folder(folder.root) as staging:
            held = realness.is_simulated(self.database.connection)
            new = fetching.fetch(series, shelf, origin, staging, held, since, force)
            fetching.keep(folder, new)
            parsed = parquet.parse(series, shelf, staging, (since or date.min) if force else None)
            parquet.keep(folder, parsed)
        return parsed.manifest

    def update(self, name, source=None, since=None, force=False, request=None):
        """What the three layers' steps do, without Dagster. Returns the new verdicts by day."""
        series, folder = SERIES[name] if isinstance(name, str) else name, self.folder
        bronze = self.parse(series, source, since, force)
        chosen = [day for day in bronze if day >= (since or day)]
        with self.database.transaction() as db:
            before = shared_tables.verdicts(db, series.name)
            due = sweep.stale_days(db, series, bronze) | {*chosen * force}
            if change := sweep.sweep(db, folder, series, bronze, chosen * force, request):
                for problem in merging.problems(db, change):
                    raise PlainError(problem)
                merging.merge(db, change)
            catalog.renew_views(folder, db)
            after = shared_tables.verdicts(db, series.name)
        return {day: one for day, one in after.items() if day in due or one != before.get(day)}

    def load(self, name, content, day=DAYS[0]):
        self.serve(getattr(name, "name", name), day, content)
        return self.update(name)[day]

    def rows(self, query):
        return self.database.connection.execute(query).fetchall()

    def values(self, day="2100-01-01"):
        found = self.rows(f"FROM silver.indicators_as_of('{day}')")
        values = {(*row[:3], str(row[3])): row[4] for row in found}
        assert len(values) == len(found)
        return values

    def tables(self):
        return {
            one.name: self.rows(f"FROM {one.name} ORDER BY ALL") for one in shared_tables.TABLES
        }


def real_versions(name):
    with tarfile.open(
        SHARED / ("series" if name in RESPIRATORY else "burden") / f"{name}.tar.xz"
    ) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            yield date.fromisoformat(member.name[-14:-4]), archive.extractfile(member).read()
