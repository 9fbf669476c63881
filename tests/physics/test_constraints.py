"""Bounds, directions, nights, and ties, in estimates, bands and draws alike."""

import gsw
import numpy as np
import pytest

import ocean_gapfill as og
from tests.records import outages, record, red_noise, rmse, without

ROWS = 2400
GAPS = [outages(ROWS, 12, 0.2, seed) for seed in range(4)]
NOISE = [red_noise(ROWS, 0.95, seed) for seed in range(4)]


def wind(turn):
    east, north = 4 * NOISE[0], 4 * NOISE[1]
    name = "wind_from_direction" if turn else "wind_to_direction"
    return record(
        u=(east, "eastward_wind", "m s-1"),
        v=(north, "northward_wind", "m s-1"),
        speed=(np.hypot(east, north), "wind_speed", "m s-1"),
        direction=((np.degrees(np.arctan2(east, north)) + turn) % 360, name, "degree"),
    )


def test_humidity_stays_within_what_the_sensor_reads():
    ds = without(record(rh=((96 + 6 * NOISE[0]).clip(max=101), "relative_humidity", "percent")), rh=GAPS[0])
    filled = og.fill_gaps(ds, n_samples=10).isel(time=GAPS[0])
    assert 100 < filled.rh.max() <= filled.rh_upper.max() == 101
    assert filled.rh_samples.max() <= 101


def test_the_users_bounds_hold():
    settings = og.Settings(bounds={"a": (-0.5, 0.5)})
    filled = og.fill_gaps(without(record(a=NOISE[0]), a=GAPS[0]), settings=settings)
    assert abs(filled.a[GAPS[0]]).max() == 0.5 < abs(filled.a).max()


def test_a_direction_is_filled_across_north():
    direction = (15 * NOISE[0]) % 360
    ds = without(record(d=(direction, "wind_from_direction", "degree")), d=GAPS[0])
    filled = og.fill_gaps(ds, n_samples=5).isel(time=GAPS[0])
    assert abs((filled.d + 180) % 360 - 180).max() < 50
    assert filled.d_samples.min() >= 0 and filled.d_samples.max() < 360
    inside = (direction[GAPS[0]] - filled.d_lower) % 360 <= (filled.d_upper - filled.d_lower) % 360
    assert inside.mean() > 0.9 and ((filled.d_upper - filled.d_lower) % 360).max() < 90


def test_rain_is_drawn_as_showers():
    rain = (np.exp(NOISE[0]) - 3).clip(0)
    rain[1000:1400] = 0
    gap = GAPS[0] | (abs(np.arange(ROWS) - 1200) < 20)
    filled = og.fill_gaps(without(record(rain=(rain, "rainfall_rate", "mm h-1"), t=NOISE[1]), rain=gap), n_samples=20)
    assert filled.rain[1180:1220].mean() < 0.5 * filled.rain[gap].max()
    assert filled.rain_lower.min() == 0
    assert (filled.rain_samples.isel(time=gap) == 0).mean() > 0.7


@pytest.mark.parametrize("method", ["auto", "bridge"])
def test_sunlight_stays_at_the_records_own_dark_level_at_night(method):
    days = np.arange(ROWS) / 24
    height = np.cos(2 * np.pi * days - 2) * 0.7 - 0.25 * np.cos(2 * np.pi * days / 365)
    light = 1.5 + 900 * height.clip(0) * (0.7 + 0.15 * NOISE[0]).clip(0.1)
    gap = outages(ROWS, 50, 0.2)
    ds = without(record(sw=(light, "surface_downwelling_shortwave_flux_in_air", "W m-2")), sw=gap)
    filled, night = og.fill_gaps(ds, method, n_samples=3), gap & (height < -0.05)
    assert (filled.sw[night] == 1.5).all() and (filled.sw_samples.isel(time=night) == 1.5).all()
    assert filled.sw_upper[night].max() < 2
    assert method != "auto" or rmse(filled.sw, light, gap) < 0.25 * light.std()


@pytest.mark.parametrize("turn", [0, 180])
def test_speed_and_direction_agree_with_the_components(turn):
    ds = without(wind(turn), u=GAPS[0], v=GAPS[0], speed=GAPS[1], direction=GAPS[2])
    filled = og.fill_gaps(ds, n_samples=3)
    settled = ~GAPS[0] | ~(GAPS[1] | GAPS[2])
    for suffix, rows in (("", settled), ("_samples", slice(None))):
        u, v, speed, direction = (filled[name + suffix].isel(time=rows) for name in ds)
        angle = np.radians(direction - turn)
        assert np.hypot(speed * np.sin(angle) - u, speed * np.cos(angle) - v).max() < 1e-4
    assert (filled.speed >= np.hypot(filled.u, filled.v) - 1e-4).all()


def test_a_mean_speed_that_exceeds_its_mean_vector_is_not_forced_to_it():
    ds = wind(0).drop_vars("direction")
    ds["speed"] += 2
    filled = og.fill_gaps(without(ds, speed=GAPS[0]))
    assert abs((filled.speed - ds.speed)[GAPS[0]].mean()) < 0.5


@pytest.mark.parametrize(
    ("low", "high", "units"),
    [("wind_speed", "wind_speed_of_gust", "m s-1"), ("dew_point_temperature", "air_temperature", "degree_C")],
)
def test_one_never_exceeds_the_other(low, high, units):
    base = 10 + 2 * NOISE[0]
    ds = record(low=(base, low, units), high=(base + 2 * NOISE[1].clip(0), high, units))
    filled = og.fill_gaps(without(ds, low=GAPS[0], high=GAPS[1]), n_samples=10)
    assert (filled.low <= filled.high).all() and (filled.low_samples <= filled.high_samples).all()


def test_density_follows_from_temperature_and_salinity():
    def sigma(temperature, salinity):
        absolute = gsw.SA_from_SP(salinity, 0, 165, 0)
        return gsw.sigma0(absolute, gsw.CT_from_t(absolute, temperature, 0))

    t, s = 18 + 3 * NOISE[0], 35 + 0.3 * NOISE[1]
    ds = record(
        t=(t, "sea_water_temperature", "degree_C"),
        s=(s, "sea_water_practical_salinity", "1"),
        sigma=(sigma(t, s), "sea_water_sigma_theta", "kg m-3"),
        other=NOISE[2],
    )
    filled = og.fill_gaps(without(ds, t=GAPS[0], s=GAPS[1], sigma=GAPS[2]))
    assert abs(sigma(filled.t, filled.s) - filled.sigma).max() < 0.002
