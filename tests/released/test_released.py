"""What users stored with a release opens, whole, in every later one. make_fixtures.py wrote the files."""

from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import ocean_gapfill as og
from ocean_gapfill.core.panel import Quantity

FOLDER = Path(__file__).parent / "0.1.0"
MODELS = sorted(path.name.removesuffix(".model.nc") for path in FOLDER.glob("*.model.nc"))
QUANTITIES = """other wind_speed wind_gust wind_direction wind_eastward wind_northward current_speed current_direction
current_eastward current_northward air_temperature dew_point humidity air_pressure water_temperature salinity density
sea_level wave_height wave_period rain sunlight"""


def difference(new, old, name):
    change = new.values - old.values
    return (change + 180) % 360 - 180 if name.startswith("wind_direction") else change


def root_mean_square(values):
    return np.sqrt(np.mean(np.square(values)))


@pytest.mark.parametrize("name", MODELS)
def test_an_old_model_fills_as_it_did(name, tmp_path):
    """It is saved again first, so that the conversion is also shown to be complete."""
    og.load_model(FOLDER / f"{name}.model.nc").save(tmp_path / "converted.nc")
    record = og.open_record(FOLDER / f"{name.split('.')[0]}.nc")
    new = og.load_model(tmp_path / "converted.nc").fill(record)
    old = xr.load_dataset(FOLDER / f"{name}.filled.nc")

    shifts, edge_shifts = [], []  # in the old standard errors
    for variable in record:
        error = old[f"{variable}_standard_error"].values
        estimated = error > 0
        np.testing.assert_array_equal(new[variable].isnull(), old[variable].isnull(), err_msg=variable)
        np.testing.assert_allclose(new[variable][~estimated], old[variable][~estimated], atol=1e-6, err_msg=variable)
        for part, found in ((variable, shifts), (f"{variable}_lower", edge_shifts), (f"{variable}_upper", edge_shifts)):
            found.extend(difference(new[part], old[part], part)[estimated] / error[estimated])
    assert len(shifts) > 50
    assert root_mean_square(shifts) < 0.2
    assert root_mean_square(edge_shifts) < 0.3


@pytest.mark.parametrize("suffix", ["nc", "csv"])
def test_an_old_result_opens_with_its_values_bands_and_flags(suffix):
    opened, stored = og.open_record(FOLDER / f"buoy.auto.filled.{suffix}"), FOLDER / "buoy.auto.filled.nc"
    for name, variable in xr.load_dataset(stored).items():
        np.testing.assert_allclose(opened[name], variable, rtol=1e-5, err_msg=name)


def test_every_quantity_that_an_old_model_may_name_still_exists():
    assert {name.upper() for name in QUANTITIES.split()} <= set(Quantity.__members__)
