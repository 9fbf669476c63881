"""Fill the gaps of a record."""

from collections.abc import Sequence

import xarray as xr

from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.checks import check_seed
from ocean_gapfill.ensemble.ensemble import fit_ensemble
from ocean_gapfill.methods import AUTO, Choice, resolve
from ocean_gapfill.model import Duration, Model, check_fill_options
from ocean_gapfill.record import Record, read_record
from ocean_gapfill.record.provenance import options_text
from ocean_gapfill.screen.filling import screened


def fit(
    ds: xr.Dataset | xr.DataArray, method: Choice = "auto", *, settings: Settings | None = None, seed: int = 0
) -> Model:
    """Learn from a record how to fill it, or any other with the same variables and time step.

    `method` is a name, an options object such as `methods.IFBN(states=8)`, or a list of those, which is blended.
    `settings` holds what you know of the record, and `seed` fixes every random choice.
    """
    return _learn(read_record(ds, settings), method, seed)


def fill_gaps(
    ds: xr.Dataset | xr.DataArray,
    method: Choice = "auto",
    *,
    variables: Sequence[str] | None = None,
    max_gap: Duration | None = None,
    extrapolate: bool = False,
    level: float = 0.95,
    n_samples: int = 0,
    seed: int = 0,
    settings: Settings | None = None,
) -> xr.Dataset:
    """A copy of the record with its gaps filled, and an error, a band and a flag for each filled variable.

    This is `fit(ds, method).fill(ds)`, and the options are theirs.
    """
    record = read_record(ds, settings)
    check_fill_options(record, variables, max_gap, level, n_samples)  # before the work, not after it
    return _learn(record, method, seed).fill_record(record, variables, max_gap, extrapolate, level, n_samples, seed)


def _learn(record: Record, method: Choice, seed: int) -> Model:
    check_seed(seed)
    methods = resolve(method)
    ensembles = tuple(fit_ensemble(screened(panel), methods, seed) for panel in record.panels)
    name = "auto" if methods == AUTO else ",".join(method.name for method in methods)
    return Model(ensembles, name, options_text(methods), int(seed))
