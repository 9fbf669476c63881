"""Each kind of fault is found in the right series, and each kind of event is kept."""

from dataclasses import replace

import numpy as np
import pytest

from ocean_gapfill.core.panel import Panel, Quantity, Series
from ocean_gapfill.screen.residuals import unexpected_changes
from ocean_gapfill.screen.screening import screen
from ocean_gapfill.screen.windows import moving_mean
from tests.records import red_noise

ROWS = 4000
HOURS = np.arange(ROWS)
SEEDS = range(6)


def during(start, stop):
    return (start <= HOURS) & (stop > HOURS)


def sea(seed):
    """Three thermistors that share most of their weather."""
    shared = red_noise(ROWS, 0.98, seed)
    return np.column_stack([15 + shared + 0.4 * red_noise(ROWS, 0.98, 100 * own + seed) for own in (1, 2, 3)]).round(2)


def hourly(values, **described):
    panel = Panel.of(values)
    series = tuple(replace(each, **described) for each in panel.series)
    return replace(panel, series=series, step=1 / 24, dated=True)


def spoil(values, kind, rng):
    """Put a fault into the middle series, and return its rows and its size."""
    x = values[:, 1]
    match kind:
        case "spike":
            rows, error = during(2000, 2002), -1.5
        case "stuck":
            rows, error = during(2000, 2040), x[1999] + 0.01 * rng.integers(2, size=ROWS) - x
        case "step":
            rows, error = during(2000, 2150), 2.0
        case "drift":
            rows, error = during(1500, 2100), -3 * (HOURS - 1500) / 600
        case "noise":
            rows, error = during(2000, 2060), rng.normal(0, 0.8, ROWS)
        case "out_of_water":
            rows, error = during(ROWS - 40, ROWS), 14.0
    x += rows * error
    return rows, {"spike": -1.5, "stuck": 0.2, "step": 2, "drift": -3, "noise": 0.8, "out_of_water": 12}[kind]


@pytest.mark.parametrize("kind", ["spike", "stuck", "step", "drift", "noise", "out_of_water"])
@pytest.mark.parametrize("missing", [0, 0.03])
def test_each_fault_is_found_with_its_kind_and_size_in_the_right_series(kind, missing):
    found = 0
    for seed in SEEDS:
        values, rng = sea(seed), np.random.default_rng(seed)
        rows, size = spoil(values, kind, rng)
        values[rng.random(values.shape) < missing] = np.nan
        screening = screen(hourly(values))
        marked = screening.cells(screening.findings)
        assert not marked[:, [0, 2]].any()
        if [finding.kind for finding in screening.findings] == [kind]:
            assert marked[~rows].sum() <= 0.4 * rows.sum()
            assert screening.findings[0].size == pytest.approx(size, rel=0.35)
            found += marked[rows, 1].mean() > 0.6
    assert found >= len(SEEDS) - (missing > 0)


def test_sound_records_have_hardly_any_findings():
    rng = np.random.default_rng(0)
    tide = 2 * np.sin(HOURS / 1.9768) + np.sin(HOURS / 1.91) + 0.1 * red_noise(ROWS)
    heavy_tailed = np.convolve(rng.standard_t(4, ROWS), 0.95 ** np.arange(200))[:ROWS]
    records = [*map(sea, SEEDS), tide, heavy_tailed, rng.normal(size=ROWS), np.exp(red_noise(ROWS, 0.9))]
    assert sum(len(screen(hourly(values)).findings) for values in records) <= 2


@pytest.mark.parametrize("event", [during(2000, 2002), during(2000, 2240), during(1900, 2100) * (HOURS - 1900) / 200])
def test_what_several_instruments_see_is_an_event(event):
    apart = np.column_stack([red_noise(ROWS, 0.98, seed) for seed in range(3)])
    assert screen(hourly(apart + event[:, None] * [9, -12, 7])).findings == ()
    assert {finding.column for finding in screen(hourly(apart + event[:, None] * [0, -12, 0])).findings} == {1}


def test_a_density_is_no_witness_for_the_salinity_that_it_is_computed_from():
    salinity = 35 + 0.1 * red_noise(ROWS, 0.98) - 5 * during(2000, 2001)
    series = Series("salinity", quantity=Quantity.SALINITY), Series("density", quantity=Quantity.DENSITY)
    density = 1000 + 0.75 * salinity + 0.05 * red_noise(ROWS, 0.98, seed=1)
    findings = screen(replace(hourly(np.c_[salinity, density]), series=series)).findings
    assert [(finding.column, finding.start, finding.sure) for finding in findings] == [(0, 2000, True), (1, 2000, True)]


