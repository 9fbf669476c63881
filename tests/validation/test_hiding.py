from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocean_gapfill.core.runs import runs
from ocean_gapfill.validation import hiding

PATTERNS = [
    hiding.like_own_gaps,
    hiding.at_random,
    partial(hiding.in_runs, lengths=[1, 5]),
    partial(hiding.in_blackouts, lengths=[1, 5]),
]
APART = [[0], [1], [2]]


def lengths_of(mask):
    starts, stops = runs(mask)
    return stops - starts


@pytest.mark.parametrize("pattern", PATTERNS)
@given(rows=st.integers(1, 200), missing=st.floats(0, 1), seed=st.integers(0, 99))
def test_only_inner_observations_are_hidden_and_tied_columns_go_together(pattern, rows, missing, seed):
    rng = np.random.default_rng(seed)
    observed = rng.random((rows, 4)) >= missing
    observed[[0, -1], :2] = True
    hidden = pattern(observed, [[0, 1], [2]], 0.3, rng)
    left = observed & ~hidden
    assert not (hidden & ~observed).any()
    assert not hidden[:, 3].any()
    if pattern is not hiding.like_own_gaps:  # which parts them where the record does
        assert not (hidden[:, 0] & left[:, 1]).any()
        assert not (hidden[:, 1] & left[:, 0]).any()
    for column in np.flatnonzero(observed.any(axis=0)):
        assert left[np.flatnonzero(observed[:, column])[[0, -1]], column].all()


@pytest.mark.parametrize("pattern", PATTERNS)
def test_about_the_share_is_hidden_and_the_seed_fixes_where(pattern):
    observed = np.random.default_rng(0).random((2000, 3)) > 0.05
    hidden, again, other = (pattern(observed, APART, 0.15, np.random.default_rng(seed)) for seed in (1, 1, 2))
    assert hidden.sum(axis=0) / observed.sum(axis=0) == pytest.approx(0.15, abs=0.025)
    assert (hidden == again).all()
    assert (hidden != other).any()


def test_runs_have_the_lengths_asked_for_and_series_fail_apart():
    hidden = hiding.in_runs(np.ones((3000, 3), bool), APART, 0.2, np.random.default_rng(0), [3, 24])
    assert all(set(lengths_of(column)) == {3, 24} for column in hidden.T)
    assert hidden.all(axis=1).mean() < 0.03


def test_blackouts_take_whole_rows():
    hidden = hiding.in_blackouts(np.ones((3000, 3), bool), APART, 0.2, np.random.default_rng(0), [12])
    assert set(lengths_of(hidden[:, 0])) == {12}
    assert (hidden.all(axis=1) == hidden.any(axis=1)).all()


def test_a_short_lived_series_meets_blackouts_of_every_length():
    observed = np.ones((10_000, 3), bool)
    observed[:7000, 2] = False
    hidden = hiding.in_blackouts(observed, APART, 0.15, np.random.default_rng(0), [1, 10, 100])
    assert {1, 10, 100} <= set(lengths_of(hidden[:, 2]))


def test_own_gaps_keep_their_lengths_their_partners_and_their_proportions():
    observed = np.ones((20_000, 3), bool)
    for start in range(100, 19_000, 1000):
        observed[start : start + 7, :2] = False  # one logger serves two series
        observed[start + 300 : start + 302, 0] = False
        observed[start + 600 : start + 630, 2] = False
    hidden = hiding.like_own_gaps(observed, APART, 0.1, np.random.default_rng(0))
    first, second, third = (lengths_of(column) for column in hidden.T)
    assert np.isin(first, [2, 7]).mean() > 0.95  # a copy may overlap a real gap
    assert np.mean(second == 7) > 0.95
    assert np.mean(third == 30) > 0.95
    assert hidden[hidden[:, 1], 0].all()
    assert np.mean(first == 7) == pytest.approx(0.5, abs=0.06)


def test_a_long_outage_is_copied_even_among_many_short_ones():
    rng = np.random.default_rng(0)
    observed = rng.random((3000, 3)) > 0.05
    observed[1000:1200] = False
    rounds = [hiding.like_own_gaps(observed, APART, 0.15, rng)[:, 0] for _ in range(12)]
    lengths, counts = np.hstack([hiding.hidden_gaps(observed[:, 0], hidden) for hidden in rounds])
    assert np.average(lengths > 150, weights=counts) == pytest.approx(200 / (200 + 140), abs=0.2)


def test_an_outage_is_cut_to_about_a_quarter_of_the_observations_and_a_whole_series_gets_runs():
    observed = np.ones((1000, 2), bool)
    observed[300:700, 0] = False
    hidden = hiding.like_own_gaps(observed, [[0], [1]], 0.2, np.random.default_rng(0))
    assert lengths_of(hidden[:, 0]).max() == pytest.approx(600 / 4, rel=0.1)
    assert set(lengths_of(hidden[:, 1])) == {1, 2, 4, 8, 16, 32}


def test_a_hidden_gap_counts_real_gaps_inside_it_but_not_beside_it():
    cells = np.array(list("oh.ho...hoo"))
    lengths, counts = hiding.hidden_gaps(cells != ".", cells == "h")
    assert (lengths.tolist(), counts.tolist()) == ([3, 1], [2, 1])


def test_a_copy_takes_what_the_outage_took_of_an_instrument():
    observed = np.ones((20_000, 3), bool)
    for start in range(100, 19_000, 1000):
        observed[start : start + 9] = False
        observed[start + 500 : start + 503, 0] = False  # a profiler's top bin
    hidden = hiding.like_own_gaps(observed, [[0, 1, 2]], 0.1, np.random.default_rng(0))
    assert (hidden[:, 1] == hidden[:, 2]).all() and np.mean(lengths_of(hidden[:, 1]) == 9) > 0.95
    assert np.mean(lengths_of(hidden[:, 0] & ~hidden[:, 1]) == 3) > 0.95


def test_a_part_that_was_dead_does_not_give_the_copy_away():
    observed = np.ones((20_000, 2), bool)
    observed[15_000:, 1] = False
    observed[15_100:19_000, 0] = np.arange(3900) % 100 >= 5
    hidden = hiding.like_own_gaps(observed, [[0, 1]], 0.1, np.random.default_rng(0), scored=np.array([True, False]))
    assert hidden[:, 0].any() and (hidden[:14_990, 0] == hidden[:14_990, 1]).all()


def test_rounds_of_long_runs_spread_over_the_record():
    observed, rng = np.ones((3000, 1), bool), np.random.default_rng(0)
    tested = np.zeros_like(observed)
    for _ in range(3):
        tested |= hiding.in_runs(observed, [[0]], 0.15, rng, [600], tested)
    assert tested.sum() > 0.9 * 3 * 600
