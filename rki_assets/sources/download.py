"""HTTP with timeouts and bounded retries. No error from here repeats a URL's credentials."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import TypeVar, cast

import requests
import tenacity

from rki_assets.errors import PlainError

ATTEMPTS = 4
FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 120.0
TIMEOUT_SECONDS = 20.0

T = TypeVar("T")


class NotPublishedError(PlainError):
    """The source answered, and does not have the file."""


class UnreachableError(PlainError):
    """The source gave no usable answer, so nobody knows whether it has the file."""


class _FailedRequestError(Exception):
    def __init__(self, cause: str, may_pass: bool = True, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.worth_retrying = may_pass and retry_after <= LONGEST_PAUSE_SECONDS
        self.retry_after = retry_after


def is_url(location: str) -> bool:
    return re.match(r"[a-z][a-z0-9+]*://", location, re.IGNORECASE) is not None


def redacted(location: str) -> str:
    """Without user, password and query, any of which can be a secret."""
    if not is_url(location):
        return location
    # The second form is a password with a slash, hash or question mark left unescaped.
    without_user = re.sub(r"^([^/]+//)(?:[^/]*|[^/:\[]*:(?!\d+/).*)@", r"\1", location)
    return re.sub(r"[?#].*", "", without_user)


def get(url: str, consume: Callable[[requests.Response], T], attempts: int = ATTEMPTS) -> T:
    """Passes the streamed response to `consume`, again from the start if the transfer breaks."""
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(lambda error: getattr(error, "worth_retrying", False)),
        stop=tenacity.stop_after_attempt(attempts),
        wait=_pause,
        reraise=True,
    )
    try:
        return cast(T, retrying(_attempt, url, consume))
    except _FailedRequestError as error:
        cause = str(error)
    raise UnreachableError(f"{redacted(url)} is unreachable: {cause}.")


def _pause(state: tenacity.RetryCallState) -> float:
    asked = getattr(state.outcome and state.outcome.exception(), "retry_after", 0.0)
    return max(asked, FIRST_PAUSE_SECONDS * 2.0 ** (state.attempt_number - 1))


def _attempt(url: str, consume: Callable[[requests.Response], T]) -> T:
    # Without `identity` a server may re-encode the file, and its hash would not be RKI's.
    headers = {"Accept-Encoding": "identity", "User-Agent": "rki-assets"}
    try:
        with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as response:
            _check_status(response, url)
            return consume(response)
    except requests.RequestException as error:
        failure = _in_own_words(error)
    # Raised out here so that the original, whose text holds the URL, is not chained to it.
    raise failure


def _check_status(response: requests.Response, url: str) -> None:
    status = response.status_code
    if status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
        raise NotPublishedError(f"{redacted(url)} does not exist (HTTP {status}).")
    if status != HTTPStatus.OK:
        may_pass = status >= 500 or status in (408, 429)
        pause = _seconds_until(response.headers.get("Retry-After", ""))
        asked = f" and asked to wait {pause:.0f} seconds" if pause > LONGEST_PAUSE_SECONDS else ""
        raise _FailedRequestError(f"the server answered HTTP {status}{asked}", may_pass, pause)


def _seconds_until(retry_after: str) -> float:
    if retry_after.strip().isdecimal():
        return float(retry_after)
    try:
        return (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds()
    except (TypeError, ValueError):
        return 0


def _in_own_words(error: requests.RequestException) -> _FailedRequestError:
    errors = requests.exceptions
    for kind, cause, may_pass in (
        (errors.ProxyError, "the proxy did not connect", True),
        (errors.SSLError, "the TLS connection could not be verified", False),
        (errors.Timeout, f"no answer within {TIMEOUT_SECONDS:g} seconds", True),
        (errors.ChunkedEncodingError, "the connection was cut during the download", True),
        (errors.ConnectionError, "the connection failed or stalled", True),
        (errors.TooManyRedirects, "it redirects in a circle", False),
        (ValueError, "it is not a valid HTTP address", False),
    ):
        if isinstance(error, kind):
            return _FailedRequestError(cause, may_pass)
    return _FailedRequestError(type(error).__name__)
