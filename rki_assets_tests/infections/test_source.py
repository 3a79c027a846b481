import base64
import hashlib
import socket
from datetime import date

import pytest
import tenacity

from rki_assets import days
from rki_assets.errors import BadFileError, PlainError
from rki_assets.infections import source
from rki_assets.infections.raw import fetch
from rki_assets.infections.source import Source
from rki_assets.sources import download
from rki_assets.sources.download import NotPublishedError, UnreachableError, redacted
from rki_assets_tests.server import Answer

DAY = date(2024, 2, 14)
NAME = "2024-02-14_Deutschland_SarsCov2_Infektionen.csv.xz"
LATEST = "Aktuell_Deutschland_SarsCov2_Infektionen.csv"
BODY = bytes(range(256)) * 4000


@pytest.fixture
def rki(server, monkeypatch):
    """The default source, with both of RKI's servers played by the local one."""
    monkeypatch.setattr(source, "ARCHIVE", f"{server.url}/archive")
    monkeypatch.setattr(source, "MAIN_REPOSITORY", f"{server.url}/main")
    return Source(None)


@pytest.fixture
def pauses(monkeypatch):
    slept = []
    monkeypatch.setattr(tenacity.nap, "time", type("Clock", (), {"sleep": slept.append}))
    return slept


def test_bytes_arrive_untouched_through_a_redirect(server, rki, tmp_path):
    server.answers[f"/archive/{NAME}"] = [Answer(status=302, headers={"Location": "/blob?sig=1"})]
    server.answers["/blob"] = [Answer(BODY)]
    fetched = fetch(rki, DAY, tmp_path)
    assert fetched.staged.read_bytes() == BODY
    file = fetched.file
    assert (file.sha256, file.size) == (hashlib.sha256(BODY).hexdigest(), len(BODY))
    assert (file.origin, file.licence) == (f"{server.url}/archive/{NAME}", "CC-BY-4.0")


@pytest.mark.parametrize(
    "fault",
    [Answer(status=503), Answer(BODY, cut=True), Answer(BODY, delay=1)],
    ids=["5xx", "cut", "slow"],
)
def test_a_passing_fault_is_retried_and_a_lasting_one_leads_to_the_fallback(
    server, rki, tmp_path, monkeypatch, pauses, fault
):
    monkeypatch.setattr(download, "TIMEOUT_SECONDS", 0.3)
    server.answers[f"/archive/{NAME}"] = [fault, fault, Answer(BODY)]
    assert fetch(rki, DAY, tmp_path).staged.read_bytes() == BODY
    assert pauses[1] == 2 * pauses[0] > 0

    server.requests.clear()
    server.answers[f"/archive/{NAME}"] = [fault]
    server.answers[f"/main/{DAY}/{LATEST}"] = [Answer(b"fallback")]
    assert fetch(rki, DAY, tmp_path).staged.read_bytes() == b"fallback"
    assert len(server.requests) == download.ATTEMPTS + 1


def test_retry_after_is_honoured_within_reason(server, tmp_path, pauses):
    server.answers[f"/{NAME}"] = [Answer(status=429, headers={"Retry-After": 7}), Answer(BODY)]
    fetch(Source(server.url), DAY, tmp_path)
    assert pauses == [7]
    server.answers[f"/{NAME}"] = [Answer(status=429, headers={"Retry-After": 86400})]
    with pytest.raises(UnreachableError, match="429 and asked to wait 86400 seconds"):
        fetch(Source(server.url), DAY, tmp_path)
    assert pauses == [7]


def test_not_published_is_told_from_unreachable(server, rki, tmp_path):
    with pytest.raises(NotPublishedError):
        fetch(rki, DAY, tmp_path)
    server.answers[f"/archive/{NAME}"] = [Answer(status=500)]
    with pytest.raises(UnreachableError, match="HTTP 500"):
        fetch(rki, DAY, tmp_path)
    with pytest.raises(UnreachableError, match="no such file or folder"):
        fetch(Source(str(tmp_path / "typo")), DAY, tmp_path)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(UnreachableError, match="connection failed"):
            fetch(Source(f"http://127.0.0.1:{unheard.getsockname()[1]}"), DAY, tmp_path)


