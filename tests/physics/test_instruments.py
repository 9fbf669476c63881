"""Which series count as one instrument."""

from dataclasses import replace

import gsw
import numpy as np
import pytest

from ocean_gapfill.core.panel import Panel, Quantity, Series
from ocean_gapfill.physics.instruments import instruments
from tests.records import outages, red_noise

ROWS = 1200


def panel(*series):
    values = np.column_stack([red_noise(ROWS, seed=seed) for seed in range(len(series))])
    return Panel(values, tuple(replace(each, label=f"x{i}") for i, each in enumerate(series)))


def of(quantity, **more):
    return Series("", quantity, quantity=Quantity(quantity), **more)


def test_a_reading_stored_twice_is_one_instrument():
    twice = panel(*[of("other")] * 3)
    twice.values[:, 2] = 32 + 1.8 * twice.values[:, 0]
    assert instruments(twice) == [(0, 2), (1,)]


def test_density_goes_with_the_temperature_and_salinity_that_give_it():
    ctd = panel(of("water_temperature"), of("salinity"), of("density"), of("other"))
    ctd.values[:, :2] += [15, 35]
    ctd.values[:, 2] = gsw.rho_t_exact(gsw.SR_from_SP(ctd.values[:, 1]), ctd.values[:, 0], 0)
    assert instruments(ctd) == [(0, 1, 2), (3,)]


def test_a_blackout_joins_nothing_but_a_shared_outage_does():
    buoy = panel(*[of("other")] * 4)
    buoy.values[100:600] = np.nan
    assert instruments(buoy) == [(0,), (1,), (2,), (3,)]
    buoy.values[700:740, [1, 3]] = np.nan
    assert instruments(buoy) == [(0,), (1, 3), (2,)]


def test_two_anemometers_are_told_apart_by_their_gaps():
    masts = panel(of("wind_speed"), of("wind_speed"), of("wind_direction"), of("wind_direction"))
    masts.values[100:140, [0, 3]] = np.nan
    for column in range(4):
        masts.values[outages(ROWS, 5, 0.1, column), column] = np.nan
    assert instruments(masts) == [(0, 3), (1, 2)]


def test_a_reanalysis_is_no_part_of_the_anemometer():
    wind = panel(of("wind_speed"), of("wind_gust"), of("wind_direction", exogenous=True, predictor_only=True))
    assert instruments(wind) == [(0, 1), (2,)]


@pytest.mark.parametrize(
    ("quantity", "levels", "expected"),
    [("current_eastward", 12, 1), ("current_eastward", 4, 4), ("water_temperature", 12, 12)],
)
def test_a_profiler_is_one_instrument_and_a_string_is_many(quantity, levels, expected):
    mooring = panel(*(of(quantity, depth=10.0 * level, place=f"depth={10 * level}") for level in range(levels)))
    assert len(instruments(mooring)) == expected
