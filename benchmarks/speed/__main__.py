"""Print the tables of docs/speed.md, or the parts of them that are named.

Those on real records need OCEAN_GAPFILL_DATA. `faults` needs SaQC, here or in the Python that SAQC_PYTHON names.
"""

import argparse
import contextlib
import os
import platform
import sys
import tempfile
import time
import traceback

from benchmarks.speed import calls, processes, ratios, scaling

# By name: the header of the part's table, and the function that yields its rows.
PARTS = {
    part.__name__: (header, part) for module in (ratios, scaling, processes, calls) for header, part in module.PARTS
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--quick", action="store_true", help="tiny inputs, to see that everything runs")
    arguments = parser.parse_args()
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    failed, last_header = [], None
    for name in arguments.only:
        header, part = PARTS[name]
        if header != last_header:
            print(f"\n| {' | '.join(header)} |\n|{' --- |' * len(header)}")
            last_header = header
        start = time.perf_counter()
        try:
            with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
                for row in part(arguments.quick):
                    print(f"| {' | '.join(map(cell, row))} |", flush=True)
        except (Exception, SystemExit):  # one absent record or tool should not cost the rest of a long run
            traceback.print_exc()
            failed.append(name)
        print(f"({name} took {time.perf_counter() - start:.0f} s)", file=sys.stderr)
    if failed:
        sys.exit(f"Not measured: {', '.join(failed)}")


def cell(value):
    if isinstance(value, str):
        return value
    return f"{value:.3g}" if value < 100 else f"{value:,.0f}"


if __name__ == "__main__":
    main()
