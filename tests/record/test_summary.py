import numpy as np
import pytest
import xarray as xr

import ocean_gapfill as og
from ocean_gapfill.cf import normal_form
from ocean_gapfill.cf.conventions import known_columns
from ocean_gapfill.cf.tally import with_notes
from ocean_gapfill.record.summary import summarise, summary_of
from tests.record.builders import fill, holed, record, stamps, wave


def accounted_for(filled, name):
    """A variable's values in the result, and those that the closing table counts as taken out of it."""
    summary = summary_of(filled)
    lost = sum(each.total for each in summary.remarks if each.variable == name and each.what.startswith("dropped"))
    return summary.counts[name]["observed"] + summary.counts[name]["rejected"] + lost


@pytest.mark.parametrize("seed", range(8))
def test_every_value_of_a_disordered_record_is_accounted_for(seed):
    rng = np.random.default_rng(seed)
    times = rng.choice(stamps(150), 200)
    times[rng.random(200) < 0.03] = np.datetime64("NaT")
    values = rng.choice([*wave(30).round(1), np.nan, -999, 70], 200)
    flags = rng.choice([1, 1, 1, 4], 200), {"flag_values": [1, 4], "flag_meanings": "good bad"}
    filled = fill(record(times, x=(values, {"valid_max": 40}), x_qc=flags))
    assert accounted_for(filled, "x") == np.isfinite(values).sum()


def test_every_value_of_every_real_file_is_accounted_for(shared, monkeypatch):
    read, decode = [], normal_form.decode
    monkeypatch.setattr(normal_form, "decode", lambda ds, settings: decode(read.append(ds.compute()) or ds, settings))
    paths = [*shared.glob("more-files/*/*"), *shared.glob("provider-files/files/*")]
    wrong, checked = [], 0
    for path in sorted(path for path in paths if path.name != "expected.csv"):
        read.clear()
        try:
            filled = fill(og.open_record(path))
        except og.InputError as error:
            assert "header" in str(error)  # two formats do not name their columns
            continue
        raw, summary = read[0], summary_of(filled)
        for name in summary.counts:
            # What the file or its format declares to be missing is no value.
            attrs, known = {**raw.attrs, **raw[name].attrs}, known_columns(raw).get(name)
            declared = [attrs[key] for key in ("_FillValue", "missing_value", "FillValue") if key in attrs]
            declared = np.hstack([[], *declared, *(known.column.missing if known and known.is_signed else ())])
            values = raw[name].values.astype(float)
            count = np.sum(
                (np.abs(values) < 1e30) & ~np.isclose(values[..., None], declared.astype(float), 1e-7, 0).any(-1)
            )
            lost = sum(each.total for each in summary.remarks if each.variable == name and "dropped" in each.what)
            if count != (found := summary.counts[name]["observed"] + summary.counts[name]["rejected"] + lost):
                wrong.append((path.name, name, count, found))
        assert set(raw.data_vars) <= set(filled.variables) | set(filled.dims), path.name
        checked += 1
    assert (wrong, checked > 70) == ([], True)


def test_a_variable_that_is_passed_over_is_named_with_the_reason():
    ds = record(stamps(40), sst=wave(40), scan=np.arange(40), latitude=np.full(40, 50.0), remark=["a", "b"] * 20)
    table = summarise(fill(ds.assign(burst=("other", wave(99))))).set_index("variable")
    assert list(table.index) == ["sst", "scan", "remark", "burst"]
    assert table.note["scan"] == "40 values carried along as counters (setting quantities)"


def test_the_depth_that_needs_attention_is_named():
    values = np.array([wave(50)] * 8)
    values[5, 10:30] = values[2, 20] = np.nan
    ds = xr.Dataset({"t": (("depth", "time"), values)}, {"time": stamps(50), "depth": np.arange(8) * 10})
    assert summarise(fill(ds, max_gap="3h")).note[0].endswith("(20 at depth=50)")


def test_a_note_on_the_result_closes_the_table():
    filled = with_notes(fill(record(stamps(9), a=wave(9), b=holed(wave(9), 0))), ["All is well."])
    assert summary_of(filled).sentences() == [
        "Values left empty before the first or after the last observation (--extrapolate): 1 of b.",
        "All is well.",
    ]


def test_a_counter_stays_one_in_a_result_whose_added_rows_leave_it_blank():
    ds = xr.Dataset({"a": ("time", wave(100)), "zz": ("time", np.arange(100))}, {"time": stamps(100)})
    filled = og.fill_gaps(ds.drop_isel(time=[50]), "linear")
    assert summarise(filled).note.iloc[-1] == "99 values carried along as counters (setting quantities)"
    assert "zz_fill_flag" not in og.fill_gaps(filled, "linear")
