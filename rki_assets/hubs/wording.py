"""What the messages about a hub's files share."""

from collections.abc import Iterable


def listed(names: Iterable[object], most: int = 8) -> str:
    """The distinct names, and beyond `most` only how many more there are."""
    texts = list(dict.fromkeys(map(str, names)))
    return ", ".join(texts[:most]) + f" and {len(texts) - most} more" * (len(texts) > most)
