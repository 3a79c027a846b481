"""Fetches a published folder back from the site that serves it.

The next run restores the warehouse from that folder, with the forecasts that were issued.
"""

import logging
from functools import partial
from pathlib import Path
from urllib.parse import quote, urlsplit
from uuid import UUID, uuid5

import requests

from rki_assets.errors import PlainError
from rki_assets.publishing import users_files
from rki_assets.report.news import FEEDS
from rki_assets.sources import download
from rki_assets.sources.download import NotPublishedError, redacted
from rki_assets.storage.edition import (
    DESCRIPTOR,
    is_as_listed,
    listed_files,
    read_edition,
    standing_edition,
)
from rki_assets.storage.folder import DataFolder
from rki_assets.storage.staging import lock, staging_folder, write_whole
from rki_assets.storage.swap import swap_in
from rki_assets.warehouse import recovery

_MOST_UNLISTED_BYTES = 32 << 20
_log = logging.getLogger(__name__)


def restore(folder: DataFolder, site: str, may_be_new: bool = False) -> str:
    """Takes the site's edition if it is ahead of the folder's, and says what was done.

    If it raises, the folder is as it was, and must not be published over the site.
    """
    name = redacted(site)
    with lock(folder.root, "writer"), staging_folder(folder.root) as staging:
        staged, ours = staging / "published", standing_edition(folder)
        try:
            _fetch(site, DESCRIPTOR, staged)
        except NotPublishedError as error:
            if ours or may_be_new:
                return f"{name} has published nothing, so there is nothing to restore."
            raise PlainError(f"{error} If the site is new, say so with --may-be-new.") from None
        theirs, files = read_edition(staged), listed_files(staged)
        if theirs is None or folder.published_database.name not in files:
            raise PlainError(f"The {DESCRIPTOR} of {name} is not one that rki-assets wrote.")
        feed_id = _feed_id(site, staging)
        is_in_use = bool(ours) or folder.warehouse.exists()
        is_same = feed_id is not None and feed_id == _read_id(folder.feed_id)
        if ours and ours.version >= theirs.version and (is_same or feed_id is None):
            return f"{folder.published} is not behind {name}, so there is nothing to restore."
        if is_in_use and not is_same:
            raise PlainError(
                f"{folder.root} holds data that {name} is not known to come from. "
                "Restore into an empty data folder."
            )
        for path, entry in files.items():
            _fetch(site, path, staged, entry["bytes"])
            if not is_as_listed(staged, path):
                raise PlainError(
                    f"{path} of {name} is not the file that {DESCRIPTOR} lists. "
                    "If the site was just being replaced, try again."
                )
        _keep_feed_id(folder, feed_id, staged, name)
        # A warehouse from an older copy is then compared with the folder, and replaced.
        recovery.distrust(folder)
        users_files.carry_over(folder, staged)
        swap_in(staged, folder.published, folder.previously_published)
        users_files.drop_carried(folder)
    return f"Restored version {theirs.version} from {name}: {len(files):,} files, each verified."


def _fetch(site: str, path: str, into: Path, most_bytes: int = _MOST_UNLISTED_BYTES) -> None:
    target = (into / path).resolve()
    if into.resolve() not in target.parents:
        raise PlainError(f"{redacted(site)} lists {path!r}, which lies outside its folder.")
    target.parent.mkdir(parents=True, exist_ok=True)
    base = urlsplit(site)
    url = base._replace(path=f"{base.path.rstrip('/')}/{quote(path)}").geturl()
    download.get(url, partial(_save, target, most_bytes))


def _save(target: Path, most_bytes: int, response: requests.Response) -> None:
    with target.open("wb") as file:
        for chunk in download.chunks(response):
            file.write(chunk)
            # The file is wrong already, which its reader finds out.
            if file.tell() > most_bytes:
                return


def _feed_id(site: str, staging: Path) -> UUID | None:
    """None if the site serves published/ alone."""
    copy = DataFolder(staging).feed_id
    try:
        _fetch(site, copy.name, staging)
    except NotPublishedError:
        return None
    if found := _read_id(copy):
        return found
    raise PlainError(f"The {copy.name} of {redacted(site)} holds no id.")


def _read_id(path: Path) -> UUID | None:
    try:
        return UUID(path.read_text(encoding="utf-8").strip())
    except (FileNotFoundError, ValueError):
        return None


def _keep_feed_id(folder: DataFolder, feed_id: UUID | None, staged: Path, site: str) -> None:
    """No hash is listed for it, but the feed's own id follows from it."""
    if feed_id is None:
        _log.warning(f"{site} has no {folder.feed_id.name}, so the feed's entries get new ids.")
        return
    feed = staged / FEEDS["en"]
    if not (feed.exists() and uuid5(feed_id, "en").urn.encode() in feed.read_bytes()):
        raise PlainError(f"The {folder.feed_id.name} of {site} is not that of its feed.")
    write_whole(folder.root, folder.feed_id, f"{feed_id}\n")