def test_a_flood_that_comes_at_once_and_ebbs_slowly_is_kept_where_its_mirror_in_time_is_fouling():
    flood = 33 + 0.2 * red_noise(ROWS, 0.98) - 6 * np.exp(-(HOURS - 2000).clip(0) / 100) * (HOURS >= 2000)
    assert screen(hourly(flood)).findings == ()
    assert [finding.kind for finding in screen(hourly(flood[::-1])).findings] == ["drift"]


def test_a_plateau_is_kept_if_it_comes_and_goes_by_degrees():
    lively = 3 + 0.8 * red_noise(ROWS, 0.98)
    gentle, abrupt = np.interp(HOURS, [1950, 2000, 3000, 3050], [1, 0, 0, 1]), ~during(2000, 3000)
    assert screen(hourly((gentle * lively).round(2))).findings == ()
    assert [(each.kind, each.sure) for each in screen(hourly((abrupt * lively).round(2))).findings] == [("stuck", True)]


def test_the_centre_of_a_storm_is_no_spike_beside_a_gap():
    pressure = 1013 + np.convolve(red_noise(ROWS, 0.98), np.ones(6) / 3, "same") - 32 / (1 + ((HOURS - 2000) / 2) ** 2)
    pressure[[1999, 2000]] = np.nan
    assert screen(hourly(pressure)).findings == ()


def test_a_drift_that_goes_on_is_found_beside_a_twin():
    twins = red_noise(ROWS, 0.98)[:, None] + np.random.default_rng(0).normal(0, 0.03, (ROWS, 2))
    twins[:, 0] += 4 * (HOURS - 3500).clip(0) / 500
    (finding,) = screen(hourly(twins)).findings
    assert (finding.column, finding.kind, finding.stop) == (0, "drift", ROWS) and 3300 < finding.start < 3700


def test_a_thermometer_is_on_deck_when_the_salinity_beside_it_is():
    on_deck = during(0, 30)
    values = np.c_[np.where(on_deck, 0.02, 35) + 0.1 * red_noise(ROWS, 0.98), sea(1)[:, 0] + 2 * on_deck]
    findings = screen(hourly(values)).findings
    assert [(each.column, each.start, each.stop, each.kind) for each in findings] == [
        (column, 0, 30, "out_of_water") for column in (0, 1)
    ]


@pytest.mark.parametrize("scatter", [0, 0.02])
def test_a_long_wait_on_deck_is_found_at_both_ends_of_every_sensor(scatter):
    on_deck, rng = during(0, 400) | during(3750, ROWS), np.random.default_rng(0)
    in_air = abs(rng.normal(0, scatter, (2, ROWS)))
    values = np.where(on_deck, in_air, [35 + 0.1 * red_noise(ROWS, 0.99), 50 + np.sin(HOURS / 1.97)]).T
    screening = screen(hourly(values))
    assert {finding.kind for finding in screening.findings} == {"out_of_water"}
    assert (screening.cells(screening.findings) == on_deck[:, None]).all()


def test_a_lone_thermometer_in_the_air_is_known_by_its_restlessness():
    air = 18 + 4 * np.sin(HOURS / 3.82) + red_noise(ROWS, 0.5)
    values = np.where(during(0, 60), air, np.linspace(12, 22, ROWS) + 0.5 * red_noise(ROWS, 0.99))
    (finding,) = screen(hourly(values, quantity=Quantity.WATER_TEMPERATURE)).findings
    assert (finding.kind, finding.start) == ("out_of_water", 0) and 57 <= finding.stop <= 63


def test_a_stuck_sensor_may_jitter_by_many_counts():
    values = red_noise(ROWS, 0.98)
    values[2000:2100] = values[1999] + np.random.default_rng(0).normal(0, 0.015, 100)
    (finding,) = screen(hourly(values)).findings
    assert finding.kind == "stuck" and abs(finding.start - 2000) < 5 and abs(finding.stop - 2100) < 5


def test_a_jump_that_lasts_is_listed_and_neither_side_is_doubted():
    values = sea(0)
    values[2000:, 1] += 3
    assert [(each.column, each.kind, each.start, each.stop) for each in screen(hourly(values)).findings] == [
        (1, "step", 2000, 2001)
    ]


def test_the_sound_stretch_between_two_steps_is_not_blamed():
    values = sea(0)
    values[:, 1] += 3 * (during(1500, 1900) | during(2000, 2300))
    assert [(each.start, each.stop) for each in screen(hourly(values)).findings] == [(1500, 1900), (2000, 2300)]


