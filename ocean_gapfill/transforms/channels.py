"""Series as the methods see them: real numbers, with each direction as a pair of components."""

from dataclasses import dataclass, replace

import numpy as np

from ocean_gapfill.core.panel import SPEED_OF, Floats, Panel, Series
from ocean_gapfill.transforms.skew import from_logarithm, logarithm_origin, to_logarithm

FEWEST_OBSERVATIONS = 3
UNIFORM_ANGLE_VARIANCE = 180.0**2 / 3
MOST_WITHOUT_SPEED = 0.1  # of a direction's readings, for a speed to count as measured with it


@dataclass(frozen=True)
class Channels:
    """Which column each channel comes from. A series with nothing to learn from has no channel."""

    plain: tuple[int, ...]
    directions: tuple[int, ...]
    # The speed of each direction lengthens its vector, for the direction of a light wind says little.
    speeds: tuple[int | None, ...]
    usual_speeds: tuple[float, ...]
    logarithms: tuple[tuple[int, float], ...] = ()  # the channels that are log(value − origin), and their origins

    @classmethod
    def of(cls, panel: Panel, with_speeds: bool = True, with_logarithms: bool = False) -> "Channels":
        varying = [column for column, values in enumerate(panel.values.T) if varies(values)]
        varying.sort(key=lambda column: _fingerprint(panel.values[:, column]))
        plain = tuple(column for column in varying if not panel.series[column].circular)
        directions = tuple(column for column in varying if panel.series[column].circular)
        speeds = tuple(_speed_of(panel, column, plain) if with_speeds else None for column in directions)
        usual = tuple(1.0 if speed is None else float(np.nanmean(abs(panel.values[:, speed]))) for speed in speeds)
        origins = [logarithm_origin(panel, column) for column in plain] if with_logarithms else []
        logarithms = tuple((channel, origin) for channel, origin in enumerate(origins) if origin is not None)
        return cls(plain, directions, speeds, usual, logarithms)

    @property
    def columns(self) -> list[int]:
        """The panel's columns that have channels."""
        return [*self.plain, *self.directions]

    @property
    def parts(self) -> list[list[int]]:
        """The channels of each of `columns`: one, or a sine and a cosine."""
        plain, turning = len(self.plain), len(self.directions)
        return [[i] for i in range(plain)] + [[i, i + turning] for i in range(plain, plain + turning)]

    def encode(self, panel: Panel) -> Panel:
        series = [panel.series[column] for column in self.plain]
        series += [_component(panel.series[column], part) for part in ("sin", "cos") for column in self.directions]
        angle = np.radians(panel.values[:, self.directions])
        length = np.ones_like(angle)
        for index, (speed, usual) in enumerate(zip(self.speeds, self.usual_speeds, strict=True)):
            if speed is not None and not np.isnan(panel.values[:, speed]).all():
                length[:, index] = (abs(joined(panel.values[:, speed])) / usual) ** 0.5
        # Series by series in memory, which is how every method walks through them.
        values = np.vstack([panel.values.T[list(self.plain)], (length * np.sin(angle)).T, (length * np.cos(angle)).T])
        for channel, origin in self.logarithms:
            values[channel] = to_logarithm(values[channel], origin)
            series[channel] = replace(series[channel], lower=-np.inf, upper=np.inf, sensor_error=None)
        return replace(panel, values=values.T, series=tuple(series))

    def decode(self, parts: list[int], mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
        """A series' mean and variance from those of its channels, each `(part, cell)`."""
        if len(parts) == 2:
            return angle_of(*mean), angle_variance(mean, variance)
        if (origin := dict(self.logarithms).get(parts[0])) is not None:
            return from_logarithm(mean[0], variance[0], origin)
        return mean[0], variance[0]


def angle_of(sine: Floats, cosine: Floats) -> Floats:
    return np.degrees(np.arctan2(sine, cosine)) % 360


def angle_variance(mean: Floats, variance: Floats) -> Floats:
    """The variance across a `(sine, cosine)` vector over its squared length, and at most a random angle's."""
    square = mean**2 + 1e-12
    small = np.degrees(1) ** 2 * (variance * square[::-1]).sum(axis=0) / square.sum(axis=0) ** 2
    return small / (1 + small / UNIFORM_ANGLE_VARIANCE)


def real_channels(panel: Panel) -> Panel:
    """The same panel with each direction as its sine and cosine, labelled "X:sin" and "X:cos"."""
    circular = [series.circular for series in panel.series]
    plain, directions = (tuple(np.flatnonzero(np.equal(circular, kind)).tolist()) for kind in (False, True))
    return Channels(plain, directions, (None,) * len(directions), (1.0,) * len(directions)).encode(panel)


def joined(values: Floats) -> Floats:
    """One series with straight lines across its gaps."""
    known = np.flatnonzero(~np.isnan(values))
    return np.interp(np.arange(len(values)), known, values[known])


def varies(values: Floats) -> bool:
    known = values[~np.isnan(values)]
    return len(known) >= FEWEST_OBSERVATIONS and known.min() < known.max()


def _fingerprint(values: Floats) -> tuple[int, int, int]:
    """What channels are sorted by, so that no result depends on the order, the names or the units of the variables."""
    change = np.diff(values[~np.isnan(values)])
    turns = change[1:] * change[:-1] < 0
    return -len(change), int(turns.sum()), int(np.flatnonzero(turns).sum())


def _component(series: Series, part: str) -> Series:
    label = f"{series.label}:{part}"
    return Series(
        label, series.variable, series.place, predictor_only=series.predictor_only, exogenous=series.exogenous
    )


def _speed_of(panel: Panel, column: int, candidates: tuple[int, ...]) -> int | None:
    """The speed that is measured with a direction."""
    direction, seen = panel.series[column], ~np.isnan(panel.values[:, column])
    for other in candidates:
        series = panel.series[other]
        alike = series.quantity is SPEED_OF.get(direction.quantity) and series.place == direction.place
        if alike and np.isnan(panel.values[seen, other]).mean() < MOST_WITHOUT_SPEED:
            return other
    return None
