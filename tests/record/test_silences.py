import numpy as np
import xarray as xr

import ocean_gapfill as og
from ocean_gapfill.record import read_record
from ocean_gapfill.record.silences import without_silences
from tests.record.builders import holed, where
from tests.records import red_noise

SILENT = 60_000
SECONDS = np.r_[0:600, 600 + SILENT : 1200 + SILENT]
TRUTH = red_noise(1200, 0.98)
DS = xr.Dataset(
    {"a": ("time", holed(TRUTH, slice(100, 103), slice(900, 903))), "b": ("time", holed(TRUTH, slice(600, None)))},
    {"time": np.datetime64("2020-01-01", "s") + SECONDS},
)


def test_only_a_silence_that_stays_empty_is_cut_out_and_times_hold():
    record = read_record(DS)
    assert without_silences(record, None) is without_silences(record, "1D") is record
    pieces = without_silences(record, "1h").panels
    np.testing.assert_allclose(np.concatenate([each.times for each in pieces]), record.panels[0].times[SECONDS], 1e-14)


def test_the_pieces_are_filled_and_the_silence_is_left():
    for filled in (og.fill_gaps(DS, max_gap="1h"), og.fit(DS.isel(time=slice(600))).fill(DS, max_gap="1h")):
        estimated = where(filled, "a", 1)
        assert estimated == [100, 101, 102, *range(900 + SILENT, 903 + SILENT)]
        assert where(filled, "a", 9) == list(range(600, 600 + SILENT))
        assert where(filled, "b", 9) == list(range(600, 1200 + SILENT))
        errors = filled.a.values[estimated] - TRUTH[[100, 101, 102, 900, 901, 902]]
        assert (np.abs(errors) < 4 * filled.a_standard_error.values[estimated]).all()
