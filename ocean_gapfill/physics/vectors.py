"""The tie between a vector's components, its speed and its direction."""

from dataclasses import dataclass

import numpy as np

from ocean_gapfill.core.panel import Floats, Integers, Mask, Panel

EAST, NORTH, SPEED, DIRECTION = range(4)
LEAST_ALIGNMENT = 0.2  # a component nearly square to the direction says little of the vector's length

# Gauss-Hermite quadrature over the errors of the two components.
_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(5)
_OFFSETS = np.array(np.meshgrid(_NODES, _NODES)).reshape(2, -1)
_WEIGHTS = np.outer(_NODE_WEIGHTS, _NODE_WEIGHTS).ravel() / _NODE_WEIGHTS.sum() ** 2


@dataclass(frozen=True)
class Vector:
    """Eastward and northward components, with their speed, their direction, or both.

    Every draw keeps the tie exactly. An estimate is a mean, and the mean of uncertain vectors is shorter than their
    mean speed, so estimates keep it only where observations settle the vector.
    """

    east: int
    north: int
    speed: int | None
    direction: int | None
    turn: float  # 0 where the direction is "towards", 180 where it is "from"
    misfit: float  # how closely the observations keep the tie, as a speed

    @property
    def columns(self) -> tuple[int, ...]:
        return tuple(column for column in (self.east, self.north, self.speed, self.direction) if column is not None)

    def reconcile(self, panel: Panel, values: Floats, errors: Floats) -> None:
        """Update the estimates and their standard errors, in place."""
        missing = np.isnan(panel.values[:, self.columns])
        usable = np.isfinite(values[:, self.columns]).all(axis=1)
        self._reconcile_lost(values, np.flatnonzero(usable & missing.all(axis=1)))
        rows = np.flatnonzero(usable & missing.any(axis=1) & ~missing.all(axis=1))
        free = np.isnan(self._parts(panel.values, rows))
        parts, error = self._parts(values, rows), self._parts(errors, rows)
        only_speed = free[EAST] & free[NORTH] & ~free[SPEED] & free[DIRECTION]
        parts[:SPEED, only_speed] *= _concentration(parts[:, only_speed], error[:, only_speed])
        mean, error = _moments(parts, error, free, self.turn)
        length = np.maximum(mean[SPEED], self.misfit) + 1e-300
        error[:DIRECTION] = np.hypot(error[:DIRECTION], self.misfit)
        error[DIRECTION] = np.hypot(error[DIRECTION], np.degrees(self.misfit / length))
        self._write(values, rows, free, mean)
        self._write(errors, rows, free, error)

    def enforce(self, panel: Panel, values: Floats) -> None:
        """Make a drawn record keep the tie, in place."""
        rows = np.flatnonzero(np.isnan(panel.values[:, self.columns]).any(axis=1))
        free = np.isnan(self._parts(panel.values, rows))
        self._write(values, rows, free, _consistent(self._parts(values, rows), free, self.turn))

    def _reconcile_lost(self, values: Floats, rows: Integers) -> None:
        """With nothing observed, the components stay: they give the direction, and the least that the speed can be."""
        east, north = values[rows, self.east], values[rows, self.north]
        if self.speed is not None:
            values[rows, self.speed] = np.maximum(values[rows, self.speed], np.hypot(east, north))
        if self.direction is not None:
            values[rows, self.direction] = _direction(east, north, self.turn)

    def _parts(self, array: Floats, rows: Integers) -> Floats:
        """`(4, row)`, with NaN for a part that the record lacks."""
        columns = (self.east, self.north, self.speed, self.direction)
        return np.array([np.full(len(rows), np.nan) if each is None else array[rows, each] for each in columns])

    def _write(self, array: Floats, rows: Integers, free: Mask, parts: Floats) -> None:
        for part, column in enumerate((self.east, self.north, self.speed, self.direction)):
            if column is not None:
                changed = free[part] & np.isfinite(parts[part])
                array[rows[changed], column] = parts[part, changed]


def _direction(east: Floats, north: Floats, turn: float) -> Floats:
    return (np.degrees(np.arctan2(east, north)) + turn) % 360


def _consistent(parts: Floats, free: Mask, turn: float) -> Floats:
    """The nearest parts that keep the tie. Observed parts decide; of the others, the speed sets the length."""
    vector, free_components = parts[:SPEED], free[:SPEED]
    speed = np.where(np.isnan(parts[SPEED]), np.hypot(*vector), parts[SPEED].clip(0))
    given = np.where(free_components, 0, vector).sum(axis=0)  # the observed component, where there is just one

    # Along an observed direction.
    angle = np.radians(parts[DIRECTION] - turn)
    unit = np.array([np.sin(angle), np.cos(angle)])
    alignment = abs(np.where(free_components, 0, unit).sum(axis=0))
    by_component = free[SPEED] & (alignment > LEAST_ALIGNMENT)
    aimed = unit * np.where(by_component, abs(given) / alignment.clip(LEAST_ALIGNMENT), speed)

    # Otherwise the free components are stretched to the length that the speed leaves for them.
    remaining = np.sqrt((speed**2 - given**2).clip(0))
    stretched = vector * remaining / (np.hypot(*np.where(free_components, vector, 0)) + 1e-300)
    follows_speed = free_components.all(axis=0) | ~free[SPEED]

    vector = np.select([~free_components, ~free[DIRECTION], follows_speed], [vector, aimed, stretched], vector)
    return np.array([*vector, np.hypot(*vector), _direction(vector[EAST], vector[NORTH], turn)])


def _concentration(parts: Floats, errors: Floats) -> Floats:
    """A factor for the estimated components, which makes their direction as sure as it is given the speed.

    A strong wind is likelier than a weak one to blow the expected way: its direction is von Mises, with concentration
    `speed * length / variance`. The factor gives a normal vector nearly the same spread of directions.
    """
    speed, length = parts[SPEED].clip(0), np.hypot(*parts[:SPEED]) + 1e-100
    concentration = speed * length / ((errors[:SPEED] ** 2).mean(axis=0) + 1e-100)
    return np.sqrt(speed / length * np.tanh(2 / np.pi * concentration))


def _moments(parts: Floats, errors: Floats, free: Mask, turn: float) -> tuple[Floats, Floats]:
    """The mean and standard deviation of the consistent parts, over the errors of the estimated ones."""
    total, squares = np.zeros((2, *parts.shape))
    centre = _consistent(parts, free, turn)
    for (eastward, northward), weight in zip(_OFFSETS.T, _WEIGHTS, strict=True):
        # The speed's own error matters only along an observed direction, where the components' do not.
        offset = np.array([eastward, northward, eastward, 0])[:, None]
        departure = _consistent(parts + offset * errors, free, turn) - centre
        departure[DIRECTION] = (departure[DIRECTION] + 180) % 360 - 180
        total += weight * departure
        squares += weight * departure**2
    total[DIRECTION] = 0  # the errors lie on both sides of a direction alike
    return centre + total, np.sqrt((squares - total**2).clip(0))
