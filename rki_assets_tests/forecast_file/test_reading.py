"""Each file gives the curves that it was made from, or a message with the cause and the option."""

from datetime import date, datetime, timedelta

import pytest

from rki_assets import days
from rki_assets.errors import PlainError
from rki_assets.forecast_file.reading import opening
from rki_assets.forecast_file.reading.curves import read_curves
from rki_assets.forecast_file.reading.options import Options
from rki_assets_tests.forecast_file.files import (
    ONE,
    SUNDAYS,
    TWO,
    VALUES,
    WEEKS,
    save,
    survstat,
    text,
    workbook,
)

DAY = timedelta(1)
SATURDAYS = {day - DAY: value for day, value in WEEKS}
BOTH = [(name, day, value) for name, curve in TWO.items() for day, value in curve.items()]
# Each day of a week has a seventh of its value.
DAYS = [(day - back * DAY, value) for day, value in WEEKS for back in range(6, -1, -1)]
SUMS = {day: 7 * value for day, value in WEEKS}


def read(path, **options):
    rows = read_curves(path, Options(**options)).rows

    def curve(own):
        return dict(zip(own.date.dt.date, own.value, strict=True))

    if "region_id" not in rows:
        return curve(rows)
    return {name: curve(own) for name, own in rows.groupby("region_id")}


def notes(path, **options):
    return " ".join(
        one.text.format(**one.values) for one in read_curves(path, Options(**options)).notes
    )


def plain(spelled="{:%Y-%m-%d}", back=0, header=("date", "value")):
    return [header, *((spelled.format(day - back * DAY), value) for day, value in WEEKS)]


def changed(rows, at, row):
    return [*rows[:at], row, *rows[at + 1 :]]


def iso(day):
    return day.isocalendar()[:2]


@pytest.mark.parametrize(
    "spelled",
    [
        *("{:%G-W%V}", "{:%G-KW%V}", "{:%GW%V}", "{:%G-w%V}", "{:KW %-V/%G}", "{:KW%V/%g}"),
        *("{:%-V. KW %G}", "{:Week %-V, %G}", "{:%G-%V}", "{:%G%V}", "{:%V/%G}", "{:%G KW %V}"),
        *("{:%d.%m.%Y}", "{:%m/%d/%Y}", "{:%d/%m/%y}", "{:%Y%m%d}", "{:%d %b %Y}"),
        *("{:%Y-%m-%dT00:00:00.000}", "{:So., %d.%m.%Y}"),
    ],
)
def test_weeks_as_people_write_them(tmp_path, spelled):
    assert read(save(tmp_path, plain(spelled, header=("wann", "Aufnahmen")))) == ONE


@pytest.mark.parametrize("back", [0, 2, 3, 4, 5, 6])
def test_any_day_stands_for_its_week(tmp_path, back):
    assert read(save(tmp_path, plain(back=back))) == ONE


