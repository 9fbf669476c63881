"""Choose the few outside series that help a record, by blocked cross-validation of a cheap regression.

For each of the record's series, with y its anomalies and x₁, x₂, … those of the candidates,

    y(t) = annual harmonics + Σₖ Σ_w b_kw · (the mean of xₖ over the window w around t − lagₖ) + error

is fitted by ridge regression to all but one block of time, and predicts that block. Candidates are added one by one,
the best first. This only chooses, and measures the gain: the estimator that fills learns its own weights.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ocean_gapfill.core.panel import Floats, Integers, Mask, Panel, Series
from ocean_gapfill.transforms.channels import varies
from ocean_gapfill.transforms.cycles import fit_cycles

BLOCKS = 10
FEWEST_ROWS = 30  # that a series shares with a candidate
MOST_ROWS = 20_000  # in a regression; more would add time and change no choice
# Rows before (negative) and after the one predicted. The sea answers the weather late, so the past reaches further.
WINDOWS = ((0, 0), (-1, -1), (1, 1), (-4, -2), (2, 4), (-16, -5), (5, 16), (-64, -17))
LONGEST_LAG = 48  # rows by which a series is moved as a whole, as for a clock in another zone or a travelling wave
LAG_WORTH = 0.05  # of the unexplained variance, which moving a series must take off
ROWS_FOR_EACH_LAG = 20  # a short record cannot tell what a distant window adds
RIDGE, LAG_RIDGE = 1e-4, 1e-2  # for each row. A lag has to show its worth against the simultaneous value.
SHORTLIST, POINTS_IN_SHORTLIST = 24, 3  # the points of a grid are near copies, and must not crowd out other variables
LEAST_GAIN = 0.005
KNOWN_BONUS = 0.02  # of the squared error: a series that is in already wins against its near copies
SIGNIFICANT = 4.0  # standard errors; among hundreds of unrelated candidates, hardly one reaches it
SCALES = (1, 4, 16, 64)  # rows over which changes are compared
MOST_FOR_ONE, MOST_FOR_ALL = 6, 24
MOST_ROUNDS, UNCOVERED = 3, 0.05  # stand-ins are sought if the chosen series lack this share of the gaps or of the rows
SPIKES = 0.001  # at each end of a series' range: one wild reading must not decide


@dataclass(frozen=True)
class Candidates:
    """The anomalies of the series on offer, as `(channel, time)`. A direction has two channels."""

    anomalies: np.ndarray  # of unit variance, and zero where there is no value
    present: Mask
    owner: Integers  # the series that each channel belongs to
    variable: list[str]  # the same for a channel at all the points of a grid

    @classmethod
    def of(cls, panel: Panel, offered: Iterator[tuple[Series, Floats]], variables: Sequence[str]) -> "Candidates":
        """From series on the panel's rows, taken one at a time to spare memory."""
        channels, owner, variable = [], [], []
        for index, (series, values) in enumerate(offered):
            for part, channel in enumerate(_anomalies(panel, series, values).T):
                channels.append(channel.astype(np.float32))
                owner.append(index)
                variable.append(f"{variables[index]}:{part}")
        anomalies = np.array(channels, np.float32).reshape(len(channels), len(panel.values))
        present = np.isfinite(anomalies)
        anomalies[~present] = 0
        return cls(anomalies, present, np.array(owner, int), variable)


class Help(NamedTuple):
    """What one outside series does for one of the record's."""

    gain: float  # the share of the RMSE that it takes off
    lag: float  # by which the record's series follows it, in the panel's unit of time


def choose(panel: Panel, candidates: Candidates) -> dict[int, dict[str, Help]]:
    """The series that help, by their numbers, each with what it does for every series of the panel that it helps."""
    chosen: dict[int, dict[str, Help]] = defaultdict(dict)
    for series, values in zip(panel.series, panel.values.T, strict=True):
        if series.predictor_only:
            continue
        known = np.isin(candidates.owner, list(chosen))
        for channel, new in _helpers(panel, _anomalies(panel, series, values), candidates, known).items():
            own = chosen[int(candidates.owner[channel])]
            earlier = own.get(series.label, Help(0.0, new.lag))  # from a direction's other channel
            own[series.label] = Help(1 - (1 - earlier.gain) * (1 - new.gain), earlier.lag)
    best = sorted(chosen, key=lambda index: max(chosen[index].values()), reverse=True)[:MOST_FOR_ALL]
    return {index: chosen[index] for index in chosen if index in best}


