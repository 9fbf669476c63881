"""Experiments I to III of Li, Zhang and Liu (2021), on their buoy at 0°N 165°E.

Run as `python -m benchmarks.ifbn_experiments`, with $OCEAN_GAPFILL_DATA naming the folder that holds `yardstick/`
and `provider-files/`.
"""

import numpy as np
import xarray as xr
from scipy.interpolate import CubicSpline
from sklearn.compose import TransformedTargetRegressor
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ocean_gapfill as og
from benchmarks.data import DATA
from ocean_gapfill.methods.ifbn import IFBN
from ocean_gapfill.record import read_record
from ocean_gapfill.validation.criteria import estimate_criteria

TEST_DAYS, TRIALS = 118, 10
# Our name for each of the paper's variables, with the provider's file and name
VARIABLES = {
    "wind_speed": ("met", "WS_401"),
    "sst": ("met", "T_25"),
    "air_pressure": ("bp", "BP_915"),
    "salinity": ("sss", "S_41"),
    "humidity": ("met", "RH_910"),
    "density": ("ssd", "STH_71"),
}
# The mooring's other long stretches with all six variables. The paper's own are in a table that we lack.
PERIODS = (("2006-07-13", "2007-12-14"), ("2008-09-11", "2010-09-10"), ("2014-10-29", "2015-09-29"))
PRINTED_FLOWS = {
    ("wind_speed", "sst"): 0.1336,
    ("sst", "wind_speed"): -0.0003,
    ("wind_speed", "air_pressure"): -0.0025,
    ("air_pressure", "wind_speed"): 0.0119,
    ("wind_speed", "humidity"): 0.0238,
    ("humidity", "wind_speed"): 0.0394,
}
IFBN_MODE, CLASSIC, SPLINE, PERCEPTRON = "`ifbn`, mode", "classic network", "cubic spline", "back-propagation"
PRINTED_MEAN = {
    IFBN_MODE: "5.284 / 0.0213 / 0.887",
    CLASSIC: "7.546 / 0.0276 / 0.819",
    SPLINE: "15.144 / 0.0443 / 0.783",
    PERCEPTRON: "8.117 / 0.0281 / 0.811",
}
PRINTED_RUNS = {
    5: {IFBN_MODE: "4.325 / – / 0.848", SPLINE: "6.234 / – / 0.706", PERCEPTRON: "5.622 / – / 0.769"},
    10: {IFBN_MODE: "6.267 / – / 0.733", SPLINE: "– / – / 0.514", PERCEPTRON: "– / – / 0.617"},
    15: {IFBN_MODE: "10.538 / – / 0.462", SPLINE: "13.365 / – / 0.314", PERCEPTRON: "11.719 / – / 0.427"},
}


def panel_of(ds):
    return read_record(ds).panels[0]


def array_of(ds):
    return np.column_stack([ds[name].values for name in VARIABLES]).astype(float)


def network(training, **options):
    """The network alone, without the physics and the screening of `fill_gaps`, as in the paper."""
    fitted = IFBN(**options).fit(panel_of(training), np.random.default_rng(0))
    return lambda gappy: fitted.estimate(panel_of(gappy)).mean


def along_time(interpolate):
    def fill(gappy):
        days = np.arange(gappy.sizes["time"])
        return np.transpose([interpolate(days, days[~np.isnan(x)], x[~np.isnan(x)]) for x in array_of(gappy).T])

    return fill


def perceptron(training):
    """One hidden layer for each variable, fed by the other five. A missing input is at its training mean."""
    values, models = array_of(training), []
    for column, target in enumerate(values.T):
        layers = MLPRegressor(hidden_layer_sizes=10, solver="lbfgs", alpha=1.0, max_iter=5000, random_state=0)
        model = make_pipeline(SimpleImputer(), StandardScaler(), layers)
        model, seen = TransformedTargetRegressor(model, transformer=StandardScaler()), ~np.isnan(target)
        models.append(model.fit(np.delete(values, column, 1)[seen], target[seen]))
    return lambda gappy: np.transpose([m.predict(np.delete(array_of(gappy), i, 1)) for i, m in enumerate(models)])


def trained(ds):
    """Each method as a function from a gappy record to its values, fitted on the days before the test."""
    training = ds.isel(time=slice(-TEST_DAYS))
    model = og.fit(training)
    return {
        "`ifbn`": network(training),
        IFBN_MODE: network(training, estimate="mode"),
        CLASSIC: network(training, seeded=False, estimate="mode"),
        SPLINE: along_time(lambda days, known, values: CubicSpline(known, values)(days)),
        PERCEPTRON: perceptron(training),
        "linear": along_time(np.interp),
        "`auto`": lambda gappy: array_of(model.fill(gappy, max_gap="3650D", extrapolate=True)),
    }


def at_random(share):
    """The last day always stays, so that no method has to extrapolate."""
    return lambda rng: rng.choice(TEST_DAYS - 1, round(share * TEST_DAYS), replace=False)