def test_rkis_irregular_names_and_tags(server, rki, tmp_path):
    server.answers[f"/archive/2023-10-27_{LATEST}.xz"] = [Answer(BODY)]
    assert fetch(rki, date(2023, 10, 27), tmp_path).file.size == len(BODY)
    server.answers[f"/main/2024-02-24/{LATEST}"] = [Answer(b"the next day's file")]
    with pytest.raises(NotPublishedError):
        fetch(rki, date(2024, 2, 24), tmp_path)
    with pytest.raises(NotPublishedError, match="dashboard exports"):
        fetch(rki, date(2020, 11, 2), tmp_path)


def test_a_url_pinned_to_a_commit_is_one_file(server, tmp_path):
    server.answers[f"/media/0a1b2c3/{LATEST}"] = [Answer(BODY)]
    pinned = Source(f"{server.url}/media/0a1b2c3/{LATEST}")
    assert pinned.is_single_file
    assert fetch(pinned, DAY, tmp_path).file.day == DAY
    with pytest.raises(PlainError, match="Say which day"):
        pinned.newest_day(lambda: None)


def test_a_proxy_is_used(server, tmp_path, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    # A proxy is asked for the whole address, and a server for the path alone.
    server.answers[f"{server.url}/{NAME}"] = [Answer(BODY)]
    assert fetch(Source(server.url), DAY, tmp_path).file.size == len(BODY)


def test_credentials_reach_the_server_only(server, tmp_path):
    server.answers[f"/{NAME}"] = [Answer(BODY)]
    url = server.url.replace("//", "//me:secret@") + "/?token=secret"
    assert "secret" not in fetch(Source(url), DAY, tmp_path).file.model_dump_json()
    [(path, headers)] = server.requests
    assert path.endswith("?token=secret")
    assert headers["Authorization"] == "Basic " + base64.b64encode(b"me:secret").decode()


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://me:p@ss@host/a.csv", "https://host/a.csv"),
        ("https://me:p/s#s@host/a.csv", "https://host/a.csv"),
        ("https://token@host:8443/a.csv?sig=1", "https://host:8443/a.csv"),
        ("https://host:8443/repo@0a1b/a.csv", "https://host:8443/repo@0a1b/a.csv"),
    ],
)
def test_redaction(url, shown):
    assert redacted(url) == shown


def test_an_oversized_download_is_refused_before_it_starts(server, tmp_path):
    server.answers[f"/{NAME}"] = [Answer(headers={"Content-Length": 9 << 30})]
    with pytest.raises(BadFileError, match="8 GiB"):
        fetch(Source(server.url), DAY, tmp_path)


def test_the_newest_day_under_a_url_is_looked_for_two_weeks_back_then_in_the_totals(server):
    server.answers[f"/{NAME}"] = [Answer(BODY)]
    assert Source(server.url).newest_day(lambda: DAY) == DAY
    recent = days.today() - 14 * days.DAY
    server.answers[f"/RKI_COVID19_{recent}.zip"] = [Answer(BODY)]
    assert Source(server.url).newest_day(lambda: DAY) == recent


def test_a_folder_is_searched_by_date_and_two_candidates_are_not_guessed_at(tmp_path):
    for name in ("a_2024-02-13.csv", "b_20240214.CSV", "2024-02-15.txt.bak", ".2024-02-16.csv"):
        (tmp_path / name).write_text(name)
    folder = Source(str(tmp_path))
    assert folder.newest_day(lambda: None) == DAY
    assert folder.open(DAY, lambda offer: offer.name) == "b_20240214.CSV"
    (tmp_path / "c_2024-02-14.csv").touch()
    with pytest.raises(PlainError, match=r"both b_20240214\.CSV and c_2024-02-14\.csv"):
        folder.stamp(DAY)
