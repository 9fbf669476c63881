"""The usual course of each series: its mean, and the cycles that stand out from its noise."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ocean_gapfill.core import conjugate
from ocean_gapfill.core.panel import Floats, Integers, Mask, Panel
from ocean_gapfill.core.runs import usual_spacing
from ocean_gapfill.transforms.frequencies import RAYLEIGH, nodal_factors, resolvable_cycles, tides

# A cycle is kept once its power is this many times the noise's, and then shrunk by as much (a Wiener filter).
SIGNAL_TO_NOISE = 2.0
# The year is nearly always there. Its higher harmonics seldom are, and would bend the fill of a long gap.
SEASONAL_SIGNAL_TO_NOISE = (0.5, 1.5, 4.0, 4.0, 4.0, 4.0)
# Of over a hundred lunar tides, many would pass by chance. So unless one of them is beyond doubt, each must be clear.
TIDAL_SIGNAL_TO_NOISE, LONE_SIGNAL_TO_NOISE = 50.0, 8.0
SOLAR_SIDEBANDS = 2.5  # cycles a year
NOISE_BINS = 12  # of the periodogram, on either side of a frequency
FEWEST_FOR_CYCLES = 12  # observations
MOST_PASSES = 3
SETTLED = 0.8  # a pass that leaves this share of the residual variance uncovers nothing for the next
CLEAR_GAIN = 0.01  # in the logarithm of the residual variance
AMPLITUDE_TOLERANCE = 0.05  # of a typical amplitude, in its own standard errors


@dataclass(frozen=True)
class Cycles:
    """x(t) = mean + Σ F(t) [cosine cos(2π f t + u(t)) + sine sin(2π f t + u(t))], with t in days from 1970.

    Amplitudes are `(frequency, series)`. F and u are the nodal modulation of a tide, from its row of `nodal`.
    """

    mean: Floats
    frequency: Floats
    cosine: Floats
    sine: Floats
    nodal: Floats
    names: tuple[str, ...]  # "annual", "daily", "inertial", or a tidal constituent

    def evaluate(self, panel: Panel) -> Floats:
        """The usual course at the panel's times, `(time, series)`."""
        waves = _Waves.over(panel, self.frequency, self.nodal)
        amplitudes = (self.cosine - 1j * self.sine).T
        return self.mean + waves.courses(amplitudes).T

    def seasons(self, panel: Panel, harmonics: int) -> Floats:
        """The first `harmonics` of the year in the usual course, about the mean."""
        annual = self.frequency < (harmonics + 0.5) / panel.year
        return replace(
            self,
            mean=np.zeros_like(self.mean),
            frequency=self.frequency[annual],
            cosine=self.cosine[annual],
            sine=self.sine[annual],
            nodal=self.nodal[annual],
        ).evaluate(panel)

    def names_in(self, series: int) -> list[str]:
        """The cycles that one series has, the largest first."""
        size = np.hypot(self.cosine[:, series], self.sine[:, series])
        return list(dict.fromkeys(self.names[index] for index in np.argsort(-size) if size[index] > 0))


def fit_cycles(panel: Panel) -> Cycles:
    """Harmonic regression by generalised least squares, for ocean noise is red and would leak through the gaps."""
    cycles = resolvable_cycles(panel)
    # The mean comes first, as a wave of frequency zero.
    table = np.array([(0.0, 0.0, 0.0), *(cycle[1:] for cycle in cycles)])
    frequency, nodal = table[:, 0], table[:, 1:]
    threshold = np.full(len(frequency), SIGNAL_TO_NOISE)
    for harmonic, ratio in enumerate(SEASONAL_SIGNAL_TO_NOISE, start=1):
        threshold[frequency == harmonic / panel.year] = ratio
    # A tide within a few cycles a year of a daily harmonic may as well be the daily cycle, changing with the seasons.
    lunar = abs(frequency - np.rint(frequency)) > SOLAR_SIDEBANDS / panel.year
    lunar[1:] &= np.array([cycle.name in tides() for cycle in cycles], bool)

    waves = _Waves.over(panel, frequency, nodal)
    amplitude = np.array([_fit_series(values, waves, threshold, lunar) for values in panel.values.T]).T
    # A model's tide may lack the nodal modulation, as does a daily cycle that happens to share a tide's frequency.
    steady_amplitude = amplitude * nodal_factors(np.quantile(panel.times, [0.2, 0.5, 0.8]), nodal).mean(axis=0)[:, None]
    if nodal[amplitude.any(axis=1)].any():
        steady = _Waves.over(panel, frequency, 0 * nodal)
        gain = _log_misfits(panel, waves, amplitude) - _log_misfits(panel, steady, steady_amplitude)
        if gain.sum() > CLEAR_GAIN:
            amplitude, nodal = steady_amplitude, 0 * nodal
    used = 1 + np.flatnonzero(amplitude[1:].any(axis=1))
    return Cycles(
        mean=amplitude[0].real,
        frequency=frequency[used],
        cosine=amplitude[used].real,
        sine=-amplitude[used].imag,
        nodal=nodal[used],
        names=tuple(cycles[index - 1].name for index in used),
    )


