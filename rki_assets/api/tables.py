"""Any table, as it stood on a day, for some regions, ages and dates."""

from datetime import date

from duckdb import DuckDBPyConnection

from rki_assets.api.choice import ALL, Choice, among, foreign_countries, is_foreign, refuse_absent
from rki_assets.api.own_regions import own_regions
from rki_assets.api.reading import Answer, table_names
from rki_assets.errors import PlainError
from rki_assets.report.places import GERMANY
from rki_assets.storage.sql import first_row, identifier, literal

_REFERENCE = ("gold.regions", "gold.population", "gold.errata", "gold.series_regions")
OF_SERIES = (
    *("gold.season", "gold.series_", "gold.signals", "gold.missing_reports"),
    *("gold.indicator", "silver.indicator", "gold.issued_", "gold.chance_record"),
)
# The first of each that a table has is the one to filter by.
_REGION_COLUMNS = ("region_id", "county_id", "IdLandkreis")
_AGE_COLUMNS = ("age_group", "Altersgruppe")
_DATE_COLUMNS = (
    "date",
    "reporting_date",
    "Meldedatum",
    "week_start",
    "onset_date",
    "publication_date",
)


def full_name(db: DuckDBPyConnection, name: str, others: tuple[str, ...] = ()) -> str:
    asked, known = name.strip().lower().replace("/", "."), table_names(db)
    found = [table for table in known if asked in (table.lower(), table.lower().partition(".")[2])]
    if len(found) == 1:
        return found[0]
    if found:
        raise PlainError(f"{name} could be {' or '.join(found)}.")
    raise PlainError(f"There is no table {name}. Choose from {', '.join([*known, *others])}.")


def table(db: DuckDBPyConnection, name: str, choice: Choice, indicators: list[str]) -> Answer:
    """The chosen rows of a table. `name` includes the schema."""
    day = _publication(db, name, choice.as_of, indicators)
    source = f"FROM {_quoted(name)}"
    if choice.as_of and day:
        source = _as_of(db, name, choice.as_of, day)
    columns = db.sql(source).columns

    def column(candidates: tuple[str, ...], what: str) -> str:
        if found := [candidate for candidate in candidates if candidate in columns]:
            return found[0]
        raise PlainError(f"{name} has no {what} to filter by.")

    if indicators:
        refuse_absent(db, name, source, column(("indicator",), "indicators"), indicators)
        source = f"FROM ({source}) WHERE {among('indicator', indicators)}"
    conditions = ["true"]
    if choice.regions is not None:
        region = column(_REGION_COLUMNS, "regions")
        if region != "region_id" or name.startswith("gold.county_ranking"):
            conditions.append(_counties_in(region, choice.regions))
        else:
            asked = indicators[0] if is_foreign(db, indicators) else name
            refuse_absent(db, asked, source, region, choice.regions)
            conditions.append(among(region, choice.regions))
    if choice.ages is not None:
        age = column(_AGE_COLUMNS, "age groups")
        # A table of counties' cases has no rows for the sum: there, all ages are all rows.
        if "region_id" in columns or ALL not in choice.ages:
            chosen = f"FROM ({source}) WHERE {conditions[-1]}" if "region_id" in columns else source
            refuse_absent(db, name, chosen, age, choice.ages)
            conditions.append(among(age, choice.ages))
    if len(indicators) > 1:
        _refuse_one_left_out(db, f"FROM ({source}) WHERE {' AND '.join(conditions)}", indicators)
    if choice.since or choice.until:
        conditions.append(choice.dates(column(_DATE_COLUMNS, "dates")))
    return Answer(_in_order(db, f"FROM ({source}) WHERE {' AND '.join(conditions)}"), day)


def _refuse_one_left_out(db: DuckDBPyConnection, rows: str, indicators: list[str]) -> None:
    there = {name for (name,) in db.execute(f"SELECT DISTINCT indicator FROM ({rows})").fetchall()}
    if lacking := [name for name in indicators if name not in there]:
        raise PlainError(f"{lacking[0]} has no rows for these regions and ages. Leave it out.")


def with_names(db: DuckDBPyConnection, answer: Answer, indicators: list[str]) -> Answer:
    """Adds `region_name` as the last column, where there is a region and no name yet."""
    columns = db.sql(answer.query).columns
    region = next((name for name in (*_REGION_COLUMNS, "geo_value") if name in columns), None)
    if region is None or "name" in columns:
        return answer

    def named(names: dict[str, str]) -> str:
        """A lookup, as a join would lose the order of the rows."""
        ids, spelled = (", ".join(map(literal, texts)) for texts in (names, names.values()))
        return f"[{spelled}][list_position([{ids}]::VARCHAR[], {region})]"

    own = named({one.region_id: one.name for one in own_regions(db, indicators)})
    german = named(dict(db.execute("SELECT region_id, name FROM gold.regions").fetchall()))
    abroad = str(is_foreign(db, indicators))
    if "indicator" in columns:
        abroad = among("indicator", [*foreign_countries(db)])
    query = f"""SELECT *, coalesce({own}, if({abroad}, NULL, {german}), {region}) AS region_name
        FROM ({answer.query})"""
    return answer._replace(query=query)


