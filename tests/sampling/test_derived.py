import numpy as np

import ocean_gapfill as og
from ocean_gapfill.record import read_record
from tests.record.builders import record, stamps, where
from tests.records import red_noise

FOULED = np.arange(400) // 4 == 50
TRUTH = 35 + 0.05 * red_noise(400, 0.95)
READ = TRUTH - 0.6 * FOULED
FLAG = np.where(FOULED, 4, 1), {"flag_values": [1, 4], "flag_meanings": "good bad"}


def test_a_rejected_salinity_does_not_come_back_through_its_conductivity():
    ds = record(stamps(400), salinity=READ, salinity_qc=FLAG, conductivity=READ / 8)
    filled = og.fill_gaps(ds)
    assert np.abs(filled.salinity.values - TRUTH).max() < 0.1
    assert where(filled, "conductivity", 0, 4) == list(range(400))
    np.testing.assert_array_equal(filled.conductivity, ds.conductivity)


def test_other_sensors_are_still_learned_from():
    ds = record(stamps(400), sal_5m=READ, sal_5m_qc=FLAG, cond_50m=READ / 8, temp_5m=TRUTH - 20)
    (panel,) = read_record(ds).panels
    assert np.isnan(panel.values).sum(axis=0).tolist() == [4, 0, 0]
