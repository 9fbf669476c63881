"""Fit a model to a record, and fill the record's gaps."""

import logging
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf.inputs import Data, like_input
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.checks import check_seed
from ocean_gapfill.core.panel import Fill, Panel
from ocean_gapfill.ensemble.ensemble import fit_ensemble
from ocean_gapfill.methods import AUTO, BASELINES, Bridge, Choice, Dynamic, Kriging, PhaSpaSto, resolve
from ocean_gapfill.model import Duration, FillOptions, Model
from ocean_gapfill.record import Record, read_record
from ocean_gapfill.record.findings import findings_table
from ocean_gapfill.record.provenance import options_text
from ocean_gapfill.record.reference_use import ReferenceUse
from ocean_gapfill.record.silences import without_silences
from ocean_gapfill.references import Given, References, open_references
from ocean_gapfill.screen.screening import Screening, screen_together


def fit(
    ds: Data, method: Choice = "auto", *, settings: Settings | None = None, seed: int = 0, references: Given = None
) -> Model:
    """Learn from a record how to fill it, or a later record of the same site.

    Parameters
    ----------
    ds
        The record. Readings that `find_faults` doubts are not learned from.
    method
        A name, an options object such as `methods.IFBN(states=8)`, or a list of those, which is blended.
    settings
        What you know of the record.
    seed
        Fixes every random choice.
    references
        As for `fill_gaps`. A model that chooses series from them needs the same again to fill.

    Returns
    -------
    Model
        To fill with, inspect and save.

    Examples
    --------
    >>> fit(xr.DataArray([1.0, 2.0, 4.0, 3.0], {"time": range(4)}, name="sst"), "linear")
    <Model linear of 1 series>
    """
    record = read_record(ds, settings)
    screenings, uses = _offered(references, record, method).inform_all(screen_together(record.panels))
    return _learn(screenings, method, seed, uses)


def fill_gaps(
    ds: Data,
    method: Choice = "auto",
    *,
    variables: Sequence[str] | None = None,
    max_gap: Duration | None = None,
    extrapolate: bool = False,
    level: float = 0.95,
    n_samples: int = 0,
    seed: int = 0,
    settings: Settings | None = None,
    references: Given = None,
) -> xr.Dataset | pd.DataFrame:
    """Fill the gaps of a record. It gives what `fit(ds, method).fill(ds)` gives, with less work.

    Parameters
    ----------
    ds
        The record: a Dataset, a DataArray, or a pandas table whose index or a column is the time. It is not changed.
    method
        A name, an options object such as `methods.IFBN(states=8)`, or a list of those, which is blended.
    variables
        The variables or series to fill. The others still inform them.
    max_gap
        Leave longer gaps empty: a duration such as "30D". By default only those are left that are both long and
        hardly better known than the usual cycle.
    extrapolate
        Also fill before a series' first observation and after its last.
    level
        The share of true values that the band should hold.
    n_samples
        The number of whole plausible records to draw.
    seed
        Fixes every random choice.
    settings
        What you know of the record.
    references
        Reanalyses, satellite grids or other stations, as a list of paths or Datasets. Those of their series that
        measurably help inform the estimates, and `references_used` says which.

    Returns
    -------
    xarray.Dataset or pandas.DataFrame
        The record with its gaps filled and its observations unchanged. Beside each filled variable `X` are
        `X_standard_error`, `X_lower`, `X_upper` and `X_fill_flag`. A pandas table comes back as a DataFrame.

    Examples
    --------
    >>> filled = fill_gaps(xr.DataArray([1.0, 2.0, float("nan"), 4.0], {"time": range(4)}, name="sst"), "linear")
    >>> filled.sst.values, filled.sst_fill_flag.values
    (array([1., 2., 3., 4.]), array([0, 0, 1, 0], dtype=int8))
    """
    options = FillOptions(variables, max_gap, extrapolate, level, n_samples, seed)
    return like_input(fit_and_fill(read_record(ds, settings), method, options, references)[1], ds)


def fit_and_fill(
    record: Record, method: Choice, options: FillOptions, references: Given = None
) -> tuple[Model, xr.Dataset]:
    """Screen a record once, and fit and fill the series that are wanted. The model serves for nothing more."""
    options.check(record)  # before the work, not after it
    record = without_silences(record, options.max_gap)
    offered = _offered(references, record, method)
    screenings = screen_together(record.panels)
    wanted = record.wanted_panels(options.variables)
    informed, uses = offered.inform_all([screenings[index] for index in wanted])
    labels = {series.label for series in record.wanted(options.variables)}
    model = _learn(informed, method, options.seed, uses, labels)
    fills: list[Fill | None] = [None] * len(screenings)
    for index, ensemble, screening in zip(wanted, model.ensembles, informed, strict=True):
        fills[index] = options.fill(ensemble, screening)
    return model, model.result(record, fills, findings_table(record, screenings), options)


def _offered(references: Given, record: Record, method: Choice) -> References:
    """A result must not name references that its method cannot have used."""
    offered, methods = open_references(references, record), resolve(method)
    others = [each for each in methods if not isinstance(each, (*BASELINES, Bridge, Kriging, PhaSpaSto))]
    if not all(isinstance(each, Dynamic) for each in others):
        return offered
    usable = offered.of_kinds(["neighbour"] if others else [])  # the network has only measurements in it
    if len(usable.origins) < len(offered.origins):
        logging.getLogger("ocean_gapfill").warning(
            "The method %s takes nothing from references%s. The default method does, and so does regression.",
            ",".join(each.name for each in methods),
            "" if others else " or neighbours",
        )
    return usable


def _learn(
    screenings: Sequence[Screening],
    method: Choice,
    seed: int,
    uses: tuple[ReferenceUse, ...],
    wanted: Collection[str] | None = None,
) -> Model:
    """A model of all series, or one that can fill just the gaps that the `wanted` ones have now."""
    check_seed(seed)
    methods = resolve(method)
    ensembles = tuple(
        fit_ensemble(each.trusted, methods, seed, None if wanted is None else _with_gaps(each.trusted, wanted))
        for each in screenings
    )
    name = "auto" if methods == AUTO else ",".join(method.name for method in methods)
    return Model(ensembles, name, options_text(methods), int(seed), tuple(each.norms for each in screenings), uses)


def _with_gaps(panel: Panel, labels: Collection[str]) -> list[int]:
    gappy = np.flatnonzero(np.isnan(panel.values).any(axis=0)).tolist()
    return [column for column in gappy if panel.series[column].label in labels]
