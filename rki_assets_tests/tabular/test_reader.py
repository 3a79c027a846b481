import bz2
import csv
import gzip
import io
import lzma
import tarfile
import zipfile

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rki_assets.errors import BadFileError
from rki_assets.limits import MAX_LINE_BYTES
from rki_assets.tabular import DelimitedFile, unpack

COLUMNS = ["full_name", "city"]
TEXT = "full_name,city\nJürgen,Köln\nNA,007\n"
ROWS = [["Jürgen", "Köln"], ["NA", "007"]]


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in members.items():
            archive.writestr(f"{name}.csv", text)
    return buffer.getvalue()


def tarred(text):
    buffer, member = io.BytesIO(), tarfile.TarInfo("people.csv")
    member.size = len(text.encode())
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        archive.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


@pytest.fixture
def opened(tmp_path):
    def open_(content, optional=(), **names):
        path = tmp_path / "input.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return DelimitedFile(path, COLUMNS, optional, **names)

    return open_


FORMS = {
    "plain": TEXT,
    "semicolons": TEXT.replace(",", ";"),
    "tabs": TEXT.replace(",", "\t"),
    "spaces": TEXT.replace(",", " , "),
    "windows": TEXT.replace("\n", "\r\n").encode("cp1252"),
    "old mac": TEXT.replace("\n", "\r"),
    "byte order mark": TEXT.encode("utf-8-sig"),
    "utf-16": TEXT.encode("utf-16"),
    "title": "Export, March\n\n" + TEXT,
    "letter case": TEXT.replace("full_name,city", "Full Name,CITY"),
    "other order": "city,full_name\nKöln,Jürgen\n007,NA",
    "blank rows": TEXT + "\n,\n  \n",
    "trailing separator": TEXT.replace("Köln", "Köln,"),
    "gzip": gzip.compress(TEXT.encode()),
    "xz": lzma.compress(TEXT.encode()),
    "zip": zipped(people=TEXT),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_rows(opened, form):
    file = opened(FORMS[form])
    at = [file.header.positions[name] for name in COLUMNS]
    assert [[row.cells[position] for position in at] for row in file.rows()] == ROWS


BROKEN = {
    "is empty": "",
    "lacks the column city": "full_name,town\nA,B\n",
    "has the column city twice": "full_name,city,City\n",
    "HTML page": "<!doctype html><title>404</title>",
    "Git LFS pointer": "version https://git-lfs.github.com/spec/v1\n",
    "corrupt or cut short": lzma.compress(TEXT.encode())[:-20],
    "holds 2 tables instead of one: one.csv, two.csv": zipped(one=TEXT, two=TEXT),
    "zip archive holds an inner zip archive, inner.csv": zipped(inner=zipped(people=TEXT)),
    "zip archive holds an inner xz archive, a.csv": zipped(a=lzma.compress(TEXT.encode())),
    "gzip archive holds an inner tar archive": gzip.compress(tarred(TEXT)),
    "xz archive holds an inner gzip archive": lzma.compress(gzip.compress(TEXT.encode())),
    "is a bzip2 archive": bz2.compress(TEXT.encode()),
    "is binary": bytes(range(256)),
    "damaged utf-16": TEXT.encode("utf-16")[:-1],
    "neither UTF-8 nor Windows-1252": TEXT.encode("cp850"),
    "Line 4 has an unbalanced quote": TEXT + '"open,end\nmore,rows\n',
    "Line 4 is longer": TEXT + "x" * (MAX_LINE_BYTES + 1) + "\n",
}


@pytest.mark.parametrize("cause", BROKEN)
def test_a_broken_file_is_refused_with_the_cause(opened, cause, caplog):
    with pytest.raises(BadFileError, match=cause):
        list(opened(BROKEN[cause]).rows())
    assert not caplog.records


@pytest.fixture(params=[0, 4000], ids=["side by side", "far apart"])
def filler(request, monkeypatch):
    monkeypatch.setattr(unpack, "BLOCK_BYTES", 50_000)
    return [b"plain," + b"x" * 100] * request.param


def test_a_last_line_without_a_line_end_has_the_encoding_of_those_before(opened):
    file = opened(f"{TEXT}NESCAFÉ®,A".encode("cp1252"))
    assert list(file.rows())[-1] == (4, ["NESCAFÉ®", "A"])


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_umlaut_may_come_late(opened, filler, encoding):
    last = ["„Weiß“ NESCAFÉ®", "Köln"]
    file = opened(b"\n".join([b"full_name,city", *filler, ",".join(last).encode(encoding)]))
    assert list(file.rows())[-1].cells == last


@pytest.mark.parametrize(
    ("header", "chosen", "positions"),
    [
        ("ORT,Name", {}, [1, 0]),
        ("Name,Ort,city,full_name", {}, [3, 2]),
        ("Name,Ort,Stadt", {"city": "stadt"}, [0, 2]),
        ("full_name,city,town", {"city": "town"}, [0, 2]),
        ("full_name,city", {"city": "full_name", "full_name": "city"}, [1, 0]),
        ("Name,Ort *,Ort", {"city": "Ort"}, [0, 2]),
    ],
)
def test_a_chosen_name_goes_before_ours_and_ours_before_a_spelling(
    opened, header, chosen, positions
):
    spellings = {"full_name": ["name"], "city": ["Ort", "Stadt"]}
    file = opened(f"Title\n{header}\n", spellings=spellings, chosen=chosen)
    assert [file.header.positions[name] for name in COLUMNS] == positions


def test_two_spellings_of_one_column_are_not_guessed_at(opened):
    with pytest.raises(BadFileError, match="city twice, as 'Ort' and 'Stadt'"):
        opened("full_name,Ort,Stadt\n", spellings={"city": ["Ort", "Stadt"]})


def test_rows_know_their_line_and_keep_a_wrong_width(opened):
    file = opened('Title\nfull_name,city\n"two\nlines",A\n\ncut\nB,C,D\n')
    assert list(file.rows()) == [(3, ["two\nlines", "A"]), (6, ["cut"]), (7, ["B", "C", "D"])]


def test_an_optional_column_is_found_if_present(opened):
    file = opened("zip,full_name,city\n", optional=["zip", "street"])
    assert file.header.positions == {"zip": 0, "full_name": 1, "city": 2}


def test_the_fast_way_reads_regular_blocks_only(opened):
    def columns(text):
        file = opened(text)
        return file.columns_in(next(file.blocks()), {"city": pa.string()})

    assert columns(TEXT).to_pydict() == {"city": ["Köln", "007"]}
    assert columns(TEXT + "cut\n") is None


cell = st.text('aü0,;"\n ', min_size=1, max_size=6).map(str.strip).filter(bool)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(
    rows=st.lists(st.lists(cell, min_size=2, max_size=2), max_size=12),
    delimiter=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "utf-16"]),
    block_bytes=st.integers(64, 128),
)
def test_what_csv_writes_comes_back_wherever_blocks_are_cut(
    tmp_path_factory, rows, delimiter, encoding, block_bytes
):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([COLUMNS, *rows])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(unpack, "BLOCK_BYTES", block_bytes)
        assert [row.cells for row in DelimitedFile(path, COLUMNS).rows()] == rows
