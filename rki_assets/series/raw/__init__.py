"""Raw: each version as its source served it, and a log of what was fetched."""
