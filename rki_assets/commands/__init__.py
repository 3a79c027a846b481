"""What the subcommands of `rki-assets` do, imported only when called."""
