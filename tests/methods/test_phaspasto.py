import numpy as np
import pytest

from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Panel
from ocean_gapfill.methods.phaspasto import PhaSpaSto, evolution
from tests.methods import transcription
from tests.phase_space.systems import autoregression, henon, lorenz


def fill(values, seed=0, **options):
    panel = Panel.of(values)
    return PhaSpaSto(**options).fit(panel, np.random.default_rng(seed)).estimate(panel).mean[:, 0]


def thinned(count, between=5):
    truth = lorenz(count * (between + 1) + 1, 0.1 / (between + 1))[:, 0]
    return truth, np.where(np.arange(len(truth)) % (between + 1), np.nan, truth)


def rms(values):
    return np.sqrt(np.mean(values**2))


def test_it_finds_the_path_that_the_transcription_of_the_paper_finds():
    truth, values = thinned(30)
    expected = transcription.phaspasto(truth[::6], 5, np.random.default_rng(0), population=200)
    found = fill(values, delay=6, population=200)
    line = np.interp(np.arange(len(truth)), np.arange(0, len(truth), 6), truth[::6])
    assert transcription.loss(found, 6, 3) < 1.05 * transcription.loss(expected, 6, 3)
    assert rms(found - expected) < 0.2 * rms(line - expected)


def test_evolution_beats_every_bridge_that_it_starts_from():
    _, values = thinned(60, between=2)
    times, rng = np.arange(len(values)) / 3, np.random.default_rng(0)
    size = 0.01 * rms(np.diff(values[::3]))
    bridges = [transcription.bridge(times, values, hurst, size, rng) for hurst in np.linspace(0.001, 0.999, 100)]
    best = min(transcription.loss(bridge, 1, 3) for bridge in bridges)
    assert transcription.loss(fill(values), 1, 3) < 0.97 * best


def test_the_embedding_steers_the_search():
    _, values = thinned(60, between=2)
    tight, wide = fill(values, delay=1, dimension=1), fill(values, delay=4, dimension=5)
    assert transcription.loss(tight, 1, 1) < transcription.loss(wide, 1, 1)
    assert transcription.loss(wide, 4, 5) < transcription.loss(tight, 4, 5)


def test_a_series_made_in_several_batches_is_as_smooth(monkeypatch):
    _, values = thinned(60)
    whole = fill(values, population=200)
    monkeypatch.setattr(evolution, "BATCH_VALUES", 10_000)
    assert transcription.loss(fill(values, population=200), 1, 3) < 1.05 * transcription.loss(whole, 1, 3)


def test_a_long_gap_in_a_noisy_record_does_not_overshoot():
    truth = autoregression(3000, 0.8, np.random.default_rng(0))
    values = np.where(np.arange(3000) % 1000 // 300 == 1, np.nan, truth)
    assert rms((fill(values) - truth)[np.isnan(values)]) < 1.2


def test_the_range_of_exponents_is_kept_to():
    truth, values = thinned(20)
    line = np.interp(np.arange(len(truth)), np.arange(0, len(truth), 6), truth[::6])
    np.testing.assert_allclose(fill(values, hurst=(0.5, 0.5), amplitude=0), line)


def test_the_seed_decides_the_result():
    _, values = thinned(20)
    np.testing.assert_array_equal(fill(values, 1), fill(values, 1))
    assert (fill(values, 1) != fill(values, 2)).any()


def test_the_embedding_can_be_estimated():
    assert PhaSpaSto(dimension="auto").embedding(henon(2000)) == (1, 2)
    delay, dimension = PhaSpaSto(delay="auto", dimension="auto").embedding(lorenz(5000, 0.01)[:, 0])
    assert 14 <= delay <= 20
    assert dimension == 3


def test_a_series_too_short_for_the_embedding_is_refused():
    with pytest.raises(InputError, match="too few to embed"):
        fill(np.array([1, 2, np.nan, 4, 3, 5]), delay=3)


@pytest.mark.parametrize(
    "options",
    [{"delay": 0}, {"dimension": "all"}, {"population": 2}, {"mutation": 2}, {"hurst": (0.9, 0.1)}, {"hurst": 0.5}],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        PhaSpaSto(**options)
