"""The usual course of each series: its mean, and the cycles that stand out from its noise."""

from dataclasses import dataclass

import numpy as np

from ocean_gapfill.core import conjugate
from ocean_gapfill.core.panel import Floats, Integers, Panel
from ocean_gapfill.core.runs import usual_spacing
from ocean_gapfill.transforms.frequencies import RAYLEIGH, resolvable_frequencies

# A cycle is kept once its power is this many times the noise's, and then shrunk by as much (a Wiener filter).
SIGNAL_TO_NOISE = 2.0
# The year is nearly always there. Its higher harmonics seldom are, and would bend the fill of a long gap.
SEASONAL_SIGNAL_TO_NOISE = (0.5, 1.5, 4.0, 4.0, 4.0, 4.0)
NOISE_BINS = 12  # on either side of a frequency
FEWEST_OBSERVATIONS = 12


@dataclass(frozen=True)
class Cycles:
    """x(t) = mean + Σ cosine cos(2π f t) + sine sin(2π f t), with one frequency a row and one series a column."""

    mean: Floats
    frequency: Floats
    cosine: Floats
    sine: Floats

    def evaluate(self, panel: Panel) -> Floats:
        waves = _Waves.over(panel, self.frequency)
        return self.mean + np.array([waves.sum(amplitude) for amplitude in (self.cosine - 1j * self.sine).T]).T


def fit_cycles(panel: Panel) -> Cycles:
    """Harmonic regression by generalised least squares, for ocean noise is red and would leak through the gaps."""
    frequency = resolvable_frequencies(panel, len(panel.values))
    waves = _Waves.over(panel, np.r_[0.0, frequency])
    threshold = np.full(len(waves.angle), SIGNAL_TO_NOISE)
    for harmonic, ratio in enumerate(SEASONAL_SIGNAL_TO_NOISE, start=1):
        threshold[1:][frequency == harmonic / panel.year] = ratio
    amplitude = np.array([_fit_series(column, waves, threshold) for column in panel.values.T]).T
    used = amplitude[1:].any(axis=1)
    return Cycles(amplitude[0].real, frequency[used], amplitude[1:][used].real, -amplitude[1:][used].imag)


@dataclass(frozen=True)
class _Waves:
    """exp(iωt) at every row, held as the product of a coarse and a fine table, each of √rows entries."""

    angle: Floats  # radians a step
    coarse: np.ndarray
    fine: np.ndarray
    rows: int

    @classmethod
    def over(cls, panel: Panel, frequency: Floats) -> "_Waves":
        rows, angle = len(panel.values), 2 * np.pi * frequency * panel.step
        ticks = np.arange(int(np.sqrt(rows)) + 1)[:, None]
        coarse = np.exp(1j * (2 * np.pi * frequency * panel.start + angle * len(ticks) * ticks))
        return cls(angle, coarse, np.exp(-1j * angle * ticks), rows)

    def only(self, chosen: Integers) -> "_Waves":
        return _Waves(self.angle[chosen], self.coarse.take(chosen, 1), self.fine.take(chosen, 1), self.rows)

    def sum(self, amplitude: np.ndarray) -> Floats:
        return ((self.coarse * amplitude).view(float) @ self.fine.view(float).T).ravel()[: self.rows]

    def project(self, rows: Integers, values: Floats) -> np.ndarray:
        """The adjoint of `sum`, for values at the given rows."""
        square = np.zeros((len(self.coarse), len(self.fine)))
        square.ravel()[rows] = values
        return (self.coarse.conj() * (square @ self.fine.view(float)).view(complex)).sum(axis=0)


