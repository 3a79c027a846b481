"""Every kind of reason that can be published: for a refusal, a warning or a missing estimate.

A reason is English text that also knows its kinds and figures, and those are what is stored. So a
wording may change at any time, while the names of a kind and of its figures must stay.
"""

import json
from collections.abc import Iterable
from enum import Enum
from numbers import Integral, Real
from string import Formatter
from typing import Any, Self

Parts = list[str | dict[str, Any]]
"""Each is `{"kind": "NO_DATE", "figures": {"text": "x"}}`, or text that has no kind.

A figure is a number, a text or again a list of parts.
"""


class Said(str):
    """The English text of some parts. An f-string or `str.join` loses those, so use `joined`."""

    parts: Parts

    @classmethod
    def of(cls, parts: Parts) -> Self:
        said = cls(English().text(parts))
        said.parts = parts
        return said

    def __str__(self) -> str:
        """So that `str(error)` keeps the parts."""
        return self


class Reason(Enum):
    """A member's value is its wording, in which `{n:row|rows}` is singular if n is 1.

    Call it with its figures.
    """

    # Any file.
    TOO_MANY_GIGABYTES = "The file is larger than the limit of {limit} GiB."
    PACKED_TOO_TIGHTLY = "The archive unpacks to over {limit} times its size, which is the limit."
    ARCHIVE_IS_CORRUPT = "The archive is corrupt or cut short ({error})."
    OLD_WORKBOOK = "The file is an old or locked Excel workbook. Save the sheet as CSV."
    UNKNOWN_ARCHIVE = "The file is a {kind} archive. Unpack it, or use xz, gzip or zip."
    INNER_ARCHIVE = (
        "The {kind} archive holds an inner {inner} archive{member}, instead of a table. Unpack it, "
        "and use the file inside."
    )
    WORKBOOK = "The file is a workbook of Excel or the like. Save the sheet as CSV."
    SEVERAL_TABLES = "The zip archive holds {count} tables instead of one{names}."
    ZIP_IS_CORRUPT = "The zip archive cannot be opened ({error})."
    LINE_IS_TOO_LONG = "Line {line} is longer than the limit of {limit:,} bytes."
    UNKNOWN_ENCODING = "The file is binary, or neither UTF-8 nor Windows-1252. Save it as UTF-8."
    DAMAGED_TEXT = "The file is damaged {encoding} text ({error})."
    UNBALANCED_QUOTE = "Line {line} has an unbalanced quote ({error})."
    HEADER_LACKS = "The header in line {line} lacks the {noun} {columns}."
    NO_HEADER = "No header with the columns {columns} was found."
    COLUMN_IS_REPEATED = "The header in line {line} has the column {column} twice, as {both}."
    EMPTY = "The file is empty."
    LFS_POINTER = "The file is a Git LFS pointer, not the data it points to."
    HTML_PAGE = "The file is an HTML page, probably a server's error page, not a table."
    BINARY = "The file is binary, a corrupt archive, or UTF-16 without a byte order mark."
    FILE_STARTS_WITH = "The file starts with {start!r}."
    NO_ROWS = "The file has a header and no rows."
    NO_SURVSTAT_DOWNLOAD = "The file does not start as a download from SurvStat does."
    SURVSTAT_WITHOUT_WEEKS = (
        "The download is by {attributes}, and not by calendar week. In SurvStat, choose 'Meldejahr "
        "mit -woche' or 'Year and week of notification' for the rows or the columns."
    )
    SURVSTAT_WITHOUT_YEARS = (
        "The download's weeks have no year. In SurvStat, choose 'Meldejahr mit -woche' or 'Year "
        "and week of notification'."
    )

    # The case file.
    AMBIGUOUS_CELL = (
        "Line {line}, column {column}: {cause}. Save dates as 2020-12-31, and numbers without "
        "thousands separators."
    )
    BREAKS_THE_SCHEMA = "The file breaks RKI's schema. The first faults: {faults}."
    EARLIER_DAYS_FILE = "Its newest case was reported on {day}, so it is an earlier day's file."
    RETRACTS_TOO_MUCH = "It retracts {retracted:,} of {cases:,} cases."
    REPEATS_THE_ROWS = (
        "{day} repeats the rows of {earlier}, while its flags claim {cases:,} new "
        "{cases:case|cases}."
    )
    TOTAL_FALLS = "{earlier} holds {old:,} {measure}, and {later} only {new:,}."
    FLAGS_DISAGREE = (
        "The total of {measure} changes by {change:+,} from {earlier} to {later}, but the flags say"
        " {flagged:+,}."
    )
    REGION_FALLS = "Region {region} holds {old:,} cases on {earlier}, and only {new:,} on {later}."
    REGION_HAS_A_BACKLOG = (
        "Region {region} holds {old:,} {old:case|cases} on {earlier}, but {new:,} from before "
        "that day on {later}."
    )
    UNKNOWN_COUNTIES = (
        "Unknown county ids ({ids}) count for Germany, and for their state if they name one."
    )
    OUTSIDE_THE_DAYS = "Reported {when}, and so in the totals but in no daily series: {rows}."
    ODD_ONSETS = "The onset date is before 2020 or after the publication day in {rows}."
    UNFLAGGED_COUNTS = "{count} is not 0 where {flag} is -9, and counts nowhere, in {rows}."
    FLAGS_DIFFER = (
        "The total of {measure} changed by {change:+,} since the day before, but the flags say "
        "{flagged:+,}."
    )
    TOTAL_FELL = "The total of {measure} fell by {fall:,}."
    COUNTIES_ARE_MISSING = (
        "{missing} of {counties} counties {missing:is|are} missing ({ids}), as in a download that "
        "stopped half way."
    )
    FLAG_CONTRADICTS_SIGN = "The flag {flag} contradicts the sign of {count} in {rows}."
    OTHER_DATENSTAND = "Its Datenstand is {stated}, not {day}."
    LATER_DAYS_FILE = "It has {rows} reported on or after {day}, so it is a later day's file."
    DIFFERS_FROM_RKI = "It holds {ours:,} {measure}, and RKI's official total is {official:,}."
    ANOTHER_FITS_BETTER = "Another version of this day fits what is known better."
    NOT_PUBLISHED = "Not published: the source has no file for this day."
    UNREACHABLE = "The source could not be reached."
    NOT_FETCHED = "Its file could not be fetched and kept."
    ACCEPTED_ALTHOUGH_IMPLAUSIBLE = "Accepted although implausible."
    REPLACEMENT_FAILED = "A replacement failed."
    REPLACEMENT_REFUSED = "A replacement was refused."
    OUT_OF_MEMORY = "Loading it ran out of memory."
    READING_OR_WRITING_FAILED = "Reading or writing failed while it was loaded."
    NOT_LOADED = "It could not be loaded."
    INTERRUPTED = "Its load was interrupted."

    # A series.
    TOO_MANY_MEGABYTES = "The file is larger than this series' limit of {limit:g} MiB."
    TAG_LACKS_THE_FILE = "The tag {day} has no file {file}."
    KEPT_FILE_IS_GONE = (
        "The kept file is gone or damaged, and has to be fetched again with --force."
    )
    LINE_IS_CUT = (
        "Line {line} has {cells} {cells:cell|cells} instead of {columns}: the file is cut or "
        "damaged."
    )
    BAD_CELL = "In the column {column}, {cause}."
    BREAKS_A_RULE = "{column} in row {row}: {value} breaks {rule}."
    COLUMN_IS_LACKING = "The header lacks the column {column}."
    UNIT_IS_UNKNOWN = (
        "The unit of viruslast is unknown: the header has neither the column viruslast_normalisiert"
        " nor normalisierung."
    )
    UNIT_IS_UNCLEAR = "The unit of viruslast is unknown where normalisierung is {text!r}."
    ROW_LACKS_A_CELL = "A row has no {column}."
    UNKNOWN_REGION = "The region {text!r} is not known."
    UNKNOWN_AGE_GROUP = "The age group {text!r} is not a band such as 0-4 or 60+."
    UNKNOWN_WEEK = "{text!r} is not an ISO week such as 2025-W06."
    ROW_LACKS_ITS_KEY = "A row lacks its region, age group or date."
    NO_VALUES = "The file has no values."
    KEY_IS_REPEATED = "A key is repeated: {value}."
    BAD_NAME = "{name!r} cannot name an indicator, region or age group."
    DATE_IS_OUT_OF_RANGE = "The date {date} is out of range."
    DECLARATION_FAILS = "The declaration in {file} fails in line {line}: {error}."
    FOREIGN_REGION = (
        "{region} is no German state. Give the series its country, as in country='US', or its "
        "regions their own ids with own_region_ids."
    )
    IF_IT_IS_MISSING = "If that stands for a missing value, add it to the series' missing_marks."
    COLUMN_HAS_GAPS = (
        "The column {column} has no value in row {row}. If that can be, declare it with "
        "Field(nullable=True)."
    )
    INDICATORS_ARE_EMPTY = "The file has no values of {indicators}."
    OTHERS_GO_ON = "What was loaded before stays, and the other indicators go on."
    UNREADABLE = "The file cannot be read."
    IMPLAUSIBLE = "The file looks implausible."
    KEPT = "Kept, as it was loaded before."
    VALUES_STAND = "The values stand as they were loaded before."
    NEWEST_PERIOD_IS_CUT = (
        "The file seems cut: {indicator} has {rows} {rows:row|rows} for {date}, and {before} for "
        "the date before."
    )
    STATES_DO_NOT_ADD_UP = (
        "The states do not add up to Germany: {summed:,.0f} against {stated:,.0f} for {indicator} "
        "({group}) on {day}. Sums that differ: {count:,}."
    )
    AGES_DO_NOT_ADD_UP = (
        "The age groups do not add up to all ages: {summed:,.0f} against {stated:,.0f} for "
        "{indicator} ({group}) on {day}. Sums that differ: {count:,}."
    )
    VALUES_FROM_THE_FUTURE = "The file has values for {date}, so it cannot be that of {day}."
    ABOVE_THE_POPULATION = "{value} is {figure:,.0f}, which is more than the population."
    ENDS_EARLIER = (
        "The file ends on {end}, and that of {day} reaches {reached}: it is cut, or an older one."
    )
    HISTORY_IS_GONE = (
        "History is gone: {gone:,} of the {counted:,} values of {day} {gone:is|are} missing or 0, "
        "such as {value}."
    )
    RISES = "{value} rises from {before:,.10g} to {now:,.10g}, far more steeply than ever before."
    FALLS = "{value} falls from {before:,.10g} to {now:,.10g}, far more steeply than ever before."
    DATES_MOVED = "The dates have moved by {days:+} {days:day|days} against the version of {day}."
    WEEKDAYS_MOVED = "They have gone from {before} to {now}."
    LAST_DATE_IS_TO_COME = "The last, {date}, is in the future."
    SWAPPED = "The values of {one}, and those of {other}, are swapped."
    RESCALED = (
        "Most values of {curve} are far from those of {day}: their unit may have changed, or they "
        "may be those of other rows."
    )
    TYPICAL_FACTOR = "They are typically {factor:.3g} times as large."
    NEW_NORMAL = "A new normal, as the versions of {days} agree with it."
    CONTRADICTED = "Withdrawn, as the versions of {days} contradict it."
    IN_ANOTHER_VERSION = "In that of {day}:"
    WITHDRAWN = "Withdrawn on request."
    ACCEPTED = "Accepted on request."

    # Estimates.
    DAY_IS_NOT_LOADED = "This day's publication is not loaded."
    TOO_FEW_DAYS = "An estimate needs {days} days of recent publications before this one."
    TOO_FEW_PUBLICATIONS = (
        "Too few recent publications are loaded to learn how late cases are reported."
    )
    TOO_FEW_ERRORS = (
        "Too little history: fewer than {count} earlier estimates for dates of this age have been "
        "checked against the version a week later."
    )
    TOO_FEW_WEEKS = "Too little history: fewer than {weeks} weeks in a row have a value."
    NEWEST_VALUE_IS_OLD = "The newest value is more than {weeks} weeks before this date."
    NEGATIVE_VALUES = "The values are negative in some weeks."
    NEWEST_VALUE_LEAPS = (
        "The newest value is many times the one before, and may be a placeholder. The next week "
        "will tell."
    )
    MODEL_GAVE_NO_FIGURE = "The model gave no figure."
    NO_FORECAST = "This indicator gets no forecast."
    OUTSIDE_THE_WINTER = "An outlook is given from week 40 to week 20 only."
    TOO_FEW_WINTERS = "Too little history: fewer than {count} earlier winters have values."
    NO_WINTER_PEAK = "In earlier years the values were no higher in winter than in summer."
    NO_POPULATION = "No case has yet shown how cases turn into this rate."
    NO_OPENMP = (
        "Forecasts need the OpenMP library. Install libgomp1 on Debian or Ubuntu, or libomp on "
        "macOS (brew install libomp), and run again."
    )
    REPORTS_ARE_MISSING = "Reports are missing."
    UNCONFIRMED = "The newest total is unconfirmed: it is far from all that came before."

    # Phrases, which are figures of the sentences above.
    CURVE = "{indicator} for region {region}, age group {age}"
    CURVE_ON_A_DATE = "{curve}, on {date}"
    IN_A_REGION = "{indicator} for region {region}"
    ABOUT_A_VALUE = "{text!r} {why}"
    TWO_READINGS = "is ambiguous: it could be {one} or {other}"
    OTHER_DATE_ORDER = "has day and month the other way round than earlier dates"
    YEAR_IS_AMBIGUOUS = "is ambiguous: the year could come first or last"
    DAY_IS_AMBIGUOUS = "is ambiguous: no date in the file shows whether day or month comes first"
    NO_DATE = "{text!r} is not a date"
    NO_NUMBER = "{text!r} is not a number like the others"
    NO_WHOLE_NUMBER = "{text!r} is not a whole number like the others"
    SHORT_LINE = "line {line} has {cells} of {columns} columns: {text!r}"
    CELL = "line {line}, column {column}: {text!r}"
    ON_OR_AFTER = "on or after {day}"
    BEFORE = "before {day}"
    ROWS = "{count:,} {count:row|rows}"
    BOTH = "{one} and {other}"

    def __call__(self, **figures: object) -> str:
        stored = {name: _storable(figure) for name, figure in figures.items()}
        return Said.of([{"kind": self.name, "figures": stored}])


