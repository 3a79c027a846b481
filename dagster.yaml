telemetry:
  enabled: false

# The dialog that asks new users for their e-mail address.
nux:
  enabled: false

# Runs parse side by side and then take turns at the warehouse, so more would only wait.
concurrency:
  runs:
    max_concurrent_runs: 2

# Assets report through the event log. Capturing stdout would cost two processes per run.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

# Ends a run that hangs or never starts.
run_monitoring:
  enabled: true
  poll_interval_seconds: 30
  max_runtime_seconds: 7200

# Without this, Dagster keeps for ever each tick that started a run or failed.
retention:
  schedule:
    purge_after_days: 30
  sensor:
    purge_after_days: {skipped: 7, failure: 30, success: 30}
