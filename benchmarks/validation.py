"""Whether validation foretells the error in a record's gaps. Run as `python -m benchmarks.validation`."""

import numpy as np

import ocean_gapfill as og
from benchmarks.data import DATA
from benchmarks.yardstick.cases import Case, cases, errors
from ocean_gapfill.simulation import simulate_buoy

RECORDS = ("tao_0n165e_surface", "ndbc_44014")
PATTERNS = ("own", "random")


def foretold_over_true(case):
    """`(pattern, variable)`: the validation's RMSE over that in the gaps, which the validation never sees."""
    true = errors(case, og.fill_gaps(case.gappy, max_gap="36500D")).set_index("variable")["rmse"]
    tables = (og.cross_validate(case.gappy, "auto", pattern=each, by_length=False, crps=False) for each in PATTERNS)
    return np.array([(table.set_index("variable")["rmse"] / true).dropna() for table in tables])


def main():
    groups = {"5 simulated buoys": [Case("", "", *simulate_buoy(seed)) for seed in range(5)]}
    for case in (case for record in RECORDS for case in cases(DATA / "yardstick" / "records", record)):
        groups.setdefault(f"real, {case.scenario}", []).append(case)
    print("| gaps | `own` | `random` |\n| --- | --- | --- |")
    for name, group in groups.items():
        ratios = np.hstack([foretold_over_true(case) for case in group])
        cells = ("{1:.2f} ({0:.2f} to {2:.2f})".format(*np.quantile(each, [0.1, 0.5, 0.9])) for each in ratios)
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
