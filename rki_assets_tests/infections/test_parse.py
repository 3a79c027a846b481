"""However a publication was saved, it parses to the same rows or to a message."""

import gzip
import lzma
import random
import zipfile
from collections import Counter
from datetime import UTC, date, datetime

import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rki_assets import limits
from rki_assets.errors import BadFileError
from rki_assets.infections.bronze.parse import Parser
from rki_assets.infections.bronze.tally import Tally, tally
from rki_assets.tabular import unpack
from rki_assets_tests.support import DAYS, GERMAN, read_rows, total, write_rows

NUMBERS = [GERMAN[0], *GERMAN[5:]]
DATES = GERMAN[3:5]


@pytest.fixture(scope="module")
def rows(simulated_source):
    return read_rows(next(simulated_source.glob(f"{DAYS[0]}*")))


@pytest.fixture(params=["one block", "many blocks"])
def path(request, tmp_path, monkeypatch):
    if request.param == "many blocks":
        monkeypatch.setattr(unpack, "BLOCK_BYTES", 30_000)
    return tmp_path / "day.csv"


def parse(path):
    return [
        tuple(row.values()) for row in pa.concat_tables(Parser(path).map(lambda t: t)).to_pylist()
    ]


def typed(rows):
    return [
        (
            row["IdLandkreis"].zfill(5),
            row["Altersgruppe"],
            row["Geschlecht"],
            *(date.fromisoformat(row[name]) for name in DATES),
            *(int(row[name]) for name in GERMAN[5:]),
        )
        for row in rows
    ]


def respelled(rows, names, spell):
    return [row | {name: spell(row[name]) for name in names} for row in rows]


def dates_as(pattern):
    def spell(text):
        day = datetime.fromisoformat(text).replace(tzinfo=UTC)
        return pattern.format(day=day, milliseconds=int(day.timestamp() * 1000))

    return lambda path, rows: write_rows(path, respelled(rows, DATES, spell))


def edited(edit):
    return lambda path, rows: path.write_bytes(edit(write_rows(path, rows).read_bytes()))


def with_county_names(encoding):
    return lambda path, rows: write_rows(
        path, [row | {"Landkreis": "SK München, Süd"} for row in rows], encoding
    )


def as_zip(path, rows):
    content = write_rows(path, rows).read_bytes()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("__MACOSX/._day.csv", b"\0")
        archive.writestr("export/day.csv", content)


FORMS = {
    "BOM": lambda path, rows: write_rows(path, rows, "utf-8-sig"),
    "CRLF": lambda path, rows: write_rows(path, rows, lineterminator="\r\n"),
    "CR": lambda path, rows: write_rows(path, rows, lineterminator="\r"),
    "quotes": lambda path, rows: write_rows(path, rows, quoting=1),
    "semicolons": lambda path, rows: write_rows(path, rows, delimiter=";"),
    "tabs": lambda path, rows: write_rows(path, rows, delimiter="\t"),
    "Windows-1252": with_county_names("cp1252"),
    "UTF-16": with_county_names("utf-16"),
    "reversed": lambda path, rows: write_rows(path, [dict(reversed(row.items())) for row in rows]),
    "upper case": edited(bytes.upper),
    "lower case": edited(bytes.lower),
    "index column": lambda path, rows: write_rows(path, [{"": n} | r for n, r in enumerate(rows)]),
    "note with line break": lambda path, rows: write_rows(path, [r | {"x": "a\nb"} for r in rows]),
    "padded ids": lambda path, rows: write_rows(
        path, respelled(rows, NUMBERS[:1], "{:0>6}".format)
    ),
    "1.0": lambda path, rows: write_rows(path, respelled(rows, NUMBERS, "{}.0".format)),
    "1,00": lambda path, rows: write_rows(
        path, respelled(rows, NUMBERS, "{},00".format), delimiter=";"
    ),
    "slashes": dates_as("{day:%Y/%m/%d}"),
    "slashes and time": dates_as("{day:%Y/%m/%d} 00:00:00+00"),
    "ISO instant": dates_as("{day:%Y-%m-%d}T00:00:00.000Z"),
    "German": dates_as("{day.day}.{day.month}.{day.year}"),
    "epoch": dates_as("{milliseconds}"),
    "British": dates_as("{day:%d/%m/%Y}"),
    "American": dates_as("{day.month}/{day.day}/{day:%y}"),
    "blank rows": edited(
        lambda text: text.replace(b"\n1002,", b"\n\n  \n,,,,,,,,,,,\n1002,") + b"\n"
    ),
    "title": edited(lambda text: "Fälle, Stand heute\n\n".encode() + text),
    "spaces": edited(lambda text: text.replace(b",", b", ")),
    "no last line end": edited(bytes.rstrip),
    "xz": edited(lzma.compress),
    "gzip": edited(gzip.compress),
    "zip": as_zip,
}


