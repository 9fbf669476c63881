"""The density of seawater, and its tie to temperature, salinity and pressure."""

from dataclasses import dataclass

import numpy as np

from ocean_gapfill.core.panel import Floats, Integers, Mask, Panel
from ocean_gapfill.core.runs import neighbours

ZERO_CELSIUS = 273.15
NEWTON_STEPS = 3  # density is so nearly linear that more change nothing
NUDGE = 1e-3  # of temperature or salinity, for a derivative


def is_kelvin(temperature: Floats) -> bool:
    return bool(temperature[~np.isnan(temperature)].mean() > 200)


def surface_density(celsius: Floats, salinity: Floats) -> Floats:
    """In kg/m³, by TEOS-10, from practical salinity."""
    import gsw

    return gsw.rho_t_exact(gsw.SR_from_SP(salinity.clip(0)), celsius, 0)


def density_gradient(state: Floats, slope: float = 0.0) -> tuple[Floats, Floats]:
    """Surface density plus `slope * celsius`, and its derivatives, for a `state` of `(celsius, salinity)`."""
    density = surface_density(*state)
    gradient = np.array([(surface_density(*(state + nudge[:, None])) - density) / NUDGE for nudge in NUDGE * np.eye(2)])
    gradient[0] += slope
    return density + slope * state[0], gradient


def given_density(
    state: Floats, variance: Floats, density: Floats, misfit: Floats | float, slope: float = 0.0
) -> tuple[Floats, Floats]:
    """The likeliest `(celsius, salinity)` and their variances, once the density is known to within `misfit`.

    It is an iterated Kalman update. An observation has no variance and stays; near the temperature of greatest
    density, where density says nothing of temperature, so does the temperature.
    """
    updated = state
    for _ in range(NEWTON_STEPS):
        reached, gradient = density_gradient(updated, slope)
        gain = variance * gradient / ((variance * gradient**2).sum(axis=0) + misfit**2 + 1e-300)
        updated = state + gain * (density - reached + (gradient * (updated - state)).sum(axis=0))
    return updated, variance * (1 - gain * gradient).clip(0)


@dataclass(frozen=True)
class Density:
    """Density follows from temperature and salinity, and from pressure where the record has it::

        density = surface_density + offset + slope * celsius + compression * pressure + drift

    The linear terms cover every usual definition of density. `drift` is what they miss, such as the pull of a current
    on a mooring without a pressure sensor. It is carried across a gap from its edges.
    """

    columns: tuple[int, ...]  # temperature, salinity, density
    kelvin: bool
    offset: float
    slope: float
    misfit: float  # the standard deviation of what remains
    pressure: int | None  # its column
    compression: float
    persistence: float  # the share of the misfit that drifts, and is not noise
    spreads: tuple[float, float]  # of temperature and salinity: in a draw, the one that varies more gives way

    def reconcile(self, panel: Panel, values: Floats, errors: Floats) -> None:
        """Update the estimates and their standard errors, in place."""
        rows, state, excess, drift = self._incomplete_rows(panel, values)
        free = np.isnan(panel.values[rows[:, None], self.columns]).T
        variance = errors[rows[:, None], self.columns].T ** 2
        # The larger the drift at a gap's edges, the less sure it is within.
        misfit_squared = self.misfit**2 + (drift / 2) ** 2
        if self.pressure is not None:
            misfit_squared += (self.compression * errors[rows, self.pressure]) ** 2
        density = values[rows, self.columns[2]]

        measured = ~free[2]
        state[:, measured], variance[:2, measured] = given_density(
            state[:, measured],
            variance[:2, measured],
            (density - excess)[measured],
            np.sqrt(misfit_squared[measured]),
            self.slope,
        )
        derived, gradient = density_gradient(state, self.slope)
        derived_variance = (gradient**2 * variance[:2]).sum(axis=0) + misfit_squared
        # Only observations are news to the density's own estimate, and can be weighed against it.
        weight = np.where(free[:2].any(axis=0), 1, variance[2] / (variance[2] + derived_variance + 1e-300))
        density += weight * (derived + excess - density)
        # The errors of an estimated temperature and salinity go together in ways that only the density's own knows.
        variance[2] = np.where(free[:2].all(axis=0), variance[2], weight * derived_variance)
        self._write(values, rows, free, state, density)
        errors[rows[:, None], self.columns] = np.where(free, np.sqrt(variance), 0).T

    def enforce(self, panel: Panel, values: Floats) -> None:
        """Make a drawn record keep the tie, in place."""
        rows, state, excess, _ = self._incomplete_rows(panel, values)
        free = np.isnan(panel.values[rows[:, None], self.columns]).T
        measured = ~free[2]
        variance = np.square(self.spreads)[:, None] * free[:2, measured]
        density = (values[rows, self.columns[2]] - excess)[measured]
        state[:, measured], _ = given_density(state[:, measured], variance, density, self.misfit, self.slope)
        self._write(values, rows, free, state, surface_density(*state) + self.slope * state[0] + excess)

    def _incomplete_rows(self, panel: Panel, values: Floats) -> tuple[Integers, Floats, Floats, Floats]:
        """The rows with an estimate, their temperature and salinity, the other terms, and of those the drift."""
        used = [*self.columns, *([] if self.pressure is None else [self.pressure])]
        estimated = np.isnan(panel.values[:, self.columns]).any(axis=1)
        rows = np.flatnonzero(estimated & np.isfinite(values[:, used]).all(axis=1))
        drift = np.zeros(len(rows))
        complete = np.isfinite(panel.values[:, used].sum(axis=1))
        if self.persistence and complete.any() and len(rows):
            edges = np.unique([edge[rows] for edge in neighbours(complete)])
            edges = edges[(edges >= 0) & (edges < len(values))]
            state = self._state(values, edges)
            expected = surface_density(*state) + self.slope * state[0] + self._constant_terms(values, edges)
            drift = self.persistence * np.interp(rows, edges, values[edges, self.columns[2]] - expected)
        return rows, self._state(values, rows), self._constant_terms(values, rows) + drift, drift

    def _constant_terms(self, values: Floats, rows: Integers) -> Floats:
        pressure = np.zeros(len(rows)) if self.pressure is None else values[rows, self.pressure]
        return self.offset + self.compression * pressure

    def _state(self, values: Floats, rows: Integers) -> Floats:
        temperature, salinity, _ = self.columns
        return np.array([values[rows, temperature] - ZERO_CELSIUS * self.kelvin, values[rows, salinity]])

    def _write(self, values: Floats, rows: Integers, free: Mask, state: Floats, density: Floats) -> None:
        cells = rows[:, None], self.columns
        updated = np.array([state[0] + ZERO_CELSIUS * self.kelvin, state[1], density])
        values[cells] = np.where((free & np.isfinite(updated)).T, updated.T, values[cells])
