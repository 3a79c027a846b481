import base64
import hashlib
import socket
from datetime import date

import pytest

from rki_assets import days
from rki_assets.errors import BadFileError, PlainError
from rki_assets.infections.raw import fetching, source
from rki_assets.infections.raw.newest import newest_day
from rki_assets.infections.raw.source import Source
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
    monkeypatch.setattr(download, "time", type("Clock", (), {"sleep": slept.append}))
    return slept


def fetch(source, day, folder):
    return fetching.download(source, day, folder / "bytes")


def content(source, folder):
    fetch(source, DAY, folder)
    return (folder / "bytes").read_bytes()


def test_bytes_arrive_untouched_through_a_redirect(server, rki, tmp_path):
    server.answers[f"/archive/{NAME}"] = [Answer(status=302, headers={"Location": "/blob?sig=1"})]
    server.answers["/blob"] = [Answer(BODY)]
    file = fetch(rki, DAY, tmp_path)
    assert (tmp_path / "bytes").read_bytes() == BODY
    assert (file.sha256, file.size) == (hashlib.sha256(BODY).hexdigest(), len(BODY))
    assert (file.origin, file.licence) == (f"{server.url}/archive/{NAME}", "CC-BY-4.0")


@pytest.mark.parametrize(
    "fault",
    [Answer(status=503), Answer(BODY, cut=True), Answer(BODY, delay=1), Answer(BODY, drip="body")],
    ids=["5xx", "cut", "slow", "dripping"],
)
def test_a_passing_fault_is_retried_and_a_lasting_one_leads_to_the_fallback(
    server, rki, tmp_path, monkeypatch, fault
):
    monkeypatch.setattr(download, "TIMEOUT_SECONDS", 0.3)
    server.answers[f"/archive/{NAME}"] = [fault, fault, Answer(BODY)]
    assert content(rki, tmp_path) == BODY

    server.requests.clear()
    server.answers[f"/archive/{NAME}"] = [fault]
    server.answers[f"/main/{DAY}/{LATEST}"] = [Answer(b"fallback")]
    assert content(rki, tmp_path) == b"fallback"
    assert len(server.requests) == download.ATTEMPTS + 1


def test_headers_that_drip_end_too(server, tmp_path, monkeypatch):
    monkeypatch.setattr(download, "TIMEOUT_SECONDS", 0.2)
    server.answers[f"/{NAME}"] = [Answer(drip="head")]
    with pytest.raises(UnreachableError, match="no answer came in time"):
        fetch(Source(server.url, patient=False), DAY, tmp_path)


def test_throttling_is_waited_out_and_never_leads_to_the_fallback(
    server, rki, tmp_path, pauses, caplog
):
    limited = [Answer(status=429, headers={"Retry-After": 1700}), Answer(status=429)]
    server.answers[f"/archive/{NAME}"] = [*limited, Answer(BODY)]
    server.answers[f"/main/{DAY}/{LATEST}"] = [Answer(b"fallback")]
    assert content(rki, tmp_path) == BODY
    assert pauses == [1700, 600]
    assert "asks to wait 1700 seconds. Waiting." in caplog.text
    for for_ever in (Answer(status=429, headers={"Retry-After": 86400}), Answer(status=429)):
        server.answers[f"/archive/{NAME}"] = [for_ever]
        with pytest.raises(UnreachableError, match="limits requests"):
            fetch(rki, DAY, tmp_path)
    assert not any(path.startswith("/main") for path, _ in server.requests)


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
    assert fetch(rki, date(2023, 10, 27), tmp_path).size == len(BODY)
    server.answers[f"/main/2024-02-24/{LATEST}"] = [Answer(b"the next day's file")]
    with pytest.raises(NotPublishedError):
        fetch(rki, date(2024, 2, 24), tmp_path)
    with pytest.raises(NotPublishedError, match="dashboard exports"):
        fetch(rki, date(2020, 11, 2), tmp_path)


def test_a_url_pinned_to_a_commit_is_one_file(server, tmp_path):
    server.answers[f"/media/0a1b2c3/{LATEST}"] = [Answer(BODY)]
    pinned = Source(f"{server.url}/media/0a1b2c3/{LATEST}")
    assert pinned.is_single_file
    assert fetch(pinned, DAY, tmp_path).day == DAY
    with pytest.raises(PlainError, match="Say which day"):
        newest_day(pinned)


def test_a_proxy_is_used(server, tmp_path, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    # A proxy is asked for the whole address, and a server for the path alone.
    server.answers[f"{server.url}/{NAME}"] = [Answer(BODY)]
    assert fetch(Source(server.url), DAY, tmp_path).size == len(BODY)


def test_credentials_reach_the_server_only_and_come_before_netrc(server, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login other password wrong")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    server.answers[f"/{NAME}"] = [Answer(status=302, headers={"Location": "/blob"})]
    server.answers["/blob"] = [Answer(BODY)]
    url = server.url.replace("//", "//me:secret@") + "/?token=secret"
    assert "secret" not in fetch(Source(url), DAY, tmp_path).model_dump_json()
    assert server.requests[0][0].endswith("?token=secret")
    sent = [headers["Authorization"] for _, headers in server.requests]
    assert sent == ["Basic " + base64.b64encode(b"me:secret").decode()] * 2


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


@pytest.mark.parametrize("days_ago", [0, 1, 3, 15, 52, 63, 400, 1500])
def test_the_last_publication_is_found_however_old_within_the_hourly_limit(server, rki, days_ago):
    last = days.today() - days_ago * days.DAY
    gaps = {last - days.DAY, days.today() - 64 * days.DAY, days.today() - 640 * days.DAY} - {last}
    for day in set(days.between(source.ARCHIVE_START, last)) - gaps:
        name = NAME.replace(str(DAY), str(day))
        server.answers[f"/archive/{name}"] = [Answer(status=302, headers={"Location": "/blob"})]
    server.answers["/blob"] = [Answer(b"file")]
    assert newest_day(rki) == last
    assert len(server.requests) < 60


def test_a_mirror_with_a_single_day_is_searched_through(server):
    lone = days.today() - 9 * days.DAY
    server.answers[f"/RKI_COVID19_{lone}.zip"] = [Answer(b"file")]
    assert newest_day(Source(server.url)) == lone


def test_a_folder_is_searched_by_date_and_two_candidates_are_not_guessed_at(tmp_path):
    for name in ("a_2024-02-13.csv", "b_20240214.CSV", "2024-02-15.txt.bak", ".2024-02-16.csv"):
        (tmp_path / name).write_text(name)
    folder = Source(str(tmp_path))
    assert newest_day(folder) == DAY
    assert folder.open(DAY, lambda offer: offer.name) == "b_20240214.CSV"
    (tmp_path / "c_2024-02-14.csv").touch()
    with pytest.raises(PlainError, match=r"both b_20240214\.CSV and c_2024-02-14\.csv"):
        folder.look(DAY)
