"""The verb that shows the whole job on a simulated buoy."""

from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import click

import ocean_gapfill as og
from ocean_gapfill.cli import options
from ocean_gapfill.cli.display import say, say_wrapped, show
from ocean_gapfill.cli.filling import fill_one
from ocean_gapfill.cli.running import Verb, check_outputs

if TYPE_CHECKING:
    import xarray as xr

DAY = 24  # rows
OUTAGE = slice(40 * DAY, 61 * DAY)
DRAWN = "wave_height"
OUTPUTS = {
    "record": "simulated_buoy.nc",
    "result": "filled.nc",
    "report": "report.html",
    "silent_record": "silent_buoy.nc",
    "reference": "simulated_reanalysis.nc",
    "picture": "outage.png",
}


@click.command(cls=Verb)
@options.output("Folder for the records and the results.  [default: demo, or demo-2 ...]", required=False)
@options.seed
@options.overwrite
def demo(output: Path | None, seed: int, overwrite: bool) -> None:
    """Fill a simulated buoy, and compare with the truth."""
    from ocean_gapfill.batch import make_folder
    from ocean_gapfill.simulation import simulate_buoy

    folder = output or (Path("demo") if overwrite else _unused_folder())
    paths = {role: folder / name for role, name in OUTPUTS.items()}
    make_folder(folder)
    check_outputs(overwrite, **{role: (path, ()) for role, path in paths.items()})
    truth, gappy = simulate_buoy(seed)
    _fill_gaps(truth, gappy, paths, seed, overwrite)
    say()
    _fill_outage(truth, gappy, paths, seed, overwrite)


def _fill_gaps(truth: "xr.Dataset", gappy: "xr.Dataset", paths: dict[str, Path], seed: int, overwrite: bool) -> None:
    from ocean_gapfill.simulation import compare_with_truth

    say(f"Filling a simulated buoy: {gappy.sizes['time']} hours of {len(gappy)} variables, with storms and outages.")
    og.write_record(gappy, paths["record"], overwrite)
    filled = fill_one(gappy, paths["result"], paths["report"], overwrite, seed=seed)
    say()
    show(compare_with_truth(truth, filled, linear=og.fill_gaps(gappy, "linear")))
    say()
    say("rmse is the error against the simulated truth, and linear_rmse that of linear interpolation.")
    say("coverage is the share of true values inside the 95% band.")
    say(f"Wrote {paths['record']}, {paths['result']} and {paths['report']}")


def _fill_outage(truth: "xr.Dataset", gappy: "xr.Dataset", paths: dict[str, Path], seed: int, overwrite: bool) -> None:
    from ocean_gapfill.files.atomic import whole_file
    from ocean_gapfill.simulation import simulate_reanalysis, with_silence

    silent = with_silence(gappy, OUTAGE.start, OUTAGE.stop)
    reanalysis = simulate_reanalysis(truth, seed)
    say_wrapped("Now the whole buoy is silent for three weeks. A simulated reanalysis runs on.")
    og.write_record(silent, paths["silent_record"], overwrite)
    with whole_file(paths["reference"], overwrite) as temporary:
        reanalysis.to_netcdf(temporary)
    fills = {
        "From the buoy alone": og.fill_gaps(silent, seed=seed),
        "With the reanalysis": og.fill_gaps(silent, seed=seed, references=[paths["reference"]]),
    }
    for title, filled in fills.items():
        error = (filled[DRAWN] - truth[DRAWN])[OUTAGE]
        say_wrapped(f"{title}, the rmse of the wave height in those weeks is {float((error**2).mean()) ** 0.5:.2f} m.")
    _draw_outage(truth, fills, paths["picture"], overwrite)
    say(f"Wrote {paths['silent_record']}, {paths['reference']} and {paths['picture']}")


def _draw_outage(truth: "xr.Dataset", fills: dict[str, "xr.Dataset"], path: Path, overwrite: bool) -> None:
    from matplotlib.figure import Figure

    from ocean_gapfill.files.atomic import whole_file
    from ocean_gapfill.plot.style import legend_above

    shown = slice(OUTAGE.start - 5 * DAY, OUTAGE.stop + 5 * DAY)
    figure = Figure(figsize=(9, 4.6), layout="constrained")
    panels = figure.subplots(len(fills), sharex=True, sharey=True)
    for ax, (title, filled) in zip(panels, fills.items(), strict=True):
        og.plot.filled(filled.isel(time=shown), DRAWN, ax=ax)
        withheld = truth[DRAWN].where(filled[f"{DRAWN}_fill_flag"] > 0)[shown]
        true_line = ax.plot(withheld.time, withheld, ":", color="black", lw=0.8, label="simulated truth", zorder=4)
        legend_above(ax, [*ax.get_legend().legend_handles, *true_line])
        ax.get_legend().set_visible(ax is panels[0])
        ax.set_title(title, loc="left")
        ax.label_outer()
        ax.set_ylabel("wave height (m)")
    with whole_file(path, overwrite) as temporary:
        figure.savefig(temporary, format="png", dpi=100)


def _unused_folder() -> Path:
    names = (Path("demo" if number == 1 else f"demo-{number}") for number in count(1))
    return next(name for name in names if not name.exists())
