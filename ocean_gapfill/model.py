"""A fitted model: learn once, then fill, inspect and save."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from os import PathLike
from typing import Any

import networkx as nx
import numpy as np
import xarray as xr

from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.checks import check_level, check_seed, whole_number
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Fill, Panel
from ocean_gapfill.ensemble.ensemble import Ensemble
from ocean_gapfill.methods.protocol import Network
from ocean_gapfill.record import Record, read_record
from ocean_gapfill.screen.filling import fill_screened

Duration = str | float | timedelta | np.timedelta64
MOST_SAMPLED_VALUES = 500_000_000  # 4 GB


@dataclass(frozen=True, repr=False)
class Model:
    """What `fit` learned, with one ensemble of methods for each sampling rate in the record."""

    ensembles: tuple[Ensemble, ...]
    method: str  # the names of the methods asked for
    options: str  # the same, with their options
    seed: int

    def __repr__(self) -> str:
        return f"<Model {self.method} of {len(self._labels)} series>"

    def fill(
        self,
        ds: xr.Dataset | xr.DataArray,
        *,
        variables: Sequence[str] | None = None,
        max_gap: Duration | None = None,
        extrapolate: bool = False,
        level: float = 0.95,
        n_samples: int = 0,
        seed: int | None = None,
        settings: Settings | None = None,
    ) -> xr.Dataset:
        """Fill a record that has the model's variables, units and time step.

        `variables` chooses what is filled; the rest still inform it. `max_gap`, such as "30D", leaves longer gaps
        empty; by default only those are left that are both long and hardly better known than the usual cycle.
        `extrapolate` also fills before a series' first observation and after its last. `level` is the share of true
        values that the band should hold, and `n_samples` the number of whole plausible records to draw, by `seed`,
        which is the fit's unless given.
        """
        record = read_record(ds, settings)
        check_fill_options(record, variables, max_gap, level, n_samples)
        seed = self.seed if seed is None else seed
        check_seed(seed)
        return self.fill_record(record, variables, max_gap, extrapolate, level, n_samples, seed)

    def fill_record(
        self,
        record: Record,
        variables: Sequence[str] | None,
        max_gap: Duration | None,
        extrapolate: bool,
        level: float,
        n_samples: int,
        seed: int,
    ) -> xr.Dataset:
        """`fill`, for a record that is already read and options that are checked."""
        self._check_series(record)
        fills = [_fill_panel(self._ensemble_for(panel), panel, level, n_samples, seed) for panel in record.panels]
        # With nothing to learn from, a series gets straight lines.
        members = ",".join(dict.fromkeys(name for ensemble in self.ensembles for name in ensemble.names)) or "linear"
        provenance = {"method": self.method, "members": members, "options": self.options, "seed": int(seed)}
        return record.filled(fills, variables, max_gap, extrapolate, level, provenance)

    @property
    def graph(self) -> nx.DiGraph:
        """The network that does the filling. Each arc has its `lags`, in time steps, and its `strength`."""
        graph = nx.DiGraph()
        graph.add_nodes_from(self._labels)
        for ensemble in self.ensembles:
            # A direction's two components are one node.
            node = {f"{s.label}:{part}": s.label for s in ensemble.series if s.circular for part in ("sin", "cos")}
            filled = {series.label for series in ensemble.series if not series.predictor_only}
            for network in _networks(ensemble)[:1]:
                for *ends, arc in sorted(network.graph().edges(data=True), key=lambda edge: edge[2]["strength"]):
                    source, target = (node.get(end, end) for end in ends)
                    if source != target and filled & {source, target}:
                        lags = {*arc["lags"], *graph.get_edge_data(source, target, {"lags": ()})["lags"]}
                        graph.add_edge(source, target, **arc | {"lags": tuple(sorted(lags))})
        return graph

    def to_pgmpy(self) -> Any:
        """The fitted network as a pgmpy model: discrete for `ifbn`, linear Gaussian for `dynamic`.

        Of a record with several sampling rates, it is the network of the rate that has the most series.
        """
        widest = max(self.ensembles, key=lambda ensemble: sum(not s.predictor_only for s in ensemble.series))
        if not (networks := _networks(widest)):
            raise InputError(f"The method {self.method} has no network here. Fit with method='dynamic' or 'ifbn'.")
        return networks[0].to_pgmpy()

    def query(self, target: str, given: Mapping[str, float | tuple[float, float]] | None = None) -> Any:
        """The distribution of one series given values, or ranges, of others, in their own units. It needs `ifbn`."""
        able = [(member, e) for e in self.ensembles for member in e.members if hasattr(member, "query")]
        if not able:
            raise InputError(f"The method {self.method} answers no queries. Fit with method='ifbn'.")
        member, _ = max(able, key=lambda pair: any(s.label == target and not s.predictor_only for s in pair[1].series))
        return member.query(target, given or {})

    def save(self, path: str | PathLike[str], overwrite: bool = False) -> None:
        """Write the model as one NetCDF file, which `load_model` reads."""
        from ocean_gapfill.files.models import write_model

        write_model(self, path, overwrite)

    @property
    def _labels(self) -> list[str]:
        return list(dict.fromkeys(series.label for ensemble in self.ensembles for series in ensemble.series))

    def _check_series(self, record: Record) -> None:
        given = {series.label: series for panel in record.panels for series in panel.series}
        known = {series.label: series for ensemble in self.ensembles for series in ensemble.series}
        if absent := [label for label in known if label not in given]:
            raise InputError(f"The record lacks {_some(absent)}, which the model was fitted on. Fit a model to it.")
        if new := [label for label in given if label not in known]:
            raise InputError(f"The model was not fitted on {_some(new)}. Drop that from the record, or fit again.")
        for label, series in given.items():
            if (series.units, series.circular) != (known[label].units, known[label].circular):
                raise InputError(
                    f"{label} is in {series.units!r} in the record, but was in {known[label].units!r} when the model "
                    "was fitted, or is a direction in only one of them. Convert it, or fit again."
                )

    def _ensemble_for(self, panel: Panel) -> Ensemble:
        wanted = {series.label for series in panel.series if not series.predictor_only} or set(panel.labels)

        def match(ensemble: Ensemble) -> tuple[bool, int]:
            shared = [series for series in ensemble.series if series.label in wanted]
            fits = len(shared) == len(wanted) and bool(np.isclose(ensemble.step, panel.step, rtol=1e-3))
            return fits, sum(2 - series.predictor_only for series in shared)

        ensemble = max(self.ensembles, key=match)
        if not match(ensemble)[0]:
            steps = (
                str(timedelta(seconds=round(86400 * s))) if panel.dated else s for s in (panel.step, ensemble.step)
            )
            raise InputError(
                "The time step of {} is {} in the record, but was {} when the model was fitted. "
                "Resample the record, or fit again.".format(_some(sorted(wanted)), *steps)
            )
        return ensemble


def load_model(path: str | PathLike[str]) -> Model:
    """Read a model that `Model.save` wrote."""
    from ocean_gapfill.files.models import read_model

    if not isinstance(model := read_model(path), Model):
        raise InputError(f"{path} holds no model. Make one with `ocean-gapfill fit`.")
    return model


def check_fill_options(
    record: Record, variables: Sequence[str] | None, max_gap: Duration | None, level: float, n_samples: int
) -> None:
    record.check_request(variables, max_gap)
    check_level(level)
    whole_number("The number of samples", n_samples, least=0)
    if n_samples > (most := MOST_SAMPLED_VALUES // max(sum(panel.values.size for panel in record.panels), 1)):
        raise InputError(f"{n_samples} samples of this record would take over 4 GB. Ask for {most} at most.")


def _fill_panel(ensemble: Ensemble, panel: Panel, level: float, n_samples: int, seed: int) -> Fill:
    """Fill a panel whose series may stand in another order than the ensemble's."""
    labels = [series.label for series in ensemble.series]
    if tuple(labels) == panel.labels:
        return fill_screened(ensemble, panel, level, n_samples, seed)
    given = dict(zip(panel.labels, zip(panel.series, panel.values.T, strict=True), strict=True))
    empty = np.full(len(panel.values), np.nan)
    series, columns = zip(*(given.get(known.label, (known, empty)) for known in ensemble.series), strict=True)
    fill = fill_screened(ensemble, replace(panel, values=np.array(columns).T, series=series), level, n_samples, seed)
    # A predictor that the ensemble lacks is never written, so any column will do for it.
    order = [labels.index(label) if label in labels else 0 for label in panel.labels]
    return Fill._make(None if part is None else part[..., order] for part in fill)


def _networks(ensemble: Ensemble) -> list[Network]:
    return [member for member in ensemble.members if isinstance(member, Network)]


def _some(labels: Sequence[str]) -> str:
    return ", ".join(labels[:4]) + (f" and {len(labels) - 4} more" if len(labels) > 4 else "")