def _anomalies(panel: Panel, series: Series, values: Floats) -> Floats:
    """Standardised departures from the usual cycles, as `(time, channel)`; no channel if nothing varies."""
    if np.isfinite(values).sum() < FEWEST_ROWS or not varies(values):
        return np.empty((len(values), 0))
    angle = np.radians(values)
    channels = np.column_stack([np.sin(angle), np.cos(angle)]) if series.circular else values[:, None]
    alone = replace(panel, values=channels, series=(Series(series.label),) * channels.shape[1], redeployments=())
    anomalies = channels - fit_cycles(alone).evaluate(alone)
    anomalies = anomalies.clip(*np.nanquantile(anomalies, [SPIKES, 1 - SPIKES], axis=0))
    spread = np.sqrt(np.nanmean(anomalies**2))
    return anomalies / spread if spread > 0 else np.empty((len(values), 0))


def _helpers(panel: Panel, target: Floats, candidates: Candidates, known: Mask) -> dict[int, Help]:
    """The channels that help one series.

    Other stations have outages too, often in the same storm, and a product may end before the record does. So where
    the chosen series have gaps, stand-ins are chosen among those that run then.
    """
    if not target.size:
        return {}
    observed = np.isfinite(target).all(axis=1)
    eligible = (candidates.present & observed).sum(axis=1) >= FEWEST_ROWS
    likeness = _likeness(target, candidates)
    uncovered = np.ones_like(observed)
    helpers: dict[int, Help] = {}
    for _ in range(MOST_ROUNDS):
        shortlist = _shortlist(likeness, eligible, known, candidates.variable)
        chosen = _add_one_by_one(panel, target, candidates, shortlist, known) if len(shortlist) else {}
        if not chosen:
            break
        helpers |= chosen
        uncovered &= ~candidates.present[list(chosen)].all(axis=0)
        in_gaps = uncovered & ~observed
        lacks_the_gaps = in_gaps.sum() > UNCOVERED * (~observed).sum()
        if not lacks_the_gaps and uncovered.mean() <= UNCOVERED:
            break
        rows = in_gaps if lacks_the_gaps else uncovered
        eligible &= candidates.present[:, rows].mean(axis=1) > 1 / MOST_ROUNDS
        eligible[list(chosen)] = False
    return helpers


def _likeness(target: Floats, candidates: Candidates) -> Floats:
    """Each channel's strongest correlation with the target, over the windows. Its gaps count against it."""
    observed = np.isfinite(target).all(axis=1)
    # Moving the target the other way spares moving every candidate.
    mirrored = [(-last, -first) for first, last in _windows(observed.sum())]
    moved = np.vstack([_window_means(part, mirrored) for part in np.nan_to_num(target).T])
    moved /= np.linalg.norm(moved, axis=1, keepdims=True)
    return np.abs(candidates.anomalies @ moved.T.astype(np.float32)).max(axis=1)


