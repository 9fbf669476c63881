"""How series are named, and how a user chooses them by name."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Protocol, TypeVar

from ocean_gapfill.core.errors import InputError

MOST_LISTED = 20  # names in a message


class Labelled(Protocol):
    @property
    def label(self) -> str: ...

    @property
    def variable(self) -> str: ...


Item = TypeVar("Item", bound=Labelled)


def series_label(variable: str, place: str) -> str:
    """The name of one series of a variable.

    >>> series_label("T_20", "depth=25"), series_label("sst", "")
    ('T_20[depth=25]', 'sst')
    """
    return f"{variable}[{place}]" if place else variable


def choose_series(series: Iterable[Item], names: str | Sequence[str] | None) -> list[Item]:
    """Those that `names` means, in their own order. A label means one series, a variable all of its own, None all."""
    series = list(series)
    if names is None:
        return series
    names = [names] if isinstance(names, str) else list(names)
    variables = [each.variable for each in series]
    if not names:
        raise InputError(f"No variable is named. Choose from: {listed(variables)}.")
    known = {*variables, *(each.label for each in series)}
    for name in names:
        if name not in known:
            raise unknown_variable(name, variables)
    wanted = set(names)
    return [each for each in series if each.variable in wanted or each.label in wanted]


def unknown_variable(name: str, known: Sequence[str], where: str = "") -> InputError:
    close = get_close_matches(str(name), known, 1)
    advice = f"Did you mean {close[0]}?" if close else f"Choose from: {listed(known)}."
    return InputError(f"There is no variable {name!r}{where}. {advice}")


def listed(names: Iterable[str], most: int = MOST_LISTED) -> str:
    """Names for a message, each once.

    >>> listed("abca", most=2)
    'a, b and 1 more'
    """
    distinct = list(dict.fromkeys(names))
    rest = f" and {len(distinct) - most} more" if len(distinct) > most else ""
    return ", ".join(distinct[:most]) + rest
