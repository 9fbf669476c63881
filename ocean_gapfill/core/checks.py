"""Checks of the numbers that several public functions take."""

import math
from numbers import Integral, Real
from typing import Any

from ocean_gapfill.core.errors import InputError

LARGEST_SEED = 2**63 - 1  # a result's attributes hold it as a 64-bit integer


def check_level(level: Any) -> None:
    """Refuse a band's level that is no share between 0 and 1."""
    if not (isinstance(level, Real) and 0 < float(level) < 1):
        raise InputError(f"The level is {level!r}. Give a share between 0 and 1, such as 0.95.")


def check_seed(seed: Any) -> None:
    if not is_whole(seed, 0, LARGEST_SEED):
        raise InputError(f"The seed is {seed!r}. Give a whole number, 0 or more.")


def whole_number(name: str, value: Any, least: int = 1, most: float = math.inf) -> int:
    """The value of the argument `name` as an int, if it is a whole number in the range.

    >>> whole_number("bins", 1, 2, 256)
    Traceback (most recent call last):
    ocean_gapfill.core.errors.InputError: bins is 1. Give a whole number from 2 to 256.
    """
    if not is_whole(value, least, most):
        allowed = f", {least} or more" if math.isinf(most) else f" from {least} to {most:,}"
        raise InputError(f"{name} is {value!r}. Give a whole number{allowed}.")
    return int(value)


def is_whole(value: Any, least: int, most: float = math.inf) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and least <= int(value) <= most
