import numpy as np

import ocean_gapfill as og
from tests.record.builders import holed, record, stamps


def test_a_stretch_beyond_the_physical_bounds_is_no_event_and_is_not_followed():
    """A simulated thermometer reads near 50 °C for its first days, in a sea that ranges from 18 to 34."""
    rng, hours = np.random.default_rng(0), np.arange(3000)
    values = 26 + 8 * np.sin(hours / 450) + rng.normal(0, 0.1, len(hours))
    values[:90] = rng.normal(51, 1.5, 90)
    attrs = {"standard_name": "sea_surface_temperature", "units": "degC"}
    filled = og.fill_gaps(record(stamps(len(hours)), sst=(holed(values, 40), attrs)), "linear")
    assert (np.delete(filled.sst_fill_flag.values[:90], 40) == 4).all()
    assert filled.sst[40] < 40
