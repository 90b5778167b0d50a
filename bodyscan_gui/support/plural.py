"""Counts in English text."""


def count_of(count: int, noun: str) -> str:
    """Return `1 visit` or `3 visits`."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
