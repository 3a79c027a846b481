"""A Celery worker that executes Dagster's steps."""

# mypy: allow-untyped-calls

from collections.abc import Sequence
from uuid import uuid4

from dagster_celery.executor import CeleryExecutor
from dagster_celery.make_app import make_app
from dagster_celery.tasks import create_task

from rki_assets.cluster.queues import CELERY_SETTINGS


def work(broker: str, queues: Sequence[str], processes: int) -> None:
    executor = CeleryExecutor.for_cli(broker, broker, config_source=CELERY_SETTINGS)
    app = make_app(executor.app_args())
    create_task(app)
    app.worker_main(
        [
            "worker",
            f"--queues={','.join(queues)}",
            f"--concurrency={processes}",
            f"--hostname={'-'.join(queues)}-{uuid4().hex[:6]}@%h",
        ]
    )
