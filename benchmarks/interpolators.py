"""The methods that fill a series from itself, and upsampling, on real records with values hidden.

Run as `python -m benchmarks.interpolators`, with $OCEAN_GAPFILL_DATA naming the folder that holds `yardstick/`.
Each method is scored alone, with its own variance: no outliers are screened and no band is calibrated.
"""

import numpy as np

import ocean_gapfill as og
from benchmarks.yardstick.cases import SCENARIOS, cases, is_direction
from ocean_gapfill.core.panel import Panel

NAMES = ("linear", "lepot", "bridge", "phaspasto", "pchip", "nearest", "spline", "climatology")
METHODS = {f"`{name}`": og.methods.METHODS[name]() for name in NAMES}
METHODS["`PhaSpaSto(hurst=(0, 1))`"] = og.methods.PhaSpaSto(hurst=(0, 1))
BETWEEN, ROWS = 5, 3601


def columns(ds):
    return np.hstack([v.values.reshape(len(v), -1) for v in ds.data_vars.values() if not is_direction(v)]).astype(float)


def score(truth, gappy, mean, variance):
    """The log of the RMSE over linear interpolation's, and the coverage of the 95% band, as means over the series."""
    scores = []
    for true, given, estimate, spread in zip(truth.T, gappy.T, mean.T, variance.T, strict=True):
        known, hidden = np.flatnonzero(~np.isnan(given)), np.flatnonzero(np.isnan(given) & ~np.isnan(true + estimate))
        if len(hidden):
            squares = (estimate - true)[hidden] ** 2
            line = np.mean((np.interp(hidden, known, given[known]) - true[hidden]) ** 2)
            scores.append((np.log(squares.mean() / line) / 2, np.mean(squares <= 1.96**2 * spread[hidden])))
    return np.mean(scores, axis=0)


def filling(every_case):
    print("| method |", " | ".join(SCENARIOS), "| coverage |\n|" + " --- |" * 5)
    for name, method in METHODS.items():
        scores = {scenario: [] for scenario in SCENARIOS}
        for case in every_case:
            time, gappy = (case.truth.time.values - np.datetime64(0, "D")) / np.timedelta64(1, "D"), columns(case.gappy)
            panel = Panel(gappy, Panel.of(gappy).series, time[0], np.ptp(time) / (len(time) - 1), dated=True)
            estimate = method.fit(panel, np.random.default_rng(0)).estimate(panel)
            scores[case.scenario].append(score(columns(case.truth), gappy, *estimate))
        errors, coverage = np.mean(list(scores.values()), axis=1).T
        print(f"| {name} |", " | ".join(f"{error:.2f}" for error in np.exp(errors)), f"| {coverage.mean():.3f} |")


def upsampling(every_case):
    print("\n| record | `phaspasto` | coverage | `bridge` | coverage |\n|" + " --- |" * 5)
    for record, ds in {case.record: case.truth for case in every_case}.items():
        truth, cells = columns(ds)[:ROWS], []
        truth = truth[: (len(truth) - 1) // (BETWEEN + 1) * (BETWEEN + 1) + 1]
        gappy = np.where(np.arange(len(truth))[:, None] % (BETWEEN + 1), np.nan, truth)
        for method in ("phaspasto", "bridge"):
            fine = og.upsample(truth[:: BETWEEN + 1], BETWEEN, method)
            mean, error = (fine[name].values.reshape(truth.shape) for name in ("value", "value_standard_error"))
            ratio, coverage = score(truth, gappy, mean, error**2)
            cells += [f"{np.exp(ratio):.2f}", f"{coverage:.3f}"]
        print(f"| {record} |", " | ".join(cells), "|")


if __name__ == "__main__":
    loaded = list(cases())
    filling(loaded)
    upsampling(loaded)
