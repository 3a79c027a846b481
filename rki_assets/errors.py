"""Failures that are the user's to act on, and so are shown without a traceback."""


class PlainError(Exception):
    """Its message is one paragraph that names the cause."""


class BadFileError(PlainError):
    """The content of an input file cannot be used."""
