"""The columns that each recipe reads, and the other spellings that can mean nothing else.

A name with a second meaning is taken only if the user chooses it: `Amount` and `Total` can be a
line's sum, `Item` its position on the receipt, and `Area` a region.
"""

from collections.abc import Sequence

from rki_assets.tabular import Columns


def _columns(optional: Sequence[str] = (), **spellings: str) -> Columns:
    return Columns(
        required=[name for name in spellings if name not in optional],
        optional=optional,
        spellings={name: text.split(", ") for name, text in spellings.items() if text},
    )


def _numbered(*things: str) -> str:
    endings = ("id", "no", "number", "nr", "nummer")
    return ", ".join(f"{thing} {ending}" for thing in things for ending in endings)


def _in_currencies(*prices: str) -> str:
    endings = ("", "EUR", "in EUR", "Euro", "in Euro", "USD", "GBP", "CHF")
    return ", ".join(f"{price} {ending}" for price in prices for ending in endings)


SALES = _columns(
    transaction_id=_numbered(
        *("transaction", "invoice", "receipt", "order"),
        *("Transaktions", "Rechnungs", "Beleg", "Bon", "Bestell"),
    ),
    date="transaction date, invoice date, order date, sale date, sales date, "
    "Datum, Verkaufsdatum, Rechnungsdatum, Belegdatum, Bestelldatum",
    customer_id=_numbered("customer", "client", "Kunden"),
    store_id=_numbered("store", "shop", "branch", "Filial", "Filialen") + ", Filiale",
    product_id=_numbered("product", "article", "Produkt", "Artikel")
    + ", product code, item id, stock code, SKU",
    quantity="qty, Menge, Anzahl, Stückzahl",
    price=_in_currencies(
        "price", "unit price", "price per unit", "Preis", "Einzelpreis", "Stückpreis"
    ),
    optional=("customer_id", "store_id"),
)

MERGES_IF_EMPTY = ("product_id",)
"""Required columns whose empty cells are summed as one. Others reject their row or fail a check."""

_AGE = "age in years, age years, Alter, Alter in Jahren, Alter Jahre"
_EMAIL = "email address, mail address, E-Mail-Adresse, Mailadresse"
USERS = _columns(name="full name, vollständiger Name", age=_AGE, email=_EMAIL)
USERS_IN_PARTS = _columns(
    first_name="first names, given name, given names, forename, forenames, first, fname, "
    "Vorname, Vornamen, Rufname",
    middle_name="middle names, middle initial, middle, "
    "zweiter Vorname, weitere Vornamen, Zweitname, Mittelname",
    last_name="surname, family name, last, lname, Nachname, Familienname, Zuname",
    age=_AGE,
    email=_EMAIL,
    optional=("middle_name",),
)

_COUNTRY = "countries, country, country name, country names, country or dependency, Land, Staat"
_YEAR = "Jahr, time period"
_POPULATION = "total population, population total, Bevölkerung, Einwohner, Einwohnerzahl"
_AREA = "land area km2, land area sq km, Landfläche, Landfläche km2, Fläche, Fläche km2"
COUNTRIES = _columns(Countries=_COUNTRY, Population=_POPULATION, Year=_YEAR, optional=("Year",))
METADATA = _columns(country_names=_COUNTRY, Land_Area=_AREA, Year=_YEAR, optional=("Year",))
BOTH_FIGURES = _columns(
    Countries=_COUNTRY, Population=_POPULATION, Land_Area=_AREA, Year=_YEAR, optional=("Year",)
)

STUDENTS, COURSES, JOBS = "cademycode_students", "cademycode_courses", "cademycode_student_jobs"
SUBSCRIBERS = {
    STUDENTS: Columns(
        (
            *("uuid", "name", "dob", "sex", "contact_info", "job_id"),
            *("num_course_taken", "current_career_path_id", "time_spent_hrs"),
        ),
        spellings={"dob": ("date of birth", "birth date", "Geburtsdatum")},
    ),
    COURSES: Columns(("career_path_id", "career_path_name", "hours_to_complete")),
    JOBS: Columns(("job_id", "job_category", "avg_salary")),
}
