"""The options' defaults, apart from the recipes so that `--help` need not import Dagster."""

MAX_QUANTITY = 1000
CUSTOMER_PATTERN = r"[A-Za-z]*[-_]?\d+"
OLDER_THAN = 18
