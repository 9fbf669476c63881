"""Fill providers' NetCDF files, and list the high-priority CF findings that a result has and its input has not.

It needs the IOOS compliance-checker, which may live in an environment of its own.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import ocean_gapfill as og
from ocean_gapfill.files.signatures import Format, format_of


def findings(path: Path, checker: str, test: str) -> set[str]:
    report = subprocess.run([checker, "--test", test, "--format", "json", "-o", "-", path], capture_output=True).stdout
    results = json.loads(report)[test]["high_priorities"]
    messages = [message for result in results if result["value"][0] < result["value"][1] for message in result["msgs"]]
    # The checker prints sets of dimensions in no fixed order.
    return {re.sub(r"(?<=\()[^()]*(?=\))", lambda m: ", ".join(sorted(m[0].split(", "))), each) for each in messages}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--checker", default="compliance-checker")
    parser.add_argument("--test", default="cf:1.11")
    args = parser.parse_args()
    total = 0
    for path in args.files:
        is_netcdf = format_of(path) is Format.NETCDF
        before = findings(path, args.checker, args.test) if is_netcdf else set()
        with tempfile.TemporaryDirectory() as folder:
            result = Path(folder, "filled.nc")
            og.write_record(og.fill_gaps(og.open_record(path), "linear", n_samples=2), result)
            added = findings(result, args.checker, args.test) - before
        total += len(added)
        print(f"{path.name}: {len(before)} before, {len(added)} added", *sorted(added), sep="\n    ", flush=True)
    sys.exit(total > 0)


if __name__ == "__main__":
    main()