def _shortlist(likeness: Floats, eligible: Mask, known: Mask, variable: Sequence[str]) -> Integers:
    """The channels worth a regression: the best point of each variable before the second best of any."""
    points: Counter[str] = Counter()
    rank = {}
    for channel in np.argsort(-likeness, kind="stable"):
        if eligible[channel]:
            rank[channel] = 0 if known[channel] else points[variable[channel]]
            points[variable[channel]] += 1
    most_points = max(POINTS_IN_SHORTLIST, SHORTLIST // max(len(points), 1) // 2)
    ranked = sorted((channel for channel in rank if rank[channel] < most_points), key=lambda each: rank[each] > 0)
    return np.array(ranked[:SHORTLIST], int)


def _best_lags(target: Floats, channels: np.ndarray) -> Integers:
    """For each channel, the rows by which the target follows it: a clear peak of their cross-correlation, or 0."""
    from scipy.fft import irfft, next_fast_len, rfft  # slow to import, and most fills have no references

    rows = len(target)
    reach = min(LONGEST_LAG, int(np.isfinite(target[:, 0]).sum()) // ROWS_FOR_EACH_LAG)
    lags, length = np.arange(-reach, reach + 1), next_fast_len(rows + reach, real=True)

    def products(one: np.ndarray, others: np.ndarray) -> Floats:
        """Σ one(t) · other(t − lag), as `(other, lag)`."""
        return irfft(rfft(one.astype(np.float32), length) * rfft(others, length).conj(), length)[:, lags]

    # Each lag has its own rows in common, over which both are scaled.
    observed, known = np.isfinite(target[:, 0]), np.nan_to_num(target)
    target_power = products((known**2).sum(axis=1), (channels != 0).astype(np.float32))
    channel_power = products(observed, channels**2)
    explained = sum(products(part, channels) ** 2 for part in known.T) / (target_power * channel_power).clip(1)
    is_clear = 1 - explained.max(axis=1) < (1 - LAG_WORTH) * (1 - explained[:, reach])
    return np.where(is_clear, lags[explained.argmax(axis=1)], 0)


def _windows(observations: int) -> list[tuple[int, int]]:
    return [window for window in WINDOWS if max(map(abs, window)) * ROWS_FOR_EACH_LAG <= observations]


def _window_means(values: np.ndarray, windows: Sequence[tuple[int, int]]) -> Floats:
    """`(window, time)`, with zeros beyond the ends."""
    reach = max(abs(end) for window in windows for end in window) + 1
    sums = np.cumsum(np.pad(values, reach), dtype=float)
    means = np.empty((len(windows), len(values)))
    for mean, (first, last) in zip(means, windows, strict=True):
        up_to_last, before_first = sums[reach + last :][: len(values)], sums[reach + first - 1 :][: len(values)]
        mean[:] = (up_to_last - before_first) / (last - first + 1)
    return means


def _seasons(panel: Panel, rows: Integers) -> Floats:
    """A constant, and the harmonics of the year that the rows can bear.

    Each series' cycles were fitted on its own times, so those of the target and of a candidate differ a little.
    """
    years = panel.times[rows] / panel.year
    harmonics = min(int(np.ptp(years) + 0.2), 2) if panel.dated else 0
    angles = 2 * np.pi * np.arange(1, harmonics + 1)[:, None] * years
    return np.vstack([np.ones(len(rows)), np.cos(angles), np.sin(angles)])


class _Regression(NamedTuple):
    """Sums of squares and products for each block, from which any choice of predictors is cross-validated at once."""

    design: Floats  # (predictor, row)
    target: Floats  # (row, channel)
    blocks: list[slice]
    gram: Floats  # (block, predictor, predictor)
    moment: Floats  # (block, predictor, channel)
    training_gram: Floats  # of all the other blocks, with the ridge
    training_moment: Floats

    @classmethod
    def of(cls, design: Floats, target: Floats, ridge: Floats) -> "_Regression":
        edges = np.linspace(0, len(target), BLOCKS + 1).astype(int)
        blocks = list(map(slice, edges[:-1], edges[1:]))
        gram = np.array([design[:, block] @ design[:, block].T for block in blocks])
        moment = np.array([design[:, block] @ target[block] for block in blocks])
        training_gram = gram.sum(axis=0) - gram + np.diag(ridge * len(target))
        return cls(design, target, blocks, gram, moment, training_gram, moment.sum(axis=0) - moment)

    def squared_error(self, predictors: Integers) -> float:
        weights = self._weights(predictors)
        gram = self.gram[:, predictors[:, None], predictors]
        explained = (weights * (2 * self.moment[:, predictors] - gram @ weights)).sum()
        return float((self.target**2).sum() - explained)

    def errors(self, predictors: Integers) -> Floats:
        """Of each row, as predicted from the other blocks."""
        pieces = zip(self.blocks, self._weights(predictors), strict=True)
        return self.target - np.vstack([self.design[predictors, block].T @ weights for block, weights in pieces])

    def _weights(self, predictors: Integers) -> Floats:
        gram = self.training_gram[:, predictors[:, None], predictors]
        return np.linalg.solve(gram, self.training_moment[:, predictors]).astype(float, copy=False)


def _add_one_by_one(
    panel: Panel, target: Floats, candidates: Candidates, shortlist: Integers, known: Mask
) -> dict[int, Help]:
    """Forward selection. A channel's gain is measured where it has values."""
    rows = np.flatnonzero(np.isfinite(target).all(axis=1))
    windows = _windows(len(rows))
    rows = rows[:: -(-len(rows) // MOST_ROWS)]
    seasons = _seasons(panel, rows)
    lags = dict(zip(shortlist.tolist(), _best_lags(target, candidates.anomalies[shortlist]).tolist(), strict=True))
    lagged = [
        _window_means(candidates.anomalies[channel], [(first - lag, last - lag) for first, last in windows])[:, rows]
        for channel, lag in lags.items()
    ]
    ridge = [RIDGE] * len(seasons) + ([RIDGE] + [LAG_RIDGE] * (len(windows) - 1)) * len(shortlist)
    regression = _Regression.of(np.vstack([seasons, *lagged]), target[rows], np.array(ridge))

    predictors = np.arange(len(seasons))
    own_predictors = np.arange(len(seasons), len(ridge)).reshape(len(shortlist), -1)
    waiting = dict(zip(shortlist.tolist(), own_predictors, strict=True))
    errors = regression.errors(predictors)
    helpers: dict[int, Help] = {}
    while waiting and len(helpers) < MOST_FOR_ONE:
        losses = {channel: regression.squared_error(np.r_[predictors, own]) for channel, own in waiting.items()}
        loss = (errors**2).sum()
        promising = [channel for channel in waiting if losses[channel] < loss]
        for channel in sorted(promising, key=lambda each: losses[each] * (1 - KNOWN_BONUS * known[each])):
            wider = np.r_[predictors, waiting.pop(channel)]
            new_errors, present = regression.errors(wider), candidates.present[channel, rows]
            before, after = errors[present], new_errors[present]
            gain = 1 - np.sqrt((after**2).sum() / (before**2).sum()) if len(before) else 0
            if gain >= LEAST_GAIN and _changes_agree(before, before - after):
                predictors, errors = wider, new_errors
                helpers[channel] = Help(float(gain), lags[channel] * panel.step)
                break
        else:
            break
    return helpers


def _changes_agree(errors: Floats, correction: Floats) -> bool:
    """Whether a correction follows the errors' changes, at some scale of time, better than chance would.

    Ocean series wander so slowly that one of many unrelated ones will seem to help in ten blocks. Their changes
    give many more independent trials.
    """
    for scale in SCALES:
        count = len(errors) // scale
        if count >= FEWEST_ROWS:
            means = (each[: count * scale].reshape(count, scale, -1).mean(axis=1) for each in (errors, correction))
            one, other = (np.diff(each, axis=0).T.ravel() for each in means)
            if _standard_errors_of_correlation(one, other) > SIGNIFICANT:
                return True
    return False


def _standard_errors_of_correlation(one: Floats, other: Floats, lags: int = 8) -> float:
    """Fisher's z of the rank correlation, with Bartlett's count of independent values."""
    ranks = np.array([each.argsort().argsort() - (len(each) - 1) / 2 for each in (one, other)])
    ranks /= np.linalg.norm(ranks, axis=1, keepdims=True)
    memory = sum((ranks[:, lag:] * ranks[:, :-lag]).sum(axis=1).prod() for lag in range(1, lags + 1))
    independent = len(one) / max(1 + 2 * memory, 1)
    return float(np.arctanh(min(ranks[0] @ ranks[1], 0.999)) * np.sqrt(max(independent - 3, 0)))
