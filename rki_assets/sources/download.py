"""HTTP on which every wait ends. No error from here repeats a URL's credentials."""

import logging
import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from threading import Thread
from typing import TypeVar

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry
from urllib3.exceptions import InvalidHeader

from rki_assets.errors import PlainError

ATTEMPTS = 4
FIRST_PAUSE_SECONDS = 1.0
TIMEOUT_SECONDS = 20.0
# GitHub counts requests by the hour, and does not always say when it will answer again.
LONGEST_THROTTLING_SECONDS = 4500
_THROTTLED_PAUSE_SECONDS = 600
# With the timeout, this sets the slowest download that is waited for: about 13 kB a second.
_CHUNK_BYTES = 256 << 10

T = TypeVar("T")
_log = logging.getLogger(__name__)
# It would log the addresses that it retries, which can hold a secret.
logging.getLogger("urllib3").setLevel(logging.ERROR)


class NotPublishedError(PlainError):
    """The source answered, and does not have the file."""


class UnreachableError(PlainError):
    """The source gave no usable answer, so nobody knows whether it has the file."""


class ThrottledError(UnreachableError):
    """The source is well, and wants fewer requests."""

    def __init__(self, url: str, seconds: float) -> None:
        super().__init__(f"{redacted(url)} limits requests: it asks to wait {seconds:.0f} seconds.")
        self.seconds = seconds


class _BrokenTransferError(Exception):
    """The answer began well, which is where urllib3's retries end."""


def is_url(location: str) -> bool:
    return re.match(r"[a-z][a-z0-9+]*://", location, re.IGNORECASE) is not None


def redacted(location: str) -> str:
    """Without user, password and query, any of which can be a secret."""
    if not is_url(location):
        return location
    # The second form is a password with a slash, hash or question mark left unescaped.
    without_user = re.sub(r"^([^/]+//)(?:[^/]*|[^/:\[]*:(?!\d+/).*)@", r"\1", location)
    return re.sub(r"[?#].*", "", without_user)


def session(attempts: int) -> requests.Session:
    """Retries what may pass. Throttling is left to the caller, who can say what it waits for."""
    retry = Retry(
        attempts - 1,
        allowed_methods=None,
        status_forcelist=(408, *range(500, 600)),
        backoff_factor=FIRST_PAUSE_SECONDS,
        raise_on_status=False,
        respect_retry_after_header=False,
    )
    opened = requests.Session()
    for scheme in ("http://", "https://"):
        opened.mount(scheme, HTTPAdapter(max_retries=retry))
    return opened


def get(url: str, consume: Callable[[requests.Response], T], patient: bool = True) -> T:
    """Passes the streamed response to `consume`, again from the start if the transfer breaks.

    Unless `patient`, it asks once and waits for nothing.
    """
    attempts, breaks, waited = ATTEMPTS if patient else 1, 0, 0.0
    while True:
        try:
            return _attempt(url, consume, attempts)
        except _BrokenTransferError as error:
            if (breaks := breaks + 1) == attempts:
                raise _unreachable(url, str(error)) from None
        except ThrottledError as error:
            waited += error.seconds
            if not patient or waited > LONGEST_THROTTLING_SECONDS:
                raise
            _log.warning(f"{error} Waiting.")
            time.sleep(error.seconds)


def chunks(response: requests.Response) -> Iterator[bytes]:
    """The body. A timeout alone would let a server that drips bytes go on for ever."""
    body = response.iter_content(_CHUNK_BYTES)
    try:
        while chunk := _started(partial(next, body, b"")).result(TIMEOUT_SECONDS):
            yield chunk
        return
    except TimeoutError:
        with suppress(ValueError, RuntimeError, OSError):
            response.raw.shutdown()
        cause = f"it sent under {_CHUNK_BYTES >> 10} KiB in {TIMEOUT_SECONDS:g} seconds"
    except requests.RequestException:
        cause = "the connection was cut during the download"
    raise _BrokenTransferError(cause)


def _attempt(url: str, consume: Callable[[requests.Response], T], attempts: int) -> T:
    # Without `identity` a server may re-encode the file, and its hash would not be RKI's.
    headers = {"Accept-Encoding": "identity", "User-Agent": "rki-assets"}
    with session(attempts) as client:
        try:
            options = client.merge_environment_settings(url, {}, True, None, None)
            # Proxies are settled now. All that is left of the environment is .netrc.
            client.trust_env = not any(requests.utils.get_auth_from_url(url))
            ask = partial(client.get, url, headers=headers, timeout=TIMEOUT_SECONDS, **options)
            response = _started(ask).result(2 * attempts * (TIMEOUT_SECONDS + FIRST_PAUSE_SECONDS))
        except (requests.RequestException, TimeoutError, ValueError) as error:
            cause = _in_own_words(error)
        else:
            with response:
                _check_status(response, url)
                return consume(response)
    # Raised out here so that the original, whose text holds the URL, is not chained to it.
    raise _unreachable(url, cause)


def _check_status(response: requests.Response, url: str) -> None:
    status, headers = response.status_code, response.headers
    if status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
        raise NotPublishedError(f"{redacted(url)} does not exist (HTTP {status}).")
    is_limited = "Retry-After" in headers or headers.get("X-RateLimit-Remaining") == "0"
    if status == HTTPStatus.TOO_MANY_REQUESTS or (status in (403, 503) and is_limited):
        seconds: float = _THROTTLED_PAUSE_SECONDS
        with suppress(InvalidHeader):
            seconds = max(Retry().parse_retry_after(headers.get("Retry-After", "")), 1)
        raise ThrottledError(url, seconds)
    if status != HTTPStatus.OK:
        raise _unreachable(url, f"the server answered HTTP {status}")


def _unreachable(url: str, cause: str) -> UnreachableError:
    return UnreachableError(f"{redacted(url)} is unreachable: {cause}.")


def _in_own_words(error: Exception) -> str:
    errors = requests.exceptions
    for kinds, cause in (
        (errors.ProxyError, "the proxy did not connect"),
        (errors.SSLError, "the TLS connection could not be verified"),
        ((errors.Timeout, TimeoutError), "no answer came in time"),
        (errors.ConnectionError, "the connection failed or stalled"),
        (errors.TooManyRedirects, "it redirects in a circle"),
        (ValueError, "it is not a valid HTTP address"),
    ):
        if isinstance(error, kinds):
            return cause
    return type(error).__name__


def _started(call: Callable[[], T]) -> Future[T]:
    """Runs a read that may never return. A pool of threads would make Ctrl-C wait for it."""
    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(call())
        except BaseException as error:
            result.set_exception(error)

    Thread(target=run, daemon=True).start()
    return result
