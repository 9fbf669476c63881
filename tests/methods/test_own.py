import pickle

import numpy as np
import pytest
import xarray as xr

import ocean_gapfill as og
from ocean_gapfill.simulation import simulate_buoy

TRUTH, GAPPY = (record[["wave_height", "air_temperature"]] for record in simulate_buoy(days=30))
LOST = GAPPY.wave_height.isnull().values


class Line:
    """In the style of scikit-learn, and careless: it keeps its fit in itself, and fills its input in place."""

    name = "line"

    def fit(self, panel, rng):
        self.variance = np.nanvar(np.diff(panel.values, axis=0), axis=0)
        return self

    def estimate(self, panel):
        rows = np.arange(len(panel.values))
        for column in panel.values.T:
            seen = ~np.isnan(column)
            column[:] = np.interp(rows, rows[seen], column[seen])
        return panel.values, np.ones_like(panel.values) * self.variance


def test_it_fills_with_bands_and_draws_and_is_named():
    filled = og.fill_gaps(GAPPY, Line(), n_samples=3)
    line = GAPPY.wave_height.interpolate_na("time")
    gap = LOST & line.notnull().values
    assert np.corrcoef(filled.wave_height[gap], line[gap])[0, 1] > 0.99
    np.testing.assert_array_equal(filled.wave_height[~LOST], GAPPY.wave_height[~LOST])
    assert (filled.wave_height_standard_error[gap] > 0).all()
    assert (filled.wave_height_samples.std("sample")[gap] > 0).all()
    assert filled.attrs["gapfill_method"] == "line"


def test_it_is_blended_and_validated_beside_the_others():
    assert og.fill_gaps(GAPPY, ["kriging", Line()]).attrs["gapfill_members"] == "kriging,line"
    table = og.cross_validate(
        GAPPY, [Line(), "linear"], pattern="runs", lengths=[3], repeats=1, variables=["wave_height"]
    )
    errors = table.groupby("method").rmse.mean()
    assert errors["line"] == pytest.approx(errors["linear"], rel=0.05)


def test_a_later_fit_leaves_an_earlier_model_alone():
    method = Line()
    model = og.fit(GAPPY, method)
    before = model.fill(GAPPY)
    og.fit(GAPPY * 100, method)
    xr.testing.assert_equal(model.fill(GAPPY), before)


def test_its_model_is_refused_as_a_file_but_can_be_pickled(tmp_path):
    model = og.fit(GAPPY, Line())
    with pytest.raises(og.InputError, match="your own method 'line'"):
        model.save(tmp_path / "model.nc")
    assert not list(tmp_path.iterdir())
    xr.testing.assert_equal(pickle.loads(pickle.dumps(model)).fill(GAPPY), model.fill(GAPPY))


def test_a_subclass_does_not_pass_for_one_of_ours():
    class Tweaked(og.methods.Nearest):
        pass

    assert og.fit(GAPPY, Tweaked()).method == "Tweaked"


@pytest.mark.parametrize(
    ("estimate", "cause"),
    [
        (lambda values: values, r"Return \(mean, variance\)"),
        (lambda values: (values, np.ones_like(values)), "mean from line is not finite"),
        (lambda values: (np.zeros_like(values), 1.0), r"variance from line has the shape \(\)"),
        (lambda values: (np.zeros_like(values), -np.ones_like(values)), "negative"),
    ],
)
def test_a_mistake_in_it_is_named(estimate, cause):
    class Wrong(Line):
        def estimate(self, panel):
            return estimate(panel.values)

    with pytest.raises(og.InputError, match=cause):
        og.fill_gaps(GAPPY, Wrong())


@pytest.mark.parametrize("method", [Line, og.methods.Kriging, object(), []])
def test_what_is_no_method_is_refused(method):
    with pytest.raises(og.InputError, match="is not a method"):
        og.fit(GAPPY, method)
