"""Counts in sentences."""


def count_of(count: int, noun: str) -> str:
    """A number with its noun, which must have a plural in -s.

    >>> count_of(1, "value"), count_of(1200, "value")
    ('1 value', '1,200 values')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
