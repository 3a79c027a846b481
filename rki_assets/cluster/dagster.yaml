telemetry:
  enabled: false

# The dialog that asks new users for their e-mail address.
nux:
  enabled: false

storage:
  postgres:
    postgres_url:
      env: RKI_POSTGRES_URL

concurrency:
  runs:
    # Each is a waiting process on the coordinator. Allow about twice the number of parsers.
    max_concurrent_runs: 8
    # A run cannot publish while another is half way through its tables.
    tag_concurrency_limits:
      - key: rki/publishes
        limit: 1

# Starting a run takes seconds, which one at a time would set the pace of a backfill.
run_queue:
  dequeue_use_threads: true
  dequeue_num_workers: 4
  dequeue_interval_seconds: 2

# Frees the place of a run whose process died, or whose step no worker takes.
run_monitoring:
  enabled: true
  max_runtime_seconds: 7200

compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

# Without this, Dagster keeps for ever each tick that started a run or failed.
retention:
  schedule:
    purge_after_days: 30
  sensor:
    purge_after_days: {skipped: 7, failure: 30, success: 30}
