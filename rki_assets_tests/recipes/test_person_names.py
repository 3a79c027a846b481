import pytest

from rki_assets.errors import PlainError
from rki_assets.recipes import users
from rki_assets.recipes.parts.inputs import input_files
from rki_assets.recipes.person_names import read_people


def cleaned(*paths, **chosen):
    rows = read_people(input_files(paths, [], chosen), chosen, users.Users)
    return users.clean(rows, users.UsersOptions()), rows


@pytest.fixture
def people(write):
    def write_people(header, *names, file="in.csv"):
        return write(file, f"{header};Age;Email", *(f"{name};30;a@x.de" for name in names))

    return write_people


@pytest.mark.parametrize(
    ("header", "cells", "chosen"),
    [
        ("first_name;last_name", "Eva;Groß", {}),
        ("LASTNAME;firstname", "Groß;Eva", {}),
        ("Given name;Surname", "Eva;Groß", {}),
        ("Forename;Family Name", "Eva;Groß", {}),
        ("Vorname;Nachname", "Eva;Groß", {}),
        ("Name;Vorname", "Groß;Eva", {}),
        ("Prénom;Nom", "Eva;Groß", {"first_name": "Prénom", "Last name": "nom"}),
        ("Prénom;Name", "Eva;Groß", {"first_name": "Prénom"}),
        ("First name;Name", "Eva;Groß", {"last_name": "Name"}),
        ("Name;Nachname", "Eva;Groß", {"first_name": "Name"}),
    ],
)
def test_two_columns_give_one_name(people, header, cells, chosen):
    kept, rows = cleaned(people(header, cells), **chosen)
    assert kept.to_dict("records") == [{"name": "EVA GROSS", "age": 30, "email": "a@x.de"}]
    assert rows.notes == []


def test_parts_may_be_missing(people):
    names = ("Eva;Li;Roth", "Eva;;Roth", "Udo;nan;", "-;;Roth", ";Li;", ";;", "EVA;;roth")
    kept, rows = cleaned(people("First Name;Middle Name;Last Name", *names))
    assert list(kept.name) == ["EVA LI ROTH", "EVA ROTH", "UDO", "ROTH"]
    assert list(rows.rejected().reason) == ["name is missing", "name is missing", "exact duplicate"]
    assert rows.rejected().middle_name[0] == "Li"


def test_name_is_the_surname_also_if_no_row_has_both_parts(people):
    kept, _ = cleaned(people("Vorname;Name", "Eva;", ";Roth"))
    assert list(kept.name) == ["EVA", "ROTH"]


def test_each_file_has_its_own_way(people, workbook):
    sheet = [["Mitglieder"], ["Name", "Vorname", "Alter", "E-Mail"], ["Lang", "Udo", 30, "a@x.de"]]
    kept, rows = cleaned(
        people("Name", "Eva Roth", file="a.csv"),
        workbook("b.xlsx", Liste=sheet),
        people("P;N", "Eva;Roth", "Kim;Berg", file="c.csv"),
        people("Vorname;Nachname", file="empty.csv"),
        first_name="P",
        last_name="N",
    )
    assert list(kept.name) == ["EVA ROTH", "UDO LANG", "KIM BERG"]
    assert list(rows.rejected().reason) == ["exact duplicate"]


@pytest.mark.parametrize(
    ("header", "cells", "chosen"),
    [
        ("name;first_name;last_name", "Eva Roth;Evi;R.", {}),
        ("Full name;Vorname", "Eva Roth;Evi", {}),
        ("Name;Vorname", "Eva Roth;Eva", {}),
        ("Name;Surname", "Eva Roth;Roth", {}),
        ("Name;Vorname", "Eva Roth;Evi", {"name": "Name"}),
    ],
)
def test_a_whole_name_leaves_its_parts_as_other_columns(people, header, cells, chosen):
    kept, rows = cleaned(people(header, cells), **chosen)
    assert list(kept) == ["name", "age", "email", *header.split(";")[1:]]
    assert (list(kept.name), rows.notes) == (["EVA ROTH"], [])


@pytest.mark.parametrize(
    ("header", "first", "fix"),
    [
        ("Vorname;Name", "EVA ROTH", "{'name': 'Name'}"),
        ("First name;Name", "ROTH", "{'last_name': 'Name'}"),
        ("Nachname;Name", "ROTH", "{'first_name': 'Name'}"),
    ],
)
def test_a_doubtful_name_column_is_named_with_the_other_choice(people, header, first, fix):
    kept, rows = cleaned(people(header, "Eva;Roth", "Udo;Lang, Udo", "Kim;Berg"))
    (note,) = rows.notes
    assert (kept.name[0], fix in note) == (first, True)


@pytest.mark.parametrize(
    ("header", "chosen", "message"),
    [
        ("Vorname;Ort", {}, "in.csv: 'Vorname' is only a part .* {'name': 'Vorname'}"),
        ("A;B", {}, "lacks the column name. In place of name, first_name and last_name will do"),
        ("Surname;Ort", {}, "no column first_name"),
        ("Given name;Vorname;Surname", {}, "first_name twice, as 'Given name' and 'Vorname'"),
        ("A;B", {"name": "A", "first_name": "B"}, "Both name and first_name"),
        ("A;B", {"first_name": "A"}, "lacks the column last_name.*{'last_name': 'B'}"),
        ("Name;B", {"first_name": "C"}, "fits no input"),
        ("Vorname;Nachname", {"name": "C"}, "fits no input"),
        ("Name;B", {"nickname": "B"}, "names no column.*first_name, middle_name, last_name"),
    ],
)
def test_an_unsettled_name_stops_the_run(people, header, chosen, message):
    with pytest.raises(PlainError, match=message):
        cleaned(people(header, header), **chosen)


def test_joined_names_reach_the_database(people, out, sql):
    users.run_users(people("P;Nachname", "Eva;Roth", ";"), out, columns={"first_name": "P"})
    assert sql(out / "users.db", "SELECT * FROM users") == [("EVA ROTH", 30, "a@x.de")]
    assert "first_name,last_name" in (out / "rejected.csv").read_text()
