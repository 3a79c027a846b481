"""published/announcements: new signals, posted to the webhook."""

import logging
from collections.abc import Iterator

import dagster as dg

from rki_assets import checks
from rki_assets.checks import Claim
from rki_assets.defs import published
from rki_assets.defs.resources import SettingsParam, WarehouseParam
from rki_assets.publishing.outbox import Outbox
from rki_assets.report import news
from rki_assets.report.language import languages
from rki_assets.series.gold.signals import SIGNALS
from rki_assets.sources import webhook
from rki_assets.warehouse.freshness import refuse_stale

KEY = ["published", "announcements"]
ARE_DELIVERED = Claim("are_delivered", "The webhook has taken every new signal.", blocking=False)
_log = logging.getLogger(__name__)


@dg.asset(
    key=KEY,
    group_name="published",
    kinds={"slack"},
    deps=[published.KEY],
    check_specs=checks.check_specs(KEY, ARE_DELIVERED),
)
def announcements(
    settings: SettingsParam, database: WarehouseParam
) -> Iterator[dg.MaterializeResult[None]]:
    """Posts each new row of gold.signals to RKI_WEBHOOK_URL if that is set.

    A first load or a backfill posts no history. The next run repeats a post that got no OK.
    """
    with checks.plain_failures():
        refuse_stale(database, [SIGNALS.table.name])
        url, posted, problem = settings.webhook_url or "", 0, None
        outbox = Outbox(settings.folder, database.connection, can_post=bool(url))
        for title, lines, signals in news.items(outbox.new() if url else [], languages()["en"]):
            try:
                webhook.post(url, "a new signal.", "\n".join([title, *lines]), attempts=1)
            except webhook.NotDeliveredError as error:
                _log.warning(problem := str(error))
                break
            # Marked only now, as a repeated post is better than a lost one.
            outbox.mark(signals)
            posted += len(signals)
        outbox.settle()
    yield dg.MaterializeResult(
        metadata={"posted": posted}, check_results=[ARE_DELIVERED.with_problems(problem).result()]
    )
