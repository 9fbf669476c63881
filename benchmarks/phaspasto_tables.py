"""Tables 1 to 8 of the PhaSpaSto paper (Raubitzek et al., 2022), ours beside the printed figures.

Run as `python -m benchmarks.phaspasto_tables [baselines] [phaspasto] [auto]`, with $OCEAN_GAPFILL_DATA naming the
folder that holds `series/`. Every second value of a real series is deleted and scored. Of Lorenz, one value in
n_I + 1 is kept and all are scored, for that is what gives the printed linear and spline rows.
"""

import sys
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

import ocean_gapfill as og
from benchmarks.data import DATA
from ocean_gapfill.core.panel import Panel
from ocean_gapfill.methods.phaspasto import BRIDGE, TUNING
from ocean_gapfill.methods.phaspasto.population import BridgeSampler
from tests.phase_space.systems import lorenz

POINTS = (1, 3, 5, 13, 19)  # n_I
USUAL = 13  # n_I of the tables that have one only


class Printed(NamedTuple):
    file: str
    linear: float
    spline: float
    population_mean: float
    best_member: float
    phaspasto: tuple[float, ...]
    best: float  # of the methods that do not see the deleted values, at any n_I (of Lorenz, at the usual one)


# fmt: off
PRINTED = {
    "1 Lorenz": Printed("", 0.43687, 0.11530, 0.91509, 0.18693, (1.03779, 0.17517, 0.16264, 0.18670, 0.18441), 0.11530),
    "2 measles": Printed("nyc-measles", 713.61089, 607.03778, 860.56145, 594.27832,
                         (1138.28460, 621.70136, 602.03361, 594.34819, 594.33837), 594.31806),
    "3 car sales": Printed("monthly-car-sales", 2017.79949, 1971.23755, 2030.11106, 1954.95020,
                           (1907.40084, 1960.21475, 1954.94790, 1958.57232, 1954.99153), 1907.40084),
    "4 champagne": Printed("monthly_champagne_sales", 2264.24606, 2099.58713, 2320.03195, 2144.04981,
                           (2540.17542, 2153.68153, 2144.43642, 2144.14292, 2144.13364), 2099.58713),
    "5 airline": Printed("airline-passengers", 17.39496, 18.33872, 19.94070, 16.55719,
                         (18.65257, 16.81653, 16.84539, 16.84540, 16.84545), 16.81653),
    "6 Nottingham": Printed("monthly-mean-temp", 2.61279, 2.59028, 3.09166, 2.47900,
                            (2.48413, 2.50179, 2.50279, 2.50512, 2.50541), 2.48413),
    "7 shampoo": Printed("shampoo", 100.56301, 108.02059, 93.78285, 75.08445,
                         (110.19816, 105.25685, 106.31509, 105.90568, 105.51313), 93.77794),
    "8 maize": Printed("austria-maize-yield", 9641.12086, 10655.09616, 9467.35129, 8552.37868,
                       (10204.70770, 10400.17016, 10404.69095, 10400.83561, 10401.32128), 9467.34672),
}
# fmt: on


class Experiment(NamedTuple):
    truth: xr.DataArray
    stride: int  # between kept values
    score_all: bool

    @classmethod
    def of(cls, printed, points=USUAL):
        if not printed.file:
            return cls(
                xr.DataArray(lorenz(200 * (points + 1) + 1, 0.1 / (points + 1))[:, 0], dims="time"), points + 1, True
            )
        table = pd.read_csv(DATA / "series" / f"{printed.file}.csv", dtype=str)
        stamps, values = table.iloc[:, 0], table.iloc[:, 1].astype(float)
        if printed.file == "shampoo":  # its years are 1, 2 and 3
            stamps = "200" + stamps
        if printed.file == "austria-maize-yield":  # t/ha here, and hg/ha in the paper
            values = 1e4 * values
        truth = xr.DataArray(values.to_numpy(), {"time": pd.to_datetime(stamps).to_numpy()})
        return cls(truth[: len(truth) - 1 + len(truth) % 2], 2, False)

    @property
    def kept(self):
        return self.truth.values[:: self.stride]

    @property
    def gappy(self):
        return self.truth.where(np.arange(len(self.truth)) % self.stride == 0)

    def error(self, path):
        """The RMSE of a path on the truth's times, or on a finer grid that holds them."""
        errors = path[:: (len(path) - 1) // (len(self.truth) - 1)] - self.truth.values
        return np.sqrt(np.mean((errors if self.score_all else errors[self.gappy.isnull().values]) ** 2))


def baselines(printed):
    experiment, rng = Experiment.of(printed), np.random.default_rng(0)
    panel = Panel.of(experiment.gappy.values)
    curves = [method.fit(panel, rng).estimate(panel).mean[:, 0] for method in og.methods.resolve("linear,spline")]
    times = np.arange((len(experiment.kept) - 1) * (USUAL + 1) + 1, dtype=float)
    values = np.where(times % (USUAL + 1), np.nan, experiment.kept[times.astype(int) // (USUAL + 1)])
    bridge = BRIDGE.fit_series(times, values)
    sampler = BridgeSampler(times, values, bridge, None, og.methods.PhaSpaSto().amplitude, TUNING)
    members = np.tile(values, (1000, 1))
    members[:, np.isnan(values)] = sampler.sample(np.flatnonzero(np.isnan(values)), len(members), rng).T
    ours = [*map(experiment.error, [*curves, members.mean(axis=0)]), min(map(experiment.error, members))]
    return [f"{error:.7g} / {figure:.7g}" for error, figure in zip(ours, printed[1:5], strict=True)]


def phaspasto(printed):
    cells = []
    for points, figure in zip(POINTS, printed.phaspasto, strict=True):
        experiment = Experiment.of(printed, points)
        error = experiment.error(og.upsample(experiment.kept, points)["value"].values)
        cells.append(f"{error:.5g} / {figure:.5g} ({error / figure - 1:+.1%})")
    return cells


def auto(printed):
    experiment = Experiment.of(printed)
    gappy = experiment.gappy.assign_coords(time=experiment.truth["time"]).rename("value")
    error = experiment.error(og.fill_gaps(gappy)["value"].values)
    return [f"{error:.5g}", f"{printed.best:.5g}", f"{error / printed.best:.3f}"]


TABLES = {
    "baselines": (baselines, ["linear", "spline", "population mean", "best member"]),
    "phaspasto": (phaspasto, [f"n_I = {points}" for points in POINTS]),
    "auto": (auto, ["`auto`", "the paper's best", "ratio"]),
}

if __name__ == "__main__":
    for row, columns in (TABLES[name] for name in sys.argv[1:] or TABLES):
        print("\n| table |", " | ".join(columns), "|\n|" + " --- |" * (len(columns) + 1))
        for name, printed in PRINTED.items():
            print(f"| {name} |", " | ".join(row(printed)), "|")