def in_runs(length):
    """Three runs that do not touch."""
    offsets = np.arange(3)[:, None] * length + np.arange(length)
    return lambda rng: (np.sort(rng.choice(TEST_DAYS - 3 * length, 3, replace=False))[:, None] + offsets).ravel()


def scores(ds, methods, delete):
    """For each method, `(scoring, criterion)`: means over trials and variables, on all test days and deleted ones."""
    rng, truth = np.random.default_rng(0), array_of(ds)[-TEST_DAYS:]
    results = {name: [] for name in methods}
    for _ in range(TRIALS):
        gappy = ds.copy(deep=True)
        for name in VARIABLES:
            gappy[name].values[delete(rng) - TEST_DAYS] = np.nan
        kept = array_of(gappy)[-TEST_DAYS:]
        for name, fill in methods.items():
            filled = np.where(np.isnan(kept), fill(gappy)[-TEST_DAYS:], kept)
            results[name] += map(both_scorings, truth.T, filled.T, np.isnan(kept).T)
    return {name: np.nanmean(result, axis=0) for name, result in results.items()}


def both_scorings(truth, filled, deleted):
    """A constant estimate has no correlation. It counts as zero, for leaving it out would flatter the method."""
    known = ~np.isnan(truth)
    criteria = [estimate_criteria(truth[days], filled[days]) for days in (known, known & deleted)]
    return [[each["mape"], each["theil"], np.nan_to_num(each["r"])] for each in criteria]


def table(header, rows):
    return "\n".join("| " + " | ".join(row) + " |" for row in [header, ["---"] * len(header), *rows])


def score_table(case, results, printed):
    rows = [
        [key, name, *("{:.2f} / {:.4f} / {:.2f}".format(*each) for each in both), printed.get(key, {}).get(name, "")]
        for key, methods in results.items()
        for name, both in methods.items()
    ]
    header = [case, "method", "all test days", "deleted values only", "printed"][: 5 if printed else 4]
    return table(header, [row[: len(header)] for row in rows])


def flow_table(training):
    ways = [og.information_flow(training, multivariate=False, remove_cycles=False), og.information_flow(training)]
    rows = []
    for (source, target), printed in PRINTED_FLOWS.items():
        flows = [way.sel(source=source, target=target) for way in ways]
        cells = [f"{flow.normalized_flow.item():.4f} (p = {flow.p_value.item():.2g})" for flow in flows]
        rows.append([f"{source} → {target}", f"{printed:.4f}", *cells])
    return table(["normalized flow", "printed", "bivariate, raw series", "multivariate, cycles removed"], rows)


def graph_table(training):
    def row(name, graph, states="–"):
        return [name, states, ", ".join(f"{source} → {target}" for source, target in sorted(graph.edges)) or "none"]

    rows = [row("`causal_graph`", og.causal_graph(training, resamples=0))]
    for name, seeded in (("`ifbn`", True), (CLASSIC, False)):
        fitted = IFBN(seeded=seeded).fit(panel_of(training), np.random.default_rng(0))
        rows.append(row(name, fitted.graph(), str(len(fitted.states[0]))))
    return table(["graph", "states", "arcs"], rows)


def whole_mooring(folder):
    """The provider's series, without the values that its quality flags reject."""
    series = {}
    for name, (file, variable) in VARIABLES.items():
        record = read_record(og.open_record(folder / f"{file}0n165e_dy.cdf"))
        column = [each.variable for each in record.panels[0].series].index(variable)
        series[name] = xr.DataArray(record.panels[0].values[:, column], {"time": record.times(0)}, ["time"])
    return xr.merge([values.rename(name) for name, values in series.items()], join="outer")


def tables(folder):
    ds = xr.load_dataset(folder / "yardstick" / "records" / "tao_0n165e_2017.nc")[list(VARIABLES)]
    methods, training = trained(ds), ds.isel(time=slice(-TEST_DAYS))
    first = {f"{share:.0%}": scores(ds, methods, at_random(share)) for share in (0.4, 0.5, 0.6)}
    first["mean"] = {name: np.mean([each[name] for each in first.values()], axis=0) for name in methods}
    second = {f"{length} days": scores(ds, methods, in_runs(length)) for length in PRINTED_RUNS}
    mooring, third = whole_mooring(folder / "provider-files" / "files"), {}
    for start, end in PERIODS:
        period = mooring.sel(time=slice(start, end))
        for name in VARIABLES:
            period[name].attrs = ds[name].attrs
        third[f"{start} to {end}"] = scores(period, trained(period), at_random(0.5))
    return {
        "flows": flow_table(training),
        "graphs": graph_table(training),
        "I": score_table("deleted", first, {"mean": PRINTED_MEAN}),
        "II": score_table("runs of", second, {f"{length} days": row for length, row in PRINTED_RUNS.items()}),
        "III": score_table("period", third, {}),
    }


def main():
    for name, text in tables(DATA).items():
        print(f"{name}\n\n{text}\n")


if __name__ == "__main__":
    main()