@pytest.mark.parametrize("save", FORMS.values(), ids=FORMS)
def test_a_resaved_file_gives_the_same_rows(path, rows, save):
    save(path, rows)
    assert parse(path) == typed(rows)


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("IdLandkreis", ""),
        ("IdLandkreis", "Kiel"),
        ("Altersgruppe", "A90+"),
        ("Geschlecht", "x"),
        ("Meldedatum", "2023-02-30"),
        ("Refdatum", ""),
        ("IstErkrankungsbeginn", "2"),
        ("NeuerFall", "-9"),
        ("NeuGenesen", "257"),
        ("AnzahlFall", "1.5"),
        ("AnzahlFall", "NA"),
        ("AnzahlFall", "4294967297"),
    ],
)
def test_a_bad_value_is_named_with_its_line(path, rows, column, value):
    write_rows(path, [*rows[:1500], rows[1500] | {column: value}, *rows[1501:]])
    path.write_bytes(b"A title\n" + path.read_bytes().replace(b"\n", b"\n\n", 1))
    with pytest.raises(BadFileError, match=f"faults: line 1504, column {column}: '") as caught:
        parse(path)
    assert str(caught.value).endswith(f"{value!r}.")


def test_only_the_first_few_of_many_bad_rows_are_named(path, rows):
    write_rows(path, respelled(rows, ["NeuerFall"], lambda _: "7"))
    with pytest.raises(BadFileError) as caught:
        parse(path)
    assert [f"line {n}," in str(caught.value) for n in range(2, 8)] == [True] * 5 + [False]


@pytest.mark.parametrize(
    ("column", "value"), [("Meldedatum", "01/02/2024"), ("AnzahlFall", "1.000")]
)
def test_an_ambiguous_value_is_not_guessed(path, rows, column, value):
    write_rows(path, respelled(rows, [column], lambda _: value))
    with pytest.raises(BadFileError, match=f"Line 2, column {column}: '{value}' is ambiguous"):
        parse(path)


def test_a_stray_quote_swallows_no_rows(path, rows):
    write_rows(path, [row | {"note": "x"} for row in rows])
    lines = path.read_text().splitlines()
    lines[-20] = lines[-20][:-1] + '"x'
    path.write_text("\n".join(lines) + "\n")
    with pytest.raises(BadFileError, match="unbalanced quote"):
        parse(path)


def test_a_line_past_the_limit_is_refused(path, rows):
    path.write_bytes(write_rows(path, rows).read_bytes() + b"1" * (limits.MAX_LINE_BYTES + 1))
    with pytest.raises(BadFileError, match=f"Line {len(rows) + 2} is longer than the limit"):
        parse(path)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as sparse:
        sparse.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(BadFileError, match="limit of 8 GiB"):
        parse(tmp_path / "huge.csv")


def test_an_archive_bomb_is_refused_early(tmp_path, rows):
    header, row = write_rows(tmp_path / "row.csv", rows[:1]).read_bytes().splitlines(True)
    (tmp_path / "bomb.gz").write_bytes(gzip.compress(header) + gzip.compress(row * 200_000) * 1000)
    with pytest.raises(BadFileError, match="unpacks to over 200 times"):
        list(Parser(tmp_path / "bomb.gz").map(len))


def tallied(path):
    result = Tally()
    for part in Parser(path).map(lambda table: tally(table, DAYS[0])):
        result.add(part)
    return result


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers().map(random.Random), st.sampled_from(GERMAN))
def test_fingerprints_ignore_order_and_notice_two_rows_trading_a_value(tmp_path, rows, rng, column):
    sample = rng.sample(rows, 300)
    original = tallied(write_rows(tmp_path / "a.csv", sample))
    assert original.figures.cases_total == total(sample)
    traded = [dict(row) for row in rng.sample(sample, len(sample))]
    assert tallied(write_rows(tmp_path / "a.csv", traded)).fingerprints == original.fingerprints

    traded[0][column], traded[1][column] = traded[1][column], traded[0][column]
    same_rows = Counter(typed(traded)) == Counter(typed(sample))
    fingerprints = tallied(write_rows(tmp_path / "a.csv", traded)).fingerprints
    assert (fingerprints == original.fingerprints) == same_rows
