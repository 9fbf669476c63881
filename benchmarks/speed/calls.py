"""Every public function and verb, called as users call them, on a short and a long simulated buoy."""

import io
import os
from functools import partial

import matplotlib.pyplot as plt

import ocean_gapfill as og
from benchmarks.speed.measuring import COMMAND, cpu_seconds, output_of
from ocean_gapfill.causes.sites import open_sites
from ocean_gapfill.cli import main
from ocean_gapfill.simulation import simulate_array, simulate_buoy, simulate_reanalysis

SERIES = "wave_height"
VERBS = (
    "fill buoy.nc -o filled.nc",
    "fill buoy.nc -o filled.nc --report report.html",
    "fit buoy.nc -o model.nc",
    "fill buoy.nc -o filled.csv --model model.nc",
    "fill buoy.nc -o filled.nc --reference reanalysis.nc",
    "fill buoy.nc -o filled.nc --samples 100",
    f"fill buoy.nc -o filled.nc --var {SERIES} --max-gap 2D",
    "fill buoy.csv -o filled.csv",
    "fill west.nc east.nc --each -o each --workers 1",
    "fill west.nc east.nc --array -o array --workers 1",
    "fit buoy.nc -o ifbn.nc --method ifbn --graph network.dot --bif network.bif",
    "describe buoy.nc",
    "check buoy.nc -o review.toml",
    "check buoy.nc --model model.nc",
    "gaps buoy.nc",
    "causes buoy.nc",
    "causes buoy.nc --bivariate",
    "causes buoy.nc --window 10D",
    "causes west.nc east.nc --plot map.png",
    "validate buoy.nc",
    "validate buoy.nc --method auto --pattern blackouts --repeats 1",
    f"upsample buoy.nc -o finer.nc --var {SERIES}",
)
OF_ONE_SERIES = (
    *("upsample", "time_delay", "delay_curve", "embedding_dimension", "false_neighbours"),
    *("embed", "trajectory_loss", "loss_surface"),
)
NO_WORK = {"InputError", "Model", "Settings", "methods", "plot"}  # classes and namespaces


def functions(quick):
    short, long = (_calls(days) for days in _days(quick))
    public = {*og.__all__, *(f"plot.{name}" for name in og.plot.__all__)} - NO_WORK
    if untimed := public - {name.split("(")[0] for name in short}:
        raise RuntimeError(f"Add a call of {sorted(untimed)} to this benchmark.")
    for name in short:
        short[name]()  # imports and compilation
        yield f"`{name}`", *(cpu_seconds(calls[name], patience=0.2) for calls in (short, long))


def verbs(quick):
    if untimed := main.commands.keys() - {"demo", *(verb.split()[0] for verb in VERBS)}:
        raise RuntimeError(f"Add a run of {sorted(untimed)} to this benchmark.")
    yield "`demo` (its own 90 days)", _command_seconds("demo"), ""
    columns = []
    for days in _days(quick):
        truth, gappy = simulate_buoy(seed=1, days=days)
        gappy.to_netcdf("buoy.nc")
        simulate_reanalysis(truth).to_netcdf("reanalysis.nc")
        _table(gappy).to_csv("buoy.csv")
        for path, (_, site) in zip(("west.nc", "east.nc"), simulate_array(2, days=days), strict=True):
            site.to_netcdf(path)
        columns.append([_command_seconds(verb) for verb in VERBS])
    yield from zip((f"`{verb}`" for verb in VERBS), *columns, strict=True)


def _command_seconds(line):
    """CPU time, which other work on the machine disturbs less than it does the clock."""
    before = os.times()
    output_of(*COMMAND, *line.split(), "--overwrite")
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def _table(ds):
    return ds[[name for name in ds if ds[name].ndim == 1]].to_dataframe()


def _days(quick):
    return (15, 30) if quick else (30, 365)