def wave(panel: Panel, frequency: float) -> np.ndarray:
    """exp(2πi frequency t) at each row, with t in days from 1970."""
    waves = _Waves.over(panel, np.array([frequency]), np.zeros((1, 2)))
    return (waves.coarse * waves.fine.conj().T).ravel()[: waves.rows]


@dataclass(frozen=True)
class _Waves:
    """exp(iωt) at every row, held as the product of a coarse and a fine table, each of √rows entries."""

    angle: Floats  # radians a step
    coarse: np.ndarray
    fine: np.ndarray  # conjugated, so that a product of real views gives the real part
    rows: int

    @classmethod
    def over(cls, panel: Panel, frequency: Floats, nodal: Floats) -> "_Waves":
        table = np.column_stack([frequency, nodal])
        return _waves_over(len(panel.values), panel.start, panel.step, table.tobytes())

    def only(self, chosen: Integers) -> "_Waves":
        return _Waves(self.angle[chosen], self.coarse.take(chosen, 1), self.fine.take(chosen, 1), self.rows)

    def sum(self, amplitude: np.ndarray) -> Floats:
        """The real part of Σ amplitude exp(iωt), at every row."""
        square = (self.coarse * amplitude).view(float) @ self.fine.view(float).T
        return square.ravel()[: self.rows]

    def courses(self, amplitudes: np.ndarray) -> Floats:
        """`(series, time)`, from `(series, frequency)` amplitudes, most of which are zero."""
        result = np.empty((len(amplitudes), self.rows))
        for course, amplitude in zip(result, amplitudes, strict=True):
            used = np.flatnonzero(amplitude)
            course[:] = self.only(used).sum(amplitude[used])
        return result

    def project(self, rows: Integers, values: Floats) -> np.ndarray:
        """The adjoint of `sum`, for values at the given rows."""
        square = np.zeros((len(self.coarse), len(self.fine)))
        square.ravel()[rows] = values
        by_coarse_row = (square @ self.fine.view(float)).view(complex)
        return (self.coarse.conj() * by_coarse_row).sum(axis=0)


@lru_cache(maxsize=8)
def _waves_over(rows: int, start: float, step: float, table: bytes) -> _Waves:
    """A fill asks for the same few many times. Each row of the `table` is a frequency, and its nodal modulation."""
    cycles = np.frombuffer(table).reshape(-1, 3)
    frequency, nodal, side = cycles[:, 0], cycles[:, 1:], int(np.sqrt(rows)) + 1
    angle = 2 * np.pi * frequency * step
    # The nodal modulation takes 18.6 years, so the coarse table can carry it.
    coarse = _turning(2 * np.pi * frequency * start, side * angle, side)
    coarse *= nodal_factors(start + step * side * np.arange(side), nodal)
    return _Waves(angle, coarse, _turning(0 * angle, -angle, side), rows)


def _turning(first: Floats, step: Floats, count: int) -> np.ndarray:
    """`(k, wave)`: exp(i (first + k step)). A product costs far less than an exponential."""
    factors = np.empty((count, len(step)), complex)
    factors[0], factors[1:] = np.exp(1j * first), np.exp(1j * step)
    return np.cumprod(factors, axis=0)


class _RedNoise:
    """The precision of a first-order autoregression seen at uneven rows, which is tridiagonal."""

    def __init__(self, rows: Integers, residual: Floats) -> None:
        spacing = np.diff(rows)
        counts = np.bincount(spacing)
        usual = counts.argmax()
        semivariance = np.diff(residual) ** 2 @ (spacing == usual) / (2 * counts[usual])
        correlation = np.clip(1 - semivariance / (residual.var() + 1e-300), 1e-3, 0.999)
        self.memory = correlation ** (1 / usual)
        self.spacings = np.flatnonzero(counts)
        self.counts = counts[self.spacings]
        link = np.zeros(len(counts))  # by spacing: the correlation of a row with the one before
        link[self.spacings] = self.memory**self.spacings
        self.link, self.weight = link[spacing], (1 / (1 - link**2))[spacing]

    def precision(self, values: Floats) -> Floats:
        result = values.copy()
        result[1:] -= self.link * values[:-1]
        result[1:] *= self.weight
        result[:-1] -= self.link * result[1:]
        return result

    def information(self, angle: Floats) -> Floats:
        """About what the observations tell of a cosine's amplitude at each frequency."""
        spacings = self.spacings[:, None]
        link = self.memory**spacings
        whitened_power = (1 + link**2 - 2 * link * np.cos(angle * spacings)) / (1 - link**2)
        return self.counts @ whitened_power / 2


