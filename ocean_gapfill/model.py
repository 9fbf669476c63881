"""A fitted model: learn once, then fill, inspect and save."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf.inputs import Data, like_input
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.cf.tally import with_notes
from ocean_gapfill.core.checks import check_level, check_seed, whole_number
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.labels import listed
from ocean_gapfill.core.panel import Fill
from ocean_gapfill.ensemble.ensemble import Ensemble
from ocean_gapfill.methods.dynamic import FittedDynamic
from ocean_gapfill.methods.protocol import Network
from ocean_gapfill.record import Record, read_record
from ocean_gapfill.record.findings import FINDINGS, as_attribute, findings_table
from ocean_gapfill.record.fit_facts import fit_attributes
from ocean_gapfill.record.matching import Match, match
from ocean_gapfill.record.reference_use import ReferenceUse, as_attributes
from ocean_gapfill.record.silences import without_silences
from ocean_gapfill.references import Given, open_references
from ocean_gapfill.screen.filling import fill_screened
from ocean_gapfill.screen.screening import Norms, Screening, screen_together

if TYPE_CHECKING:
    import networkx as nx

Duration = str | float | timedelta | np.timedelta64
MOST_SAMPLED_VALUES = 500_000_000  # 4 GB


@dataclass(frozen=True)
class FillOptions:
    """The options of `fill_gaps` that say what to fill, and what to give with each estimate."""

    variables: Sequence[str] | None = None
    max_gap: Duration | None = None
    extrapolate: bool = False
    level: float = 0.95
    n_samples: int = 0
    seed: int = 0
    since: Any = None

    def check(self, record: Record) -> None:
        check_fill_options(record, self.variables, self.max_gap, self.level, self.n_samples)
        check_seed(self.seed)
        if self.since is not None:
            record.rows_since(self.since)

    def fill(self, ensemble: Ensemble, screening: Screening) -> Fill:
        return fill_screened(ensemble, screening, self.level, self.n_samples, self.seed)


@dataclass(frozen=True, repr=False)
class Model:
    """What `fit` learned of a site. `load_model` reads one that was saved.

    Attributes
    ----------
    ensembles
        The fitted methods, for each sampling rate in the record.
    method
        The names of the methods that were asked for.
    options
        The same, with their options.
    seed
        The seed of the fit.
    norms
        For each ensemble, what is usual for its series. Without them, a record is screened by its own readings.
    references
        The series that it took from references, and needs again; and the references that did not help.
    """

    ensembles: tuple[Ensemble, ...]
    method: str
    options: str
    seed: int
    norms: tuple[Norms, ...] = ()
    references: tuple[ReferenceUse, ...] = ()

    def __repr__(self) -> str:
        needed = [use.reference for use in self.references if use.variable]
        needs = f", which needs references like {listed(needed)}" if needed else ""
        return f"<Model {self.method} of {len(self._labels)} series{needs}>"

    def fill(
        self,
        ds: Data,
        *,
        variables: Sequence[str] | None = None,
        max_gap: Duration | None = None,
        extrapolate: bool = False,
        level: float = 0.95,
        n_samples: int = 0,
        seed: int | None = None,
        settings: Settings | None = None,
        references: Given = None,
        since: Any = None,
    ) -> xr.Dataset | pd.DataFrame:
        """Fill a record of the model's site, however short, without fitting again.

        Parameters
        ----------
        ds
            The record, in the model's units and time step. A variable that it lacks is one more gap, and one that
            the model does not know is passed through.
        variables, max_gap, extrapolate, level, n_samples, settings
            As for `fill_gaps`.
        seed
            Fixes the draws. By default it is the fit's.
        references
            The products or stations that the model was fitted with, for this record's time. The same variables and
            points are taken again.
        since
            A time such as "2024-06-03". The result begins there, and what comes before only informs it.

        Returns
        -------
        xarray.Dataset or pandas.DataFrame
            As from `fill_gaps`.

        Examples
        --------
        >>> from ocean_gapfill import fit
        >>> model = fit(xr.DataArray([1.0, 2.0, 4.0, 3.0], {"time": range(4)}, name="sst"), "linear")
        >>> model.fill(xr.DataArray([3.0, np.nan, 5.0], {"time": [4, 5, 6]}, name="sst")).sst.values
        array([3., 4., 5.])
        """
        seed = self.seed if seed is None else seed
        options = FillOptions(variables, max_gap, extrapolate, level, n_samples, seed, since)
        return like_input(self.fill_record(read_record(ds, settings), options, references), ds)

    def find_faults(self, ds: Data, settings: Settings | None = None) -> pd.DataFrame:
        """Find the faults of a record, however short, by what the model knows of its site.

        Parameters
        ----------
        ds, settings
            As for `fill`.

        Returns
        -------
        pandas.DataFrame
            As from `find_faults`, for the series that the model knows.
        """
        return self._screen(match(read_record(ds, settings), self.ensembles))[1]

    def fill_record(self, record: Record, options: FillOptions, references: Given = None) -> xr.Dataset:
        """`fill`, for a record that is already read."""
        record = without_silences(record, options.max_gap)
        matched = match(record, self.ensembles)
        options.check(matched.record)
        options = replace(options, variables=_known_variables(matched, options.variables))
        offered = open_references(references, record, self.references)
        screenings, findings = self._screen(matched)
        fills: list[Fill | None] = [None] * len(screenings)
        unfamiliar = []
        for index in matched.record.wanted_panels(options.variables):
            if (pairing := matched.pairings[index]) and (screening := screenings[index]):
                informed = offered.inform_as_before(screening, self.references)
                fills[index] = pairing.restored(options.fill(pairing.ensemble, informed))
                unfamiliar += [pairing.labels[column] for column in screening.beyond_usual_range()]
        notes = matched.notes
        if unfamiliar:
            notes.append(
                f"Many readings of {listed(unfamiliar)} lie outside the range that the model was fitted on, as in "
                "another season. Its estimates are less sure there; fit again on a record that includes such readings."
            )
        return with_notes(self.result(matched.record, fills, findings, options), notes)

    def result(
        self, record: Record, fills: Sequence[Fill | None], findings: pd.DataFrame, options: FillOptions
    ) -> xr.Dataset:
        """The filled record, with the attributes that say how it was made."""
        names = dict.fromkeys(name for ensemble in self.ensembles for name in ensemble.names)
        members = ",".join(names) or "linear"  # with nothing to learn from, a series gets straight lines
        provenance = {"method": self.method, "members": members, "options": self.options, "seed": int(options.seed)}
        provenance["samples"] = int(options.n_samples) or None
        filled = record.filled(
            fills, options.variables, options.max_gap, options.extrapolate, options.level, provenance, options.since
        )
        if options.since is not None:
            clock = record.timelines[0].clock
            findings = findings[clock.numbers(findings["end"].to_numpy()) >= clock.period(options.since)[0]]
        informed_by = as_attributes(self.references)
        return filled.assign_attrs({FINDINGS: as_attribute(findings)} | fit_attributes(self.ensembles) | informed_by)

    @property
    def graph(self) -> "nx.DiGraph":
        """The network that does the filling. Each arc has its `lags`, in time steps, and its `strength`."""
        import networkx as nx

        graph = nx.DiGraph()
        graph.add_nodes_from(self._labels)
        for ensemble in self.ensembles:
            # A direction's two components are one node.
            node = {f"{s.label}:{part}": s.label for s in ensemble.series if s.circular for part in ("sin", "cos")}
            filled = {series.label for series in ensemble.series if not series.predictor_only}
            encoded_together = _speeds_with_directions(ensemble)
            for network in _networks(ensemble)[:1]:
                for *ends, arc in sorted(network.graph().edges(data=True), key=lambda edge: edge[2]["strength"]):
                    source, target = (node.get(end, end) for end in ends)
                    if source != target and filled & {source, target} and {source, target} not in encoded_together:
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
        """The distribution of one series given values, or ranges, of others, in their own units. It needs `ifbn`.

        Parameters
        ----------
        target
            The label of the series that is asked for.
        given
            By label, a value or a range `(low, high)` of other series.

        Returns
        -------
        Distribution
            A `probability` for each interval from `lower` to `upper`, with the `mean` and `standard_deviation`.

        Examples
        --------
        >>> from ocean_gapfill import fit
        >>> from ocean_gapfill.simulation import simulate_buoy
        >>> model = fit(simulate_buoy(days=20)[1][["wind_speed", "wind_gust"]], "ifbn")
        >>> model.query("wind_gust", {"wind_speed": 12}).mean > model.query("wind_gust", {"wind_speed": 3}).mean
        True
        """
        able = [(member, e) for e in self.ensembles for member in e.members if hasattr(member, "query")]
        if not able:
            raise InputError(f"The method {self.method} answers no queries. Fit with method='ifbn'.")
        member, _ = max(able, key=lambda pair: any(s.label == target and not s.predictor_only for s in pair[1].series))
        return member.query(target, given or {})

    def save(self, path: str | PathLike[str], overwrite: bool = False) -> None:
        """Write the model as one NetCDF file, which `load_model` reads in this release and every later one.

        Parameters
        ----------
        path
            The file to write.
        overwrite
            Whether to replace a file that exists.

        Examples
        --------
        >>> from tempfile import TemporaryDirectory
        >>> from ocean_gapfill import fit
        >>> model = fit(xr.DataArray([1.0, 2.0, 4.0, 3.0], {"time": range(4)}, name="sst"), "linear")
        >>> with TemporaryDirectory() as folder:
        ...     model.save(f"{folder}/site.model.nc")
        """
        from ocean_gapfill.files.models import write_model

        write_model(self, path, overwrite)

    @property
    def _labels(self) -> list[str]:
        return list(dict.fromkeys(series.label for ensemble in self.ensembles for series in ensemble.series))

    def _screen(self, matched: Match) -> tuple[list[Screening | None], pd.DataFrame]:
        """The screening of each panel that the model knows, and all their findings."""
        pairings = [pairing for pairing in matched.pairings if pairing]
        norms = {id(ensemble): norms for ensemble, norms in zip(self.ensembles, self.norms, strict=False)}
        screened = iter(
            screen_together([each.panel for each in pairings], [norms.get(id(each.ensemble)) for each in pairings])
        )
        screenings = [next(screened) if pairing else None for pairing in matched.pairings]
        labels = [pairing.labels if pairing else [] for pairing in matched.pairings]
        return screenings, findings_table(matched.record, screenings, labels)


def load_model(path: str | PathLike[str]) -> Model:
    """Read a model that `Model.save` or `ocean-gapfill fit` wrote, in this release or an earlier one.

    Parameters
    ----------
    path
        The file. It holds numbers and names only, and loading it runs no code from it.

    Returns
    -------
    Model
        It fills as it did when it was saved.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from ocean_gapfill import fit
    >>> model = fit(xr.DataArray([1.0, 2.0, 4.0, 3.0], {"time": range(4)}, name="sst"), "linear")
    >>> with TemporaryDirectory() as folder:
    ...     model.save(f"{folder}/site.model.nc")
    ...     load_model(f"{folder}/site.model.nc")
    <Model linear of 1 series>
    """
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


def _known_variables(matched: Match, variables: Sequence[str] | None) -> Sequence[str] | None:
    """What to fill, of what was asked for. Only a request for nothing but new series is refused."""
    wanted = matched.record.wanted(variables)
    known = [series for series in wanted if series.label not in matched.new]
    if not known:
        raise InputError(f"The model was not fitted on {listed([each.label for each in wanted])}. Fit again.")
    if len(known) == len(wanted):
        return variables
    partly_new = {series.variable for series in wanted if series.label in matched.new}
    return list(dict.fromkeys(each.label if each.variable in partly_new else each.variable for each in known))


def _speeds_with_directions(ensemble: Ensemble) -> list[set[str]]:
    """A direction's vector is lengthened by its speed, so the two would seem linked even if they were independent.

    That is so in the dynamic network. `ifbn` takes unit vectors, and its arcs between the two are real.
    """
    if ensemble.blend is None or not any(isinstance(network, FittedDynamic) for network in _networks(ensemble)[:1]):
        return []
    channels, series = ensemble.blend.channels, ensemble.series
    pairs = zip(channels.directions, channels.speeds, strict=True)
    return [{series[direction].label, series[speed].label} for direction, speed in pairs if speed is not None]


def _networks(ensemble: Ensemble) -> list[Network]:
    return [member for member in ensemble.members if isinstance(member, Network)]
