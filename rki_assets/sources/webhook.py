"""Posts to a Slack or Mattermost channel. No error from here holds the URL."""

import requests

from rki_assets.sources import download

_TIMEOUT_SECONDS = 5
# Three attempts must fit into the minute that a sensor's tick may take.
_ATTEMPTS = 3
_LONGEST_TEXT = 3000
# A text can quote a user's file. These would end the code block, link, or ping the channel.
_DEFUSED = str.maketrans(
    {
        "`": "'",
        "<": "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}",
        ">": "\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}",
        "@": "@\N{ZERO WIDTH SPACE}",
    }
)


class NotDeliveredError(Exception):
    def __init__(self, problem: str) -> None:
        super().__init__(f"The message to RKI_WEBHOOK_URL was not delivered: {problem}.")


def post(url: str, heading: str, details: str, attempts: int = _ATTEMPTS) -> None:
    """`heading` must be our own words. `details` stays text, whatever it holds."""
    quoted = details.translate(_DEFUSED)[:_LONGEST_TEXT]
    message: dict[str, str | bool] = {
        "text": f"rki-assets: {heading}\n```\n{quoted}\n```",
        "unfurl_links": False,
    }
    try:
        # Following a redirect would drop the message and look like success.
        with download.session(attempts) as client:
            response = client.post(
                url, json=message, timeout=_TIMEOUT_SECONDS, allow_redirects=False
            )
    except (requests.RequestException, ValueError) as error:
        problem = type(error).__name__
    else:
        if 200 <= response.status_code < 300:
            return
        problem = f"HTTP {response.status_code}"
    # Raised out here so that the original, whose text holds the URL, is not chained to it.
    raise NotDeliveredError(problem)
