"""What every method offers: fit a panel, estimate mean and variance, draw.

Methods see plain real numbers. By then outliers are hidden, each direction is a pair of components, and
series that are constant or have fewer than three observations are set aside.
"""

from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from ocean_gapfill.core.panel import Floats, Panel
from ocean_gapfill.transforms.anomalies import Anomalies

if TYPE_CHECKING:
    import networkx as nx


class Estimate(NamedTuple):
    """Each `(time, series)`, and finite. An observation keeps its value, with variance zero."""

    mean: Floats
    variance: Floats


class Fitted(Protocol):
    """What a fit learned. The package's own are frozen dataclasses in the schema of saved models.

    It holds parameters, never data: it fills any panel with the same series and step, even where one is empty.
    A user's own method may leave out `draw`. Two attributes are optional, and false if absent: `solves_redeployments`
    says that it allows for a jump in level at each of the panel's redeployments, and `draws_jointly` that its draws
    tie the series together.
    """

    def estimate(self, panel: Panel) -> Estimate: ...

    def draw(self, panel: Panel, count: int, rng: np.random.Generator) -> Floats:
        """Whole plausible records, `(count, time, series)`, that pass through the observations."""


@runtime_checkable
class OnAnomalies(Protocol):
    """A method that works on departures from the cycles, and can take them from a fit that several methods share."""

    def fit_on(self, panel: Panel, anomalies: Anomalies, rng: np.random.Generator) -> Fitted: ...


@runtime_checkable
class Resumable(Protocol):
    """A fitted method that goes on from its fit to part of a record. That first fit may therefore be a rough one."""

    def refit(self, panel: Panel, anomalies: Anomalies, rng: np.random.Generator) -> Fitted: ...


@runtime_checkable
class Network(Protocol):
    """A fitted method that has a graph to show."""

    def graph(self) -> "nx.DiGraph":
        """Nodes are labels. Each arc has `lags`, a tuple of time steps, and a `strength`."""

    def to_pgmpy(self) -> Any: ...


@runtime_checkable
class Method(Protocol):
    """A method's options. Any object with these two members can be given as `method=`.

    Examples
    --------
    >>> class Mean:
    ...     name = "mean"
    ...
    ...     def fit(self, panel, rng):
    ...         self.mean = np.nanmean(panel.values, axis=0)
    ...         self.variance = np.nanvar(panel.values, axis=0)
    ...         return self
    ...
    ...     def estimate(self, panel):
    ...         everywhere = np.ones(panel.values.shape)
    ...         return self.mean * everywhere, self.variance * everywhere
    >>> import ocean_gapfill as og
    >>> from ocean_gapfill.simulation import simulate_buoy
    >>> _, record = simulate_buoy(days=10)
    >>> og.fill_gaps(record.wave_height, Mean()).attrs["gapfill_method"]
    'mean'
    """

    @property
    def name(self) -> str:
        """What results and tables call it."""

    def fit(self, panel: Panel, rng: np.random.Generator) -> Fitted:
        """Learn from `panel.values`: `(time, series)`, with NaN for missing. It is called for each test fit too."""