LAYOUTS = {
    "no header": (plain()[1:], ONE),
    "newest first": ([plain()[0], *plain()[:0:-1]], ONE),
    "an index and a remark": (
        [
            ("", "date", "cases", "note"),
            *((at, *row, "ok" * (at == 3)) for at, row in enumerate(WEEKS)),
        ],
        ONE,
    ),
    "year and week": ([("Jahr", "KW", "Fälle pro Woche"), *((*iso(d), v) for d, v in WEEKS)], ONE),
    "a year once": (
        [
            ("Jahr", "KW", "n"),
            *((iso(d)[0] if iso(d)[1] in (40, 1) else "", iso(d)[1], v) for d, v in WEEKS),
        ],
        ONE,
    ),
    "season and week": (
        [("Saison", "KW", "n"), *(("2020/21", iso(d)[1], v) for d, v in WEEKS)],
        ONE,
    ),
    "a span": (
        [("Zeitraum", "n"), *((f"{d - 6 * DAY:%d.%m.} - {d:%d.%m.%Y}", v) for d, v in WEEKS)],
        ONE,
    ),
    "serial dates": (
        [("Datum", "n"), *(((d - date(1899, 12, 30)).days, v) for d, v in WEEKS)],
        ONE,
    ),
    "first day, last day and number": (
        [("KW", "von", "bis", "n"), *((iso(d)[1], d - 6 * DAY, d, v) for d, v in WEEKS)],
        ONE,
    ),
    "Saturdays": (plain(back=1), SATURDAYS),
    "weeks that start on Sunday": (plain(back=7, header=("week_start", "n")), SATURDAYS),
    "MMWR by name": (
        [("MMWR Year", "MMWR Week", "n"), *((*iso(d), v) for d, v in WEEKS)],
        SATURDAYS,
    ),
    "a column for each ward": ([("date", *TWO), *((d, v, v + 100) for d, v in WEEKS)], TWO),
    "a column for each week": (
        [
            ("Station", *(f"{d:%G-W%V}" for d in SUNDAYS), "Summe"),
            *((n, *c.values(), 9) for n, c in TWO.items()),
        ],
        TWO,
    ),
    "years above the weeks": (
        [
            ("", *(iso(d)[0] if iso(d)[1] in (40, 1) else "" for d in SUNDAYS)),
            ("Station", *(f"KW {iso(d)[1]}" for d in SUNDAYS)),
            *((name, *curve.values()) for name, curve in TWO.items()),
        ],
        TWO,
    ),
    "a column for each year": (
        [
            ("KW", 2020, 2021),
            *(
                (n, *({iso(d): v for d, v in WEEKS}.get((y, n), "") for y in (2020, 2021)))
                for n in range(1, 54)
            ),
        ],
        ONE,
    ),
    "a row for each year": (
        [
            ("Jahr", *range(1, 54)),
            *(
                (y, *({iso(d): v for d, v in WEEKS}.get((y, n), "X") for n in range(1, 54)))
                for y in (2021, 2020)
            ),
        ],
        ONE,
    ),
    "a merged label": (
        [("Haus", "date", "n"), *((n * (d == SUNDAYS[0]), d, v) for n, d, v in BOTH)],
        TWO,
    ),
    "as ECDC": (
        [
            ("country", "country_code", "population", "year_week", "weekly_count", "rate_14_day"),
            *((n, n[0], 10**6 + len(n), f"{d:%G-%V}", v, v / 7) for n, d, v in BOTH),
        ],
        TWO,
    ),
    "as OWID": (
        [("Entity", "Code", "Day", "Admissions"), *((n, n[0], d, v) for n, d, v in BOTH)],
        TWO,
    ),
    "numbered regions": (
        [("date", "location", "value"), *((d, f"0{len(n)}", v) for n, d, v in BOTH)],
        {"04": TWO["Nord"], "03": TWO["Süd"]},
    ),
    "a stamp": ([("Datenstand", "date", "n"), *(("2022-01-05", *row) for row in WEEKS)], ONE),
    "a stamp within the last week": (
        [
            ("Datenstand", "date", "n"),
            *((SUNDAYS[-1] - 3 * DAY, *row) for row in plain(back=6)[1:]),
        ],
        dict(WEEKS[:-1]),
    ),
    "a label spelled otherwise": (
        changed([("Haus", "date", "n"), *BOTH], 50, ("SU\N{COMBINING DIAERESIS}D", *BOTH[49][1:])),
        TWO,
    ),
    "a total with its span": (
        [*plain(header=("date", "n", "note")), ("04.10.2020 - 06.07.2021", 999, "Summe")],
        ONE,
    ),
    "a column for each of many seasons": (
        [
            ("KW", *(f"20{year}/{year + 1}" for year in range(12, 21))),
            *((iso(day)[1], *[""] * 8, value) for day, value in WEEKS),
        ],
        ONE,
    ),
    "Sundays beside MMWR weeks": (
        [("mmwr_week", "date", "n"), *((iso(d)[1], d - 7 * DAY, v) for d, v in WEEKS)],
        SATURDAYS,
    ),
    "a row twice": ([*plain(), plain()[-1]], ONE),
    "days": ([("date", "n"), *DAYS], SUMS),
    "days with their week": ([("date", "KW", "n"), *((d, iso(d)[1], v) for d, v in DAYS)], SUMS),
    "days in three columns": (
        [("year", "month", "day", "n"), *((d.year, d.month, d.day, v) for d, v in DAYS)],
        SUMS,
    ),
    "days cut at both ends": ([("date", "n"), *DAYS[1:-1]], dict([*SUMS.items()][1:-1])),
    "a day lacking": (
        [("date", "n"), *DAYS[:8], *DAYS[9:]],
        {day: value for day, value in SUMS.items() if day != SUNDAYS[1]},
    ),
    "working days": (
        [("date", "n"), *(row for row in DAYS if row[0].weekday() < 5)],
        {day: 5 * value for day, value in WEEKS},
    ),
    "thousands": (
        text([("Datum", "n"), *((d, f"{v + 965:,}".replace(",", ".")) for d, v in WEEKS)], ";"),
        {day: value + 965 for day, value in WEEKS},
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_needs_no_option(tmp_path, name):
    rows, expected = LAYOUTS[name]
    assert read(save(tmp_path, rows)) == expected


def hospital(spell_day, spell_value):
    rows = [("Klinikum Beispiel", "Innere Medizin"), ("Stand:", "05.07.2021"), ()]
    rows += [("Woche bis", "Auslastung", "Bemerkung"), ("", "in %", "")]
    for at, (day, value) in enumerate(WEEKS):
        rows.append((spell_day(day), spell_value(value + 0.125), "Streik" * (at == 7)))
        if at % 13 == 1:
            rows.append(("Zwischensumme", 999))
    waiting = [(spell_day(SUNDAYS[-1] + 7 * DAY), "-")]
    return [*rows, *waiting, ("", 12345), ("Gesamt", 12345), (), ("* vorläufig, Stand 2021",)]


def test_a_hospitals_sheet(tmp_path):
    expected = {day: value + 0.125 for day, value in WEEKS}
    rows = hospital("{:%d.%m.%Y}".format, lambda value: f"{value:.4f}".replace(".", ","))
    assert read(save(tmp_path, text(rows, ";"))) == expected
    assert "left out: 8, 22, 36, 50, 51." in notes(tmp_path / "file.csv")
    typed = hospital(lambda day: datetime(*day.timetuple()[:3]), float)
    assert read(workbook(tmp_path, Hinweise=[["Nur intern"]], Daten=typed)) == expected


def test_of_two_sheets_one_is_chosen(tmp_path):
    path = workbook(tmp_path, A=plain(back=7), B=plain())
    with pytest.raises(PlainError, match=r"'A', 'B'.*--sheet"):
        read(path)
    assert read(path, sheet="b") == ONE


MONTHS = [date(2019 + number // 12, number % 12 + 1, 1) for number in range(30)]
RUNNING = [(day, sum(VALUES[: at + 1])) for at, day in enumerate(SUNDAYS)]
MMWR_2014 = [(2014, 52, 5), (2014, 53, 6), (2015, 1, 7)]
# The rows, what the refusal says, the options that it leads to, and what those give.
UNCLEAR = {
    "two measures": (
        [("Haus", "date", "Aufnahmen", "Betten"), *((n, d, v, 7) for n, d, v in BOTH)],
        "'Aufnahmen', 'Betten'.*--value",
        {"value": ["aufnahmen"]},
        TWO,
    ),
    "two dates": (
        [
            ("onset", "seen", "n"),
            *((d, d + lag * DAY, v - 1 if lag else 1) for d, v in WEEKS for lag in (0, 7)),
        ],
        "'onset', 'seen'.*--date",
        {"date": "onset", "rows": "sum"},
        ONE,
    ),
    "a row for each case": (
        [("Aufnahme", "Geschlecht"), *((d - n % 7 * DAY, "w") for d, v in WEEKS for n in range(v))],
        "--rows count",
        {"rows": "count"},
        ONE,
    ),
    "no year": (plain("{:%-V}", header=("KW", "n")), "no year.*--year", {"year": 2020}, ONE),
    "week 53 of the CDC": (
        [("YEAR", "WEEK", "ILITOTAL"), *MMWR_2014],
        "Line 3: 2014 has no ISO week 53.*--weeks mmwr",
        {"weeks": "mmwr"},
        {date(2014, 12, 27): 5, date(2015, 1, 3): 6, date(2015, 1, 10): 7},
    ),
    "a dash": (
        changed(plain(), 3, (SUNDAYS[2], "-")),
        "Line 4, column 'value': '-'.*--gaps zero",
        {"gaps": "zero"},
        ONE | {SUNDAYS[2]: 0},
    ),
    "three decimals": (
        [("date", "n"), *((day, f"{value}.125") for day, value in WEEKS)],
        "Line 2.*20.125 or 20125.*--decimal-mark",
        {"decimal_mark": "."},
        {day: value + 0.125 for day, value in WEEKS},
    ),
    "year first or last": (plain("{:%d-%m-%y}"), "--day-first", {"day_first": True}, ONE),
    "a running total": (
        [("date", "total_cases"), *RUNNING],
        "running total.*--cumulative",
        {"cumulative": True},
        dict(WEEKS[1:]),
    ),
    "a stock by day": ([("date", "Belegte Betten"), *DAYS], "--days mean", {"days": "mean"}, ONE),
    "days without a row": (
        [("date", "n"), *(row for at, row in enumerate(DAYS) if at % 7 != 1 + at // 7 % 5)],
        "lack a day.*--gaps zero",
        {"gaps": "zero"},
        {day: 6 * value for day, value in WEEKS},
    ),
    "too many curves": (
        [("site", "date", "n"), *((f"s{n}", *row) for n in range(501) for row in WEEKS[:3])],
        '501 curves.*--where "site=s0"',
        {"where": ["site=S7"]},
        {"s7": dict(WEEKS[:3])},
    ),
}


@pytest.mark.parametrize("name", UNCLEAR)
def test_a_refusal_names_the_option_that_helps(tmp_path, name):
    rows, message, options, expected = UNCLEAR[name]
    with pytest.raises(PlainError, match=message):
        read(save(tmp_path, rows))
    assert read(tmp_path / "file.csv", **options) == expected


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        *(
            ([("wann", "n"), *((spelled.format(day), 5) for day in MONTHS)], "a value a month")
            for spelled in ("{}", "{:%Y-%m}", "{:%m/%Y}", "{:%b %Y}", "{:%Y%m}")
        ),
        ([("Jahr", "Monat", "n"), *((day.year, day.month, 5) for day in MONTHS)], "a month"),
        ([("Jahr", "n"), *((year, 5) for year in range(2000, 2020))], "a value a year"),
        (plain()[::2], "every 14 days"),
        (changed(plain(), 5, ("2020-11-31", 4)), "Line 6: '2020-11-31' is no date"),
        (changed(plain(), 40, ("2021-17-04", 4)), "Line 41: '2021-17-04' is no date"),
        (changed(plain(), 5, ("", 4)), "Line 6: the value has no date"),
        (changed(plain(), 5, ("0220-11-01", 4)), "Line 6: 0220-11-01 is far"),
        (changed(plain(), 5, (SUNDAYS[4], "1O")), "Line 6, column 'value': '1O' is not a number"),
        (changed(plain(), 5, (SUNDAYS[4], 12, 5)), "Line 6 has 3 cells"),
        (changed(plain(), 5, (SUNDAYS[4], '"12')), "Line 6 has an unbalanced quote"),
        (changed(plain(), 5, (SUNDAYS[3], 4)), "Lines 5 and 6 both have a value for 2020-10-25"),
        (changed(plain(), 5, (SUNDAYS[3] - DAY, 4)), "Lines 6 and 5 are of one week"),
        ([("a", "b"), *((1000 + 7 * v, v) for v in VALUES)], "'a', 'b'.*--date"),
        ("", "empty"),
        ("date,value\n", "a header and no rows"),
        ("<html><body>Not found</body></html>", "HTML"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, rows, message):
    with pytest.raises(PlainError, match=message):
        read(save(tmp_path, rows))


def test_a_file_over_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "MAX_FORECAST_BYTES", 100)
    for path in (save(tmp_path, plain()), workbook(tmp_path, A=plain())):
        with pytest.raises(PlainError, match="the limit"):
            read(path)


def test_a_day_that_may_start_or_end_its_week_is_not_guessed_where_it_matters(tmp_path):
    path, friday = save(tmp_path, plain(back=3)), SUNDAYS[-1] - 2 * DAY
    with pytest.raises(PlainError, match=r"Thursdays.*--dated-by"):
        read(path, as_of=friday)
    assert read(path, as_of=friday, dated_by="last-day") == {d - 3 * DAY: v for d, v in WEEKS}
    assert read(path, as_of=friday, dated_by="first-day") == {d + 3 * DAY: v for d, v in WEEKS[:-1]}


def test_a_running_week_and_the_zeros_after_it_are_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(days, "today", lambda: SUNDAYS[-1] - 3 * DAY)
    path = save(tmp_path, [*plain(), (SUNDAYS[-1] + 7 * DAY, 0)])
    assert read(path) == dict(WEEKS[:-1])
    assert "not over yet" in notes(path)


def test_versions_are_found_and_a_day_gets_its_own(tmp_path):
    thursdays = [day + 4 * DAY for day in SUNDAYS[-3:]]
    rows = [(on, d, v - ((on - d).days < 7)) for on in thursdays for d, v in WEEKS if d < on]
    path = save(tmp_path, [("Datenstand", "date", "n"), *rows])
    found = read_curves(path, Options(as_of=thursdays[1] + DAY)).rows
    assert list(found.publication_date.dt.date.unique()) == thursdays[:2]
    assert found.value[found.date.dt.date == SUNDAYS[-3]].tolist() == [VALUES[-3] - 1, VALUES[-3]]


@pytest.mark.parametrize("is_turned", [False, True])
@pytest.mark.parametrize(
    ("attributes", "spelled", "total", "thousand"),
    [
        (["Krankheit", "Meldejahr mit -woche"], "{:%G-KW%V}", "Gesamt", "1.034"),
        (["Disease", "Year and week of notification"], "{:%G-w%V}", "Total", "1,034"),
    ],
)
def test_survstat(tmp_path, is_turned, attributes, spelled, total, thousand):
    # The third week has no column, and the sixth and seventh have no case.
    weeks = [total, *(spelled.format(SUNDAYS[at]) for at in (0, 1, 3, 4, 5, 6))]
    values = [[0] * 7, [99, 5, 0, thousand, 2, 0, 0], [9, 0, 1, 0, 0, 0, 0]]
    path = survstat(
        tmp_path / "s.zip", attributes, ["", "Grippe", "Röteln"], weeks, values, is_turned
    )
    assert read(path) == {
        "Grippe": dict(zip(SUNDAYS, [5, 0, 0, 1034, 2], strict=False)),
        "Röteln": dict(zip(SUNDAYS, [0, 1, 0, 0, 0], strict=False)),
    }
    assert [*read_curves(path, Options()).diseases.values()] == ["Grippe", "Röteln"]


@pytest.mark.parametrize("is_turned", [False, True])
def test_survstat_by_year_and_by_week(tmp_path, is_turned):
    by_week, numbers = {iso(day): f"{value},50" for day, value in WEEKS}, range(1, 54)
    values = [[by_week.get((year, number)) for number in numbers] for year in (2020, 2021)]
    labels = [f"{number:02}" for number in numbers]

    def download(attributes, rows):
        return survstat(tmp_path / "s.zip", attributes, rows, labels, values, is_turned)

    assert read(download(["Meldejahr", "Meldewoche"], [2020, 2021])) == {
        d: v + 0.5 for d, v in WEEKS
    }
    with pytest.raises(PlainError, match="--year"):
        read(path := download(["County", "Week of notification"], ["A", "B"]))
    assert read(path, year=2020)["A"][SUNDAYS[1]] == VALUES[1] + 0.5
    for other in ("Meldemonat", "Saisonwoche (27)"):
        with pytest.raises(PlainError, match="not by calendar week"):
            read(download(["Kreis", other], ["A", "B"]))
