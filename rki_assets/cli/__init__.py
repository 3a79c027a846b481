"""The `rki-assets` command: options and printing."""
