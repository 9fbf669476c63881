"""The command as a process of its own: `ocean-gapfill`, or `python -m ocean_gapfill`."""

import gc

from ocean_gapfill.cli import main


def run() -> None:
    """Most of a short run is start-up and shut-down, so spare it what it does not need."""
    gc.set_threshold(200_000)  # imports make many objects, and no garbage
    try:
        main(prog_name="ocean-gapfill")
    finally:
        gc.freeze()  # the last collection would only tidy memory that is about to be returned


if __name__ == "__main__":  # Dask's workers import this module again
    run()