def _calls(days):
    truth, ds = simulate_buoy(seed=1, days=days)
    informed = partial(og.fill_gaps, ds, references=[simulate_reanalysis(truth)])
    series, model = ds[SERIES], og.fit(ds)
    filled, scores = model.fill(ds), og.cross_validate(ds, ["linear", "spline"], repeats=1)
    moving = partial(og.information_flow, ds, window="10D")
    return {
        **_file_calls(days, ds, filled, model),
        **_array_calls(days),
        "describe": partial(og.describe, ds),
        "find_faults": partial(og.find_faults, ds),
        "find_gaps": partial(og.find_gaps, ds),
        "fill_gaps": partial(og.fill_gaps, ds),
        'fill_gaps(method="ifbn,phaspasto")': partial(og.fill_gaps, ds, "ifbn,phaspasto"),
        "fill_gaps(references=[a grid])": informed,
        "references_used": partial(og.references_used, informed()),
        "fit": partial(og.fit, ds),
        "Model.fill": partial(model.fill, ds),
        "Model.fill(n_samples=20)": partial(model.fill, ds, n_samples=20),
        "Model.find_faults": partial(model.find_faults, ds),
        "Model.to_pgmpy": model.to_pgmpy,
        "Model.query": partial(og.fit(ds, "ifbn").query, SERIES, {"wind_speed": 10}),
        "cross_validate": partial(og.cross_validate, ds),
        "worth_filling": partial(og.worth_filling, scores),
        "information_flow": partial(og.information_flow, ds),
        'information_flow(window="10D")': moving,
        "causal_graph": partial(og.causal_graph, ds),
        "interpolation_uncertainty": partial(og.interpolation_uncertainty, series, sensor_error=0.04),
        **{name: partial(getattr(og, name), series) for name in OF_ONE_SERIES},
        "plot.filled": _drawn(og.plot.filled, filled, SERIES),
        "plot.gaps": _drawn(og.plot.gaps, filled),
        "plot.section": _drawn(og.plot.section, filled, "sea_temperature"),
        "plot.graph": _drawn(og.plot.graph, model.graph),
        "plot.flow": _drawn(og.plot.flow, og.information_flow(ds)),
        "plot.moving_flow": _drawn(og.plot.moving_flow, moving()),
        "plot.skill": _drawn(og.plot.skill, scores),
        "plot.coverage": _drawn(og.plot.coverage, scores),
        "plot.attractor": _drawn(og.plot.attractor, filled, SERIES),
        "plot.delay_curve": _drawn(og.plot.delay_curve, og.delay_curve(series)),
        "plot.loss_surface": _drawn(og.plot.loss_surface, og.loss_surface(series)),
    }


def _file_calls(days, ds, filled, model):
    record, table, saved = f"buoy{days}.nc", f"buoy{days}.csv", f"model{days}.nc"
    og.write_record(ds, record)
    _table(ds).to_csv(table)
    model.save(saved)
    return {
        "open_record(NetCDF)": partial(og.open_record, record),
        "open_record(CSV)": partial(og.open_record, table),
        "write_record(NetCDF)": partial(og.write_record, filled, "filled.nc", overwrite=True),
        "write_record(CSV)": partial(og.write_record, filled, "filled.csv", overwrite=True),
        "write_report": partial(og.write_report, filled, "report.html", model, overwrite=True),
        "Model.save": partial(model.save, saved, overwrite=True),
        "load_model": partial(og.load_model, saved),
        "fill_each(one file)": partial(og.fill_each, [record], "each", overwrite=True),
    }


def _array_calls(days):
    paths = [f"site{site}_{days}.nc" for site in range(4)]
    for path, (_, gappy) in zip(paths, simulate_array(len(paths), days=days), strict=True):
        gappy.to_netcdf(path)
    return {
        "fill_array(four sites)": lambda: list(og.fill_array(paths, "array", workers=1, overwrite=True)),
        "plot.sites": _drawn(og.plot.sites, og.causal_graph(open_sites(*paths))),
    }


def _drawn(plot, *arguments):
    """A picture costs little until it is rendered."""

    def draw():
        plot(*arguments).figure.savefig(io.BytesIO())
        plt.close("all")

    return draw


PARTS = [
    (("function", "a month, CPU s", "a year, CPU s"), functions),
    (("`ocean-gapfill`", "a month, CPU s", "a year, CPU s"), verbs),
]
