"""The Celery settings that the executor and the workers must agree on."""

from typing import Any

BROKER_VARIABLE = "RKI_BROKER_URL"
PARSE = "parse"
WAREHOUSE = "warehouse"

CELERY_SETTINGS: dict[str, Any] = {
    # The case file's raw and bronze carry a tag for the other queue.
    "task_default_queue": WAREHOUSE,
    # Every step can be repeated, so Redis hands that of a lost worker to another after a while.
    "task_acks_late": True,
    "broker_transport_options": {"visibility_timeout": 900, "max_retries": 3},
    "broker_connection_retry_on_startup": True,
}