class English(Formatter):
    """Words parts. Another language overrides `wording`, `figure` and `format_field`."""

    def text(self, parts: Parts) -> str:
        return "".join(part if isinstance(part, str) else self._worded(**part) for part in parts)

    def wording(self, kind: str) -> str:
        return str(Reason[kind].value)

    def figure(self, name: str, value: object) -> object:
        return self.text(value) if isinstance(value, list) else value

    def format_field(self, value: Any, format_spec: str) -> str:
        if "|" in format_spec:
            return format_spec.split("|")[str(value).lstrip("-") != "1"]
        return format(value, format_spec)

    def _worded(self, kind: str, figures: dict[str, object]) -> str:
        shown = {name: self.figure(name, value) for name, value in figures.items()}
        return self.vformat(self.wording(kind), (), shown)


def joined(texts: Iterable[str | None], between: str = " ") -> str:
    """Like `str.join`, but keeps the parts, and leaves out what is empty."""
    parts = [part for text in texts if text for part in (between, *parts_of(text))]
    return Said.of([part for part in parts[1:] if part])


def parts_of(text: str) -> Parts:
    return text.parts if isinstance(text, Said) else [text]


def without(kind: Reason, text: str) -> str:
    """Drops a first sentence of that kind, and the space after it."""
    parts = parts_of(text)
    return Said.of(parts[2:]) if parts[:1] == parts_of(kind()) else text


def to_json(text: str | None) -> str | None:
    """For the column of parts beside a column of reasons."""
    return json.dumps(parts_of(text), ensure_ascii=False) if text else None


def from_columns(text: str | None, parts: str | None) -> str | None:
    """In today's wording. A row without parts keeps its text."""
    return Said.of(json.loads(parts)) if parts else text


def _storable(figure: object) -> object:
    if isinstance(figure, Real):
        return int(figure) if isinstance(figure, Integral) else float(figure)
    text = str(figure)
    return text.parts if isinstance(text, Said) else text
