from dataclasses import replace

import numpy as np
import pytest

from ocean_gapfill.core.panel import Panel
from ocean_gapfill.transforms.cycles import fit_cycles
from ocean_gapfill.transforms.frequencies import nodal_factors, resolvable_cycles, tides
from tests.records import red_noise

M2, S2 = 24 / 12.4206012, 2.0


def hourly(values, **facts):
    return replace(Panel.of(values), start=18262.0, step=1 / 24, dated=True, **facts)


def test_cycles_are_recovered_through_gaps_and_carry_on_to_other_dates():
    def course(days):
        lunar = 2 * np.exp(2j * np.pi * M2 * days - 1j) * nodal_factors(days, np.array([[-0.037, -2.1]]))[:, 0]
        return 3 + lunar.real + 0.5 * np.sin(2 * np.pi * days) + np.cos(days / 58.1301)

    panel = hourly(np.zeros(20_000))
    values = course(panel.times) + 0.2 * red_noise(20_000)
    values[np.random.default_rng(0).random(20_000) < 0.4] = np.nan
    later = replace(panel, start=panel.start + 1000.3)
    assert np.std(fit_cycles(hourly(values)).evaluate(later)[:, 0] - course(later.times)) < 0.04


def test_a_tide_without_the_nodal_cycle_is_not_given_one():
    panel = hourly(np.zeros(60_000))
    tide = np.cos(2 * np.pi * tides()["O1"].frequency * panel.times)
    assert np.std(fit_cycles(hourly(tide + 0.05 * red_noise(60_000))).evaluate(panel)[:, 0] - tide) < 0.02


def test_noise_is_hardly_taken_for_cycles():
    panel = hourly(red_noise(8000, 0.5))
    assert fit_cycles(panel).evaluate(panel).var() < 0.02


@pytest.mark.parametrize(("days", "resolved"), [(5, False), (20, True)])
def test_the_solar_and_lunar_tides_need_a_fortnight(days, resolved):
    frequencies = [cycle.frequency for cycle in resolvable_cycles(hourly(np.zeros(days * 24)))]
    assert np.isclose(frequencies, M2).any()
    assert np.isclose(frequencies, S2).any() == resolved


def test_every_constituent_of_utide_that_a_long_record_resolves_is_offered():
    from utide import cycles_per_hour

    frequencies = [cycle.frequency for cycle in resolvable_cycles(hourly(np.zeros(24 * 365 * 20)))]
    for name in ("M2", "K1", "O1", "M4", "2MS6", "MF", "M8"):
        assert np.isclose(frequencies, 24 * cycles_per_hour[name]).any()


@pytest.mark.parametrize("name", ["M2", "N2", "K1", "O1", "K2", "M4"])
def test_the_nodal_modulation_is_that_of_utide(name):
    from utide import constit_index_dict
    from utide.harmonics import FUV

    days, first_ordinal = np.linspace(0, 25_000, 60), 719_163
    gain, turns, _ = FUV(days + first_ordinal, first_ordinal, np.array([constit_index_dict[name]]), 50.0, [0, 0, 0, 1])
    ratio = nodal_factors(days, np.array([tides()[name][2:]])) / (gain * np.exp(2j * np.pi * turns))
    assert abs(ratio / ratio.mean() - 1).max() < 0.04  # of up to 0.3; UTide adds terms in 2N and the perigee


def test_the_inertial_cycle_needs_the_latitude():
    inertial = 2 * np.sin(np.radians(45)) * 1.0027379
    values = np.cos(2 * np.pi * inertial * np.arange(2000) / 24) + 0.1 * red_noise(2000)
    found = [fit_cycles(p).evaluate(p).var() for p in (hourly(values), hourly(values, latitude=-45))]
    assert found == pytest.approx([0, 0.5], abs=0.03)