def test_a_fall_to_nothing_is_doubted_even_from_a_flood():
    river = 250 + 20 * red_noise(ROWS, 0.99) - 190 * np.exp(-(((HOURS - 2000) / 150) ** 2))
    river[2000:2060] = abs(red_noise(60))
    (finding,) = screen(hourly(river, lower=0)).findings
    assert (finding.start, finding.stop, finding.sure) == (2000, 2060, False)


@pytest.mark.parametrize("spacing", [1, 2, 3])
def test_a_sharp_season_in_a_short_monthly_series_is_no_fault(spacing):
    months = np.arange(108)
    values = np.where(months % spacing, np.nan, 40 + 60 * (months % 12 == 0) + 3 * red_noise(108, 0.3))
    assert screen(replace(hourly(values), step=30.437)).findings == ()


def test_a_bloom_is_no_noise():
    bloom = np.exp(0.3 * red_noise(ROWS, 0.98) + 3.5 * np.exp(-(((HOURS - 2000) / 100) ** 2)))
    assert screen(hourly(bloom)).findings == ()


def test_a_declared_redeployment_may_jump():
    values = sea(0)
    values[:, 1] += 3 * during(2000, 2300)
    assert len(screen(hourly(values)).findings) == 1
    assert screen(replace(hourly(values), redeployments=(2000, 2300))).findings == ()


def test_a_stuck_direction_is_found_and_north_is_no_jump():
    direction = (40 * red_noise(ROWS, 0.9)).round() % 360
    direction[2000:2030] = 123
    assert [(each.kind, each.stop) for each in screen(hourly(direction, circular=True)).findings] == [("stuck", 2030)]


@pytest.mark.parametrize("kind", ["spike", "stuck", "step", "drift", "noise"])
def test_units_and_the_order_of_series_do_not_matter(kind):
    values = sea(0)
    spoil(values, kind, np.random.default_rng(0))
    (given,) = screen(hourly(values)).findings
    (changed,) = screen(hourly(values[:, [1, 2, 0]] * [1000, 1e-3, 1] + 273)).findings
    assert (changed.column, changed.start, changed.stop, changed.kind) == (0, given.start, given.stop, kind)
    assert changed.size == pytest.approx(1000 * given.size, rel=1e-3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(60))
def test_any_panel_can_be_screened_by_its_own_norms_or_by_anothers(seed):
    rng = np.random.default_rng(seed)

    def anything():
        rows = int(rng.choice([1, 3, 8, 31, 40, 100, 700]))
        makers = (np.zeros, np.arange, rng.standard_cauchy, lambda n: rng.normal(size=n).cumsum().round())
        makers += (lambda n: rng.random(n) < 0.05, lambda n: np.arange(n) // 20 % 2 * 50 + rng.random(n))
        values = np.column_stack([makers[index](rows) for index in rng.integers(len(makers), size=3)]).astype(float)
        values[rng.random(values.shape) < rng.choice([0, 0.1, 0.7, 1], 3)] = np.nan
        values[rows // 2 :: int(rng.choice([2, 1000]))] = np.nan
        redeployments = tuple(range(1, rows, 300)) if rng.random() < 0.3 else ()
        return replace(hourly(values), step=rng.choice([1e-5, 1 / 24, 30]), redeployments=redeployments)

    first = screen(anything())
    for screening in (first, screen(anything(), first.norms)):
        for finding in screening.findings:
            assert np.isfinite(screening.given.values[[finding.start, finding.stop - 1], finding.column]).all()
            assert np.isfinite(finding.size) and finding.reason.endswith(".")


def test_unexpected_changes_are_the_innovations_of_a_known_process():
    shocks, outside = np.random.default_rng(0).normal(size=(2, 300))
    changes = np.zeros(300)
    for row in range(3, 300):
        changes[row] = 0.5 * changes[row - 1] - 0.3 * changes[row - 3] + outside[row] + shocks[row]
    outside[:3] = 0
    jumps = unexpected_changes(changes.cumsum(), np.array([1, 3]), np.array([0.5, -0.3]), outside, 100.0, 100.0)
    np.testing.assert_allclose(jumps[3:], shocks[3:], atol=1e-9)


def test_moving_mean_leaves_out_its_hole_and_the_gaps():
    values = np.where(HOURS[:50] % 7, red_noise(50), np.nan)
    distance = abs(HOURS[:50, None] - HOURS[:50])
    expected = np.nanmean(np.where((distance <= 5) & (distance >= 2), values, np.nan), axis=1)
    np.testing.assert_allclose(moving_mean(values, 5, 2), expected)
