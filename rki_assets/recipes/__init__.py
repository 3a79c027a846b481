"""Small asset graphs that clean users' own files: sales, countries, subscribers, users."""
