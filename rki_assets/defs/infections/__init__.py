"""The case file's assets."""
