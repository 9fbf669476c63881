"""The options of `ifbn`, and the order of its stages."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

import numpy as np

from ocean_gapfill.core.checks import whole_number
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Mask, Panel
from ocean_gapfill.methods.ifbn.directions import nodes_of, on_unit_circle
from ocean_gapfill.methods.ifbn.fitted import FittedIFBN
from ocean_gapfill.methods.ifbn.states import encode
from ocean_gapfill.methods.ifbn.structure import learn_structure, search_space

Arcs = tuple[tuple[str, str], ...]
MAX_STATES = 100


@dataclass(frozen=True)
class IFBN:
    """A discrete Bayesian network of the series at one instant (Li, Zhang and Liu 2021).

    Each series is cut into equal intervals, and P(x) = Π_i P(x_i | parents of i). Information flow seeds a greedy BIC
    search for the parents, EM learns the tables from every row, and a junction tree infers all that a row lacks.

    It departs from the paper in three ways. A flow's strength is |τ|, for its sign is not its direction. A flow
    counts if it passes a test, not if |τ| exceeds 1%, which unrelated series often do. And the seed has no cycles.

    Parameters
    ----------
    states : int, optional
        Intervals for each series, 2 to 100. By default BIC chooses.
    seeded : bool
        False leaves out the flows, which gives the paper's classic network.
    required, forbidden : list of (source, target)
        Arcs, as pairs of labels. Forbidding an arc leaves its reverse open.
    max_parents : int
        Of each node, unless more are required.
    estimate : {"mean", "mode"}
        The posterior mean, or the paper's mode: the midpoint of the most probable interval.

    Examples
    --------
    >>> IFBN(states=8, required=[("wind_speed", "wave_height")]).required
    (('wind_speed', 'wave_height'),)
    """

    name: ClassVar[str] = "ifbn"

    states: int | None = None
    seeded: bool = True
    required: Arcs = ()
    forbidden: Arcs = ()
    max_parents: int = 3
    estimate: Literal["mean", "mode"] = "mean"

    def __post_init__(self) -> None:
        if self.states is not None:
            whole_number("ifbn: states", self.states, 2, MAX_STATES)
        whole_number("ifbn: max_parents", self.max_parents)
        if not isinstance(self.seeded, bool):
            raise InputError(f"ifbn: seeded is {self.seeded!r}. Give true or false.")
        if self.estimate not in ("mean", "mode"):
            raise InputError(f"ifbn: estimate is {self.estimate!r}. Give 'mean' or 'mode'.")
        for field in ("required", "forbidden"):
            object.__setattr__(self, field, _as_arcs(getattr(self, field), field))
        if both := {*self.required} & {*self.forbidden}:
            source, target = min(both)
            raise InputError(f"ifbn: the arc {source} -> {target} is both required and forbidden. Keep one of the two.")

    def fit(self, panel: Panel, rng: np.random.Generator) -> FittedIFBN:
        from ocean_gapfill.methods.ifbn.em import fit_tables

        order = np.argsort(panel.labels)  # so that ties in the search do not depend on the order of variables
        values = on_unit_circle(panel.values, panel.labels)[:, order]
        panel = replace(panel, values=values, series=tuple(panel.series[i] for i in order))
        required, forbidden = _mask(self.required, panel.labels), _mask(self.forbidden, panel.labels)
        space = search_space(panel, self.seeded, required, forbidden)
        states, parents, score = learn_structure(values, space, self.states, self.max_parents)
        sizes = [len(intervals) for intervals in states]
        tables = fit_tables(panel.labels, parents, sizes, encode(values, states))
        strengths = tuple(
            tuple(score.information(child, family, parent) for parent in family) for child, family in enumerate(parents)
        )
        return FittedIFBN(panel.series, states, tuple(parents), tables, strengths, self.estimate == "mode")


def _as_arcs(arcs: object, field: str) -> Arcs:
    if not isinstance(arcs, list | tuple | set | frozenset) or not all(map(_is_arc, arcs)):
        raise InputError(f"ifbn: {field} is {arcs!r}. Give pairs of two different labels, such as [('wind', 'sst')].")
    return tuple(sorted((source, target) for source, target in arcs))


def _is_arc(arc: Any) -> bool:
    is_pair = isinstance(arc, list | tuple) and len(arc) == 2
    return is_pair and all(isinstance(end, str) for end in arc) and arc[0] != arc[1]


def _mask(arcs: Arcs, labels: tuple[str, ...]) -> Mask:
    mask = np.zeros((len(labels), len(labels)), bool)
    for source, target in arcs:
        mask[np.ix_(nodes_of(source, labels), nodes_of(target, labels))] = True
    return mask
