import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ocean_gapfill as og
from ocean_gapfill.methods import METHODS, Bridge, Linear
from ocean_gapfill.record.provenance import Provenance, options_text

ATTRS = {"gapfill_version": "0.1.0", "gapfill_seed": 0, "gapfill_level": 0.95}


def test_every_choice_is_read_back_from_a_saved_result(tmp_path):
    values = np.where(np.arange(80) == 9, np.nan, np.sin(np.arange(80) / 5))
    ds = xr.Dataset({"sea level": ("time", values)}, {"time": pd.date_range("2020", periods=80, freq="h")})
    methods, settings = (Bridge(hurst=0.7), Linear()), og.Settings(latitude=3)
    choices = {"seed": 4, "level": 0.8, "max_gap": "6h", "extrapolate": True, "settings": settings}
    og.write_record(og.fill_gaps(ds, methods, variables=["sea level"], **choices), tmp_path / "filled.nc")
    read = Provenance.of(og.open_record(tmp_path / "filled.nc").attrs)
    assert {name: getattr(read, name) for name in choices} == choices
    assert (read.methods, read.variables) == (methods, ("sea level",))


@pytest.mark.parametrize("name", METHODS)
def test_each_method_comes_back_equal(name):
    methods = (METHODS[name](),)
    assert Provenance.of(ATTRS | {"gapfill_method": name, "gapfill_options": options_text(methods)}).methods == methods


@pytest.mark.parametrize(
    ("options", "methods"),
    [(repr(Bridge()), (Bridge(),)), (repr(Bridge(hurst=0.7)), None), ('[{"name": "bridge", "options": null}]', None)],
)
def test_options_that_cannot_be_rebuilt_do_not_pass_for_the_defaults(options, methods):
    assert Provenance.of(ATTRS | {"gapfill_method": "bridge", "gapfill_options": options}).methods == methods
