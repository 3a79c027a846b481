"""Made-up files, laid out as people and agencies lay them out."""

import zipfile
from datetime import date, timedelta

import numpy as np
from openpyxl import Workbook

# 2020 has an ISO week 53.
SUNDAYS = [date(2020, 10, 4) + timedelta(weeks=number) for number in range(40)]
VALUES = [20 + (7 * number) % 31 for number in range(40)]
WEEKS = list(zip(SUNDAYS, VALUES, strict=True))
ONE = dict(WEEKS)
TWO = {"Nord": ONE, "Süd": {day: value + 100 for day, value in WEEKS}}


def text(rows, delimiter=","):
    def cell(value):
        return f'"{value}"' if delimiter in str(value) else str(value)

    return "".join(delimiter.join(map(cell, row)) + "\n" for row in rows)


def save(folder, content, name="file.csv"):
    path = folder / name
    path.write_text(content if isinstance(content, str) else text(content), encoding="utf-8")
    return path


def workbook(folder, **sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(folder / "file.xlsx")
    return folder / "file.xlsx"


def survstat(path, attributes, rows, columns, values, is_turned=False):
    """`values` are by (row, column). As in a real download, 0 is an empty cell."""
    if is_turned:
        attributes, rows, columns = attributes[::-1], columns, rows
        values = list(zip(*values, strict=True))
    lines = [attributes, ["", *columns]]
    lines += [[row, *(one or "" for one in own)] for row, own in zip(rows, values, strict=True)]
    content = "".join("\t".join(f'"{cell}"' for cell in line) + "\r\n" for line in lines)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("Data.csv", content.encode("utf-16"))
        archive.writestr("Info.pdf", "%PDF")
    return path


def winters(weeks, height, seed, peak=30):
    """Simulated counts with a wave in each 52 weeks, for the Sundays of `sundays`."""
    random, week = np.random.default_rng(seed), np.arange(weeks)
    wave = np.exp(-0.5 * (((week - peak + 26) % 52 - 26) / 5) ** 2)
    return random.poisson(height * (0.02 + wave))


def sundays(weeks):
    return [date(2014, 7, 6) + timedelta(weeks=number) for number in range(weeks)]