def _in_order(db: DuckDBPyConnection, query: str) -> str:
    """Sorts by the keys, because runs patch tables in place and leave their rows out of order."""
    columns = db.sql(query).columns
    # The millions of case groups have no key, and no order to give.
    if {"number_of_cases", "AnzahlFall"} & {*columns}:
        return query
    keys = ["rank", "indicator", "series", *_REGION_COLUMNS, *_AGE_COLUMNS, "gender", "stage"]
    keys += ["season", "question", "stated_from"]
    keys += ["publication_date", "issued_at", *_DATE_COLUMNS, "days", "valid_from", "used_from"]
    order = ", ".join(key for key in dict.fromkeys(keys) if key in columns)
    return f"FROM ({query}) ORDER BY {order}" if order else query


def with_publication(db: DuckDBPyConnection, name: str, answer: Answer, as_of: date) -> Answer:
    """Adds `publication_date`, where the rows do not say it themselves."""
    if not answer.publication_date or "publication_date" in db.sql(answer.query).columns:
        return answer
    if name != "silver.indicators":
        day = literal(answer.publication_date)
        return answer._replace(query=f"SELECT *, {day} AS publication_date FROM ({answer.query})")
    query = f"""FROM ({answer.query}) JOIN (
        SELECT indicator, max(publication_date) AS publication_date
        FROM gold.indicators JOIN gold.series_publications USING (series)
        WHERE status = 'loaded' AND publication_date <= {literal(as_of)} GROUP BY ALL
    ) USING (indicator)"""
    return answer._replace(query=_in_order(db, query))


def _publication(
    db: DuckDBPyConnection, name: str, as_of: date | None, indicators: list[str]
) -> date | None:
    if name in _REFERENCE:
        return None
    loaded = "meta.loads"
    if name.startswith(OF_SERIES):
        loaded = "(FROM gold.series_publications WHERE status = 'loaded')"
        # Issued forecasts outlast their indicator.
        if indicators and not name.startswith("gold.issued_"):
            refuse_absent(db, name, "FROM gold.indicators", "indicator", indicators)
            chosen = f"(FROM gold.indicators WHERE {among('indicator', indicators)})"
            loaded += f" SEMI JOIN {chosen} USING (series)"
    query = f"SELECT max(publication_date) FROM {loaded} WHERE publication_date <= "
    day: date | None = first_row(db, query + literal(as_of or date.max))[0]
    if as_of and not day:
        raise PlainError(f"No publication is loaded on or before {as_of}.")
    return day


def _as_of(db: DuckDBPyConnection, name: str, asked: date, day: date) -> str:
    """`day` is that of the last loaded publication up to the one `asked` for."""
    macros = "SELECT count(*) FROM duckdb_functions() WHERE schema_name || '.' || function_name = "
    if first_row(db, macros + literal(f"{name}_as_of"))[0]:
        return f"FROM {_quoted(f'{name}_as_of')}({literal(day)})"
    if name == "silver.infections_complete":
        return f"""FROM silver.infections_as_of({literal(day)})
            WHERE age_group <> 'unknown' AND gender <> 'unknown'"""
    if name in ("gold.reproduction", "gold.nowcast_scores"):
        return _worked_out_again(db, name, day)
    if name == "bronze.infections":
        query = f"FROM {name} WHERE publication_date = {literal(day)}"
        if not first_row(db, f"SELECT count(*) {query}")[0]:
            raise PlainError(f"The bronze file of {day} is pruned. silver.infections has its rows.")
        return query
    rows = f"FROM {_quoted(name)}"
    columns = db.sql(rows).columns
    if "publication_date" in columns:
        return f"{rows} WHERE publication_date <= {literal(asked)}"
    if "valid_from" in columns:
        return f"""SELECT * REPLACE (if(valid_to <= {literal(day)}, valid_to, NULL) AS valid_to)
            {rows} WHERE valid_from <= {literal(day)}"""
    if name == "gold.indicators":
        return f"""{rows} WHERE indicator IN (
            SELECT indicator FROM silver.indicator_history WHERE valid_from <= {literal(day)})"""
    raise PlainError(f"{name} keeps no history, so it cannot be given as of a day.")


def _worked_out_again(db: DuckDBPyConnection, name: str, day: date) -> str:
    # Imported here, as only these two tables need Pandera and the models.
    from rki_assets.infections.gold import nowcasts, reproduction
    from rki_assets.storage.tables import to_frame

    if name == reproduction.TABLE.name:
        rows = to_frame(reproduction.Reproduction, reproduction.as_of(db, day))
    else:
        rows = to_frame(nowcasts.NowcastScores, nowcasts.scores_as_of(db, day))
    db.register("rows_then", rows)
    return "FROM rows_then"


def _counties_in(column: str, regions: list[str]) -> str:
    if GERMANY in regions:
        return "true"
    return f"({among(column, regions)} OR {among(f'meta.state_of({column})', regions)})"


def _quoted(name: str) -> str:
    return ".".join(map(identifier, name.split(".", 1)))
