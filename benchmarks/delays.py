"""The delay of the Lorenz system and of a recorded attitude, against the number of clusters.

Run as `python -m benchmarks.delays`, with $OCEAN_GAPFILL_DATA naming the folder that holds `series/`.
"""

import numpy as np
import pandas as pd

import ocean_gapfill as og
from benchmarks.data import DATA
from tests.phase_space.systems import lorenz

CLUSTERS = (2, 3, 5, 7, 10, 15, 20, 30)
SEEDS = range(5)


def delays(series, bins, **options):
    """The median delay over the seeds, with their range, and a dagger if most fell back on four fifths."""
    curves = [og.delay_curve(series, bins=bins, seed=seed, **options).attrs for seed in SEEDS]
    low, middle, high = np.percentile([curve["delay"] for curve in curves], [0, 50, 100]).astype(int)
    dagger = "†" if np.mean([curve["rule"] == "four fifths" for curve in curves]) > 0.5 else ""
    return f"{middle}{dagger}" + (f" ({low}-{high})" if low < high else "")


def main():
    path = DATA / "series" / "xsens-quaternions.txt"
    attitude = pd.read_csv(path, sep=r"\s+", comment="/").filter(like="Quat_")
    states = lorenz(10_000, 0.01)
    cases = {
        "Lorenz x, intervals": (states[:, 0], {}),
        "Lorenz (x, y, z), clusters": (states, {}),
        "Xsens quaternions, clusters": (attitude, {"quaternion": True}),
        "Xsens rotation angle, intervals": (attitude, {"method": "rotation_angle"}),
    }
    print("| bins or clusters |", " | ".join(map(str, CLUSTERS)), "|\n|" + " --- |" * (len(CLUSTERS) + 1))
    for name, (series, options) in cases.items():
        print("|", name, "|", " | ".join(delays(series, bins, **options) for bins in CLUSTERS), "|")


if __name__ == "__main__":
    main()
