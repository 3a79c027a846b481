"""The case file's state as a source."""

from datetime import timedelta

import pytest

from rki_assets import days
from rki_assets.infections.ledger import Ledger
from rki_assets.infections.raw.fetch_log import Absence, Record
from rki_assets.infections.status import state_of
from rki_assets.warehouse.glance import glance
from rki_assets_tests.support import DAYS


@pytest.fixture(scope="module")
def real(clean_load):
    """The ledger of the six days, as if they were RKI's."""
    known = glance(clean_load.folder).ledger
    for day, load in known.loads.items():
        stats = load.stats.model_copy(update={"simulated": False})
        known.loads[day] = load.model_copy(update={"stats": stats})
    return known


def absent(kind, day):
    return [Record(day=day, absence=Absence(kind=kind, reason="Not there."))]


@pytest.mark.parametrize(
    ("later", "state"), [(2, "current"), (3, "late"), (28, "late"), (29, "ended")]
)
def test_silence_makes_it_late_and_then_ended(real, monkeypatch, later, state):
    monkeypatch.setattr(days, "today", lambda: DAYS[-1] + timedelta(later))
    assert state_of(real, []) == state


def test_it_fails_while_its_newest_day_cannot_be_fetched(real, monkeypatch):
    before, after = DAYS[0] - timedelta(1), DAYS[-1] + timedelta(1)
    monkeypatch.setattr(days, "today", lambda: after)
    assert state_of(real, absent("unreachable", after)) == "failing"
    assert state_of(real, absent("unreachable", before)) == "current"
    assert state_of(real, absent("missing", after)) == "current"
    assert state_of(Ledger(), absent("missing", after)) == "empty"