def _log_misfits(panel: Panel, waves: _Waves, amplitudes: np.ndarray) -> Floats:
    """The logarithm of each series' squared residuals."""
    squares = (panel.values.T - waves.courses(amplitudes.T)) ** 2
    return np.log(np.fmax(squares, 0).sum(axis=1) + 1e-300)


def _fit_series(values: Floats, waves: _Waves, threshold: Floats, lunar: Mask) -> np.ndarray:
    """Complex amplitudes, the first of them the mean. Each pass lowers the noise, and uncovers weaker cycles."""
    amplitude = np.zeros(len(waves.angle), complex)
    rows = np.flatnonzero(~np.isnan(values))
    if not len(rows):
        return amplitude
    mean = values[rows].mean()
    centred = residual = values[rows] - mean

    # A series may be shorter than its record, or sampled more slowly, and then fast cycles pass for slow ones.
    long_enough = waves.angle * (rows[-1] - rows[0] + 1) > RAYLEIGH * 2 * np.pi
    sampled_enough = waves.angle * usual_spacing(rows) < 1.001 * np.pi
    resolved = long_enough & sampled_enough
    may_have_cycles = len(rows) >= FEWEST_FOR_CYCLES and resolved.any() and centred.any()
    for _ in range(MOST_PASSES if may_have_cycles else 0):
        noise = _RedNoise(rows, residual)
        information = noise.information(waves.angle) + 1e-9
        whitened = noise.precision(residual)
        noise_power = _noise_power(rows, whitened, waves.angle)
        power = np.abs(waves.project(rows, whitened) + information * amplitude) ** 2
        signal_to_noise = np.where(resolved, power / (noise_power + 1e-300), 0)
        has_tides = signal_to_noise[lunar].max(initial=0) > TIDAL_SIGNAL_TO_NOISE
        excess = signal_to_noise / np.where(lunar & ~has_tides, LONE_SIGNAL_TO_NOISE, threshold) - 1
        excess[0] = 1e6  # the mean is never shrunk
        chosen = np.flatnonzero(excess > 0)
        chosen_waves = waves.only(chosen)
        tolerance = AMPLITUDE_TOLERANCE * np.sqrt(len(chosen) * (noise_power / information)[chosen].min())
        guess, amplitude[:] = amplitude[chosen], 0
        shrinkage = information[chosen], excess[chosen]
        amplitude[chosen] = _ridge(chosen_waves, rows, centred, noise, *shrinkage, guess, tolerance)
        earlier_variance = residual.var()
        residual = centred - chosen_waves.sum(amplitude[chosen])[rows]
        if residual.var() > SETTLED * earlier_variance:
            break
    amplitude[0] = amplitude[0].real + mean + residual.mean()
    return amplitude


def _noise_power(rows: Integers, whitened: Floats, angle: Floats) -> Floats:
    """The noise near each frequency, from the periodogram's median, which a few lines do not move."""
    span = rows[-1] - rows[0] + 1
    padded = np.zeros(1 << int(span - 1).bit_length())
    padded[rows - rows[0]] = whitened
    spectrum = np.fft.rfft(padded)
    reach = min(round(NOISE_BINS * len(padded) / span), (len(spectrum) - 2) // 2)
    centre = np.rint(angle / (2 * np.pi) * len(padded)).astype(int).clip(reach + 1, len(spectrum) - reach - 1)
    nearby = np.abs(spectrum[centre[:, None] + np.arange(-reach, reach + 1)]) ** 2
    median = np.partition(nearby, reach, axis=1)[:, reach]
    return median / np.log(2)  # the mean of an exponential distribution


def _ridge(
    waves: _Waves,
    rows: Integers,
    values: Floats,
    noise: _RedNoise,
    information: Floats,
    excess: Floats,
    guess: np.ndarray,
    tolerance: float,
) -> np.ndarray:
    """Amplitudes under red noise, each shrunk by excess / (1 + excess). Cosines and sines alternate in the solver."""
    penalty = np.repeat(information / excess, 2)
    diagonal = np.repeat(information, 2) + penalty

    def normal_equations(amplitude: Floats) -> Floats:
        course = waves.sum(amplitude.view(complex))[rows]
        return waves.project(rows, noise.precision(course)).view(float) + penalty * amplitude

    unexplained = values - waves.sum(guess)[rows] if guess.any() else values
    right = waves.project(rows, noise.precision(unexplained)).view(float) - penalty * guess.view(float)
    change = conjugate.solve(normal_equations, lambda residual: residual / diagonal, right, tolerance, "the cycles")
    return guess + change.view(complex)