class _RedNoise:
    """The precision of a first-order autoregression seen at uneven rows, which is tridiagonal."""

    def __init__(self, rows: Integers, residual: Floats) -> None:
        spacing = np.diff(rows)
        counts = np.bincount(spacing)
        usual = counts.argmax()
        roughness = np.mean(np.diff(residual)[spacing == usual] ** 2) / (2 * residual.var() + 1e-300)
        self.spacings = np.flatnonzero(counts)
        self.counts = counts[self.spacings]
        self.memory = np.clip(1 - roughness, 1e-3, 0.999) ** (1 / usual)
        self.link = np.exp(np.log(self.memory) * spacing)
        self.weight = 1 / (1 - self.link**2)

    def precision(self, values: Floats) -> Floats:
        result = np.r_[values[0], (values[1:] - self.link * values[:-1]) * self.weight]
        result[:-1] -= self.link * result[1:]
        return result

    def information(self, angle: Floats) -> Floats:
        """About what the observations tell of a cosine's amplitude at each frequency."""
        link = self.memory ** self.spacings[:, None]
        return self.counts @ ((1 + link**2 - 2 * link * np.cos(angle * self.spacings[:, None])) / (1 - link**2)) / 2


def _fit_series(values: Floats, waves: _Waves, threshold: Floats) -> np.ndarray:
    """Complex amplitudes, the first of them the mean. Each pass lowers the noise, and uncovers weaker cycles."""
    amplitude = np.zeros(len(waves.angle), complex)
    rows = np.flatnonzero(~np.isnan(values))
    if not len(rows):
        return amplitude
    mean = values[rows].mean()
    centred = residual = values[rows] - mean
    # A series may be shorter than its record, or sampled more slowly, and then fast cycles pass for slow ones.
    spacing = usual_spacing(rows)
    resolved = (waves.angle * (rows[-1] - rows[0] + 1) > RAYLEIGH * 2 * np.pi) & (waves.angle * spacing < 1.001 * np.pi)
    for _ in range(3 if len(rows) >= FEWEST_OBSERVATIONS and resolved.any() and centred.any() else 0):
        noise = _RedNoise(rows, residual)
        information, white = noise.information(waves.angle) + 1e-9, noise.precision(residual)
        floor = _noise_power(rows, white, waves.angle)
        power = np.abs(waves.project(rows, white) + information * amplitude) ** 2
        excess = np.where(resolved, power / (threshold * floor + 1e-300) - 1, 0)
        excess[0] = 1e6  # the mean is never shrunk
        chosen = np.flatnonzero(excess > 0)
        amplitude[:] = 0
        some = waves.only(chosen)
        amplitude[chosen] = _ridge(some, rows, centred, noise, information[chosen], excess[chosen], floor.min())
        before, residual = residual.var(), centred - some.sum(amplitude[chosen])[rows]
        if residual.var() > 0.8 * before:
            break
    amplitude[0] = amplitude[0].real + mean + residual.mean()
    return amplitude


def _noise_power(rows: Integers, white: Floats, angle: Floats) -> Floats:
    """The noise near each frequency, from the periodogram's median, which a few lines do not move."""
    span = rows[-1] - rows[0] + 1
    padded = np.zeros(1 << int(span - 1).bit_length())
    padded[rows - rows[0]] = white
    spectrum = np.fft.rfft(padded)
    reach = min(round(NOISE_BINS * len(padded) / span), (len(spectrum) - 2) // 2)
    centre = np.clip(np.rint(angle / (2 * np.pi) * len(padded)).astype(int), reach + 1, len(spectrum) - reach - 1)
    nearby = np.abs(spectrum[centre[:, None] + np.arange(-reach, reach + 1)]) ** 2
    return np.partition(nearby, reach, axis=1)[:, reach] / np.log(2)


def _ridge(
    waves: _Waves, rows: Integers, values: Floats, noise: _RedNoise, information: Floats, excess: Floats, floor: float
) -> np.ndarray:
    penalty, diagonal = np.repeat(information / excess, 2), np.repeat(information * (1 + 1 / excess), 2)

    def apply(amplitude: Floats) -> Floats:
        course = waves.sum(amplitude.view(complex))[rows]
        return waves.project(rows, noise.precision(course)).view(float) + penalty * amplitude

    right = waves.project(rows, noise.precision(values)).view(float)
    tolerance = 0.05 * np.sqrt(floor / information.max())  # a small part of the amplitudes' own error
    return conjugate.solve(apply, lambda residual: residual / diagonal, right, tolerance, 40).view(complex)
