"""The regression's numerical parts against dense and brute-force oracles."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocean_gapfill.core.panel import Panel
from ocean_gapfill.methods.regression.evidence import _haar_variances, regress
from ocean_gapfill.methods.regression.haar import MOST_PAIRS, Pairs
from ocean_gapfill.methods.regression.predictors import Bridged, Predictors
from ocean_gapfill.methods.regression.residual import Residual
from ocean_gapfill.methods.regression.terms import Calendar, Design, Terms
from tests.records import red_noise

RESIDUAL = Residual(np.array([0, 3.0, 40.0]), np.array([0.1, 0.5, 0.8]), level_variance=1.0, offset_variance=2.0)


def autoregression_covariance(rows, memory):
    return np.exp(-abs(np.subtract.outer(np.arange(rows), np.arange(rows))) / memory)


def residual_covariance(rows, redeployments):
    deployment = np.searchsorted(redeployments, np.arange(rows), side="right")
    offsets = 2.0 * np.equal.outer(deployment, deployment) if redeployments else 0
    lasting = 0.5 * autoregression_covariance(rows, 3) + 0.8 * autoregression_covariance(rows, 40)
    return 0.1 * np.eye(rows) + lasting + 1.0 + offsets


def conditional(covariance, values):
    known = ~np.isnan(values)
    gain = np.linalg.solve(covariance[known][:, known], covariance[known]).T
    return gain @ values[known], covariance - gain @ covariance[known]


def gappy(rows=120):
    values = red_noise(rows)
    values[np.r_[0:4, 30:75, 90, 110:120]] = np.nan
    return values


@pytest.mark.parametrize("redeployments", [(), (40, 60, 100)])
def test_the_smoother_is_the_dense_gaussian(redeployments):
    mean, covariance = conditional(residual_covariance(120, redeployments), gappy())
    smoother = RESIDUAL.smooth(gappy(), redeployments)
    np.testing.assert_allclose([smoother.mean(), smoother.variance()], [mean, covariance.diagonal()], atol=1e-8)


def test_departures_have_the_dense_gaussians_covariance():
    rng = np.random.default_rng(0)
    departures = np.array([RESIDUAL.departure(np.isnan(gappy()), (40, 60), rng) for _ in range(3000)])
    _, covariance = conditional(residual_covariance(120, (40, 60)), gappy())
    np.testing.assert_allclose(np.cov(departures.T), covariance, atol=0.25)


def test_a_predictors_gaps_are_bridged_as_a_first_order_autoregression_would():
    mean, covariance = conditional(autoregression_covariance(120, 9), gappy())
    values, unknown = Bridged.of(gappy()[None], np.array([9.0]))
    np.testing.assert_allclose([values[0], unknown[0]], [mean, covariance.diagonal()], atol=1e-9)


def test_a_silent_predictor_is_taken_from_those_that_run():
    correlation = np.array([[1, 0.6, 0.3], [0.6, 1, 0.1], [0.3, 0.1, 1]])
    values, unknown = np.array([[0.0], [1.5], [-1.0]]), np.array([[1.0], [0], [0]])
    mean, covariance = conditional(correlation, np.array([np.nan, 1.5, -1.0]))
    completed = Predictors(np.arange(3), correlation).completed(Bridged(values, unknown))
    np.testing.assert_allclose(np.squeeze(completed), [mean, covariance.diagonal()], atol=1e-12)


def test_haar_variances_are_those_of_differences_between_block_means():
    for level, variance in enumerate(_haar_variances(np.array([6.0]), 6)[:, 0]):
        contrast = np.repeat([1, -1], 2**level) / 2**level
        assert variance == pytest.approx(contrast @ autoregression_covariance(2 ** (level + 1), 6) @ contrast)


def design_of(predictor):
    panel = replace(Panel.of(predictor), dated=False)
    terms = Terms.of(1, panel, further=False)
    return Design(terms, predictor[None], np.zeros((1, len(predictor))), np.ones(1), Calendar.of(panel))


def test_terms_are_rolling_means():
    predictor, rows = red_noise(600), np.arange(100, 500)
    design = design_of(predictor)
    windows = zip(design.terms.first, design.terms.stop, strict=True)
    expected = np.array([pd.Series(predictor).rolling(stop - first).mean()[rows + stop - 1] for first, stop in windows])
    np.testing.assert_allclose(design.at(rows), expected, atol=1e-10)
    weights = np.random.default_rng(0).normal(size=len(expected))
    np.testing.assert_allclose(design.contributions(weights, 1)[0, rows], weights @ expected, atol=1e-10)
    _, means = design.differences(Pairs.of(np.isin(np.arange(600), rows).astype(float)))
    np.testing.assert_allclose(means, expected.mean(axis=1), atol=1e-10)


@given(st.integers(0, 999), st.integers(2, 700))
def test_haar_differences_are_those_of_weighted_block_means(seed, rows):
    rng = np.random.default_rng(seed)
    weight, design = rng.random(rows) * (rng.random(rows) < 0.6), design_of(rng.standard_normal(rows))
    weight[0] = 1
    pairs, terms = Pairs.of(weight), design.at(np.arange(rows))
    differences, _ = design.differences(pairs)
    lengths = np.repeat(2 ** np.arange(len(pairs.bounds) - 1), np.diff(pairs.bounds))
    for difference, block, length in zip(differences.T, pairs.first_block, lengths, strict=True):
        left, right = (slice(length * index, length * (index + 1)) for index in (block, block + 1))
        assert block % 2 == 0 and min(np.count_nonzero(weight[half]) for half in (left, right)) >= 0.2 * length
        means = [np.average(terms[:, half], axis=1, weights=weight[half]) for half in (left, right)]
        both = weight[left.start : right.stop]
        size = np.sqrt(both[both > 0].mean() / weight[weight > 0].mean())
        np.testing.assert_allclose(difference, size * (means[0] - means[1]), atol=1e-8)


def test_haar_pairs_are_all_taken_where_they_are_few_and_spread_out_where_they_are_many():
    pairs = Pairs.of(np.ones(1024))
    assert np.diff(pairs.bounds)[3:].tolist() == [64, 32, 16, 8, 4, 2, 1]
    finest = pairs.first_block[: pairs.bounds[1]]
    assert MOST_PAIRS / 2 < len(finest) <= MOST_PAIRS and finest[-1] > 1000


def test_the_slow_gain_is_unbiased_and_its_error_bar_mostly_holds_under_slow_noise():
    """Least squares, which takes each row for a fresh witness, would be sure of a wrong gain in most of these."""
    errors, stated = [], []
    for seed in range(40):
        predictor = red_noise(3000, 0.98, seed)
        target = 0.7 * predictor + 0.5 * red_noise(3000, 0.995, 100 + seed) + 0.2 * red_noise(3000, 0, 200 + seed)
        design = design_of(predictor)
        solution = regress(target, np.ones(3000), design, design.terms.priors(1.0, np.array([0.7])))
        errors.append(solution.weights.sum() - 0.7)
        stated.append(np.linalg.norm(solution.root.sum(axis=1)))
    assert abs(np.mean(errors)) < 0.05
    assert (
        np.mean(np.abs(errors) < 1.96 * np.array(stated)) >= 0.8
    )  # of 0.95: the evidence now and then trusts a chance link
