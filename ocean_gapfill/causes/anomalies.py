"""A record's series as the search for causes sees them: real numbers, without their cycles, on a grid for each rate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from ocean_gapfill.causality.grids import Grid, joined
from ocean_gapfill.causality.links import Columns
from ocean_gapfill.causality.readings import find_derived, find_readings
from ocean_gapfill.causes.sites import Site, labelled_by_site, sites_within
from ocean_gapfill.cf.limits import check_grid
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.labels import choose_series
from ocean_gapfill.core.panel import Panel, Series
from ocean_gapfill.physics.ties import Density, find_ties
from ocean_gapfill.record import Record, read_record
from ocean_gapfill.references.positions import position_of
from ocean_gapfill.transforms.channels import real_channels
from ocean_gapfill.transforms.cycles import fit_cycles

Data = xr.Dataset | xr.DataArray | Record | dict[str, xr.Dataset]


@dataclass(frozen=True)
class Anomalies:
    """The series are numbered by their place in `series`. The tables go by label."""

    records: list[Record]
    series: list[Series]
    sites: dict[str, Site]
    own_panels: dict[str, Panel]  # where each series is a target
    represented_by: dict[str, str]  # for copies and derived series
    grids: list[Grid]

    @classmethod
    def of(
        cls, data: Data, settings: Settings | None, variables: Sequence[str] | None, remove_cycles: bool
    ) -> "Anomalies":
        records, panels_by_site, sites = _read(data, settings)
        panels = [panel for own in panels_by_site for panel in own]
        known = list({series.label: series for panel in panels for series in panel.series}.values())
        result = cls(records, choose_series(known, variables), sites, _own_panels(panels), {}, [])
        wanted = {id(result.own_panels[label]) for label in result.labels}
        grids = [[result._grid(each, remove_cycles) for each in own if id(each) in wanted] for own in panels_by_site]
        if len(grids := [own for own in grids if own]) == 1:
            return replace(result, grids=grids[0])
        flat = [grid for own in grids for grid in own]
        span = max(grid.end for grid in flat) - min(grid.start for grid in flat)
        check_grid(int(span / min(grid.step for grid in flat)), len(result.series))
        return replace(result, grids=joined(grids))

    @property
    def labels(self) -> list[str]:
        return [series.label for series in self.series]

    def _grid(self, whole: Panel, remove_cycles: bool) -> Grid:
        """One panel's chosen series. What represents its copies and derived series is noted on the way."""
        number = {label: index for index, label in enumerate(self.labels)}
        chosen = [column for column, label in enumerate(whole.labels) if label in number]
        panel = replace(whole, values=whole.values[:, chosen], series=tuple(whole.series[i] for i in chosen))
        channels = real_channels(_from_usual_direction(panel))
        values = channels.values - (fit_cycles(channels).evaluate(channels) if remove_cycles else 0.0)
        # The channels are the plain series, then the directions' sines, then their cosines.
        plain, directions = ([each for each in panel.series if each.circular == kind] for kind in (False, True))
        labels = [each.label for each in (*plain, *directions, *directions)]

        one_column_each = replace(panel, values=values[:, : len(chosen)], series=(*plain, *directions))
        sites = {label: site.name for label, site in self.sites.items()}
        readings = find_readings(one_column_each, sites)
        # A reading at another rate is no stand-in: it would be a target on another grid.
        copies = {
            copy: kept
            for copy, kept in readings.represented_by.items()
            if self.own_panels[copy] is self.own_panels[kept]
        }
        derived = _derived(panel, sites)
        self.represented_by.update(
            {label: by for label, by in (derived | copies).items() if self.own_panels[label] is whole}
        )

        # A slower series was interpolated onto this grid from its next reading too, which is not yet the past.
        latency = {}
        for column, label in enumerate(labels):
            rows = round(self.own_panels[label].step / whole.step) - 1
            if rows > 0 and channels.series[column].predictor_only:
                values[:, column] = np.r_[np.full(rows, np.nan), values[:, column]][: len(values)]
                latency[number[label]] = rows

        columns = Columns(
            series=np.array([number[label] for label in labels]),
            group=np.array([number[readings.group[label]] for label in labels]),
            is_target=np.array([self.own_panels[label] is whole for label in labels]),
            is_derived=np.array([label in derived for label in labels]),
            is_copy=np.array([label in copies for label in labels]),
        )
        return Grid(values, whole.start, whole.step, columns, latency)


def _read(data: Data, settings: Settings | None) -> tuple[list[Record], list[Sequence[Panel]], dict[str, Site]]:
    """The records, the panels of each, and the site of each series where there are several."""
    by_site = data if isinstance(data, dict) else {"": data}
    if not by_site:
        raise InputError("No site is given. Give a Dataset, or one for each site's name.")
    records = [read_record(ds, settings) for ds in by_site.values()]
    if len(records) == 1:
        return records, [records[0].panels], sites_within(records[0])
    if len({(record.panels[0].dated, record.panels[0].year) for record in records}) > 1:
        raise InputError("The sites' times do not share a calendar. Give them all dates in the same one.")
    panels: list[Sequence[Panel]] = []
    sites: dict[str, Site] = {}
    for name, record in zip(map(str, by_site), records, strict=True):
        panels.append([labelled_by_site(panel, name) for panel in record.panels])
        within, site = sites_within(record), Site(name, position_of(record.dataset))
        for plain, labelled in zip(record.panels, panels[-1], strict=True):
            sites |= {new: within.get(old, site) for old, new in zip(plain.labels, labelled.labels, strict=True)}
    return records, panels, sites


def _derived(panel: Panel, sites: dict[str, str]) -> dict[str, str]:
    """What each derived series is computed from. The equation of state shows a density that rounding would hide."""
    densities = [[panel.labels[i] for i in tie.columns[:3]] for tie in find_ties(panel) if isinstance(tie, Density)]
    pairs = find_derived(panel, sites) | {density: (first, second) for first, second, density in densities}
    return {label: " and ".join(pair) for label, pair in pairs.items()}


def _from_usual_direction(panel: Panel) -> Panel:
    """Each direction measured from its own mean, so that no result depends on where north lies."""
    values = panel.values.copy()
    for series, column in zip(panel.series, values.T, strict=True):
        if series.circular:
            column -= np.angle(np.nansum(np.exp(1j * np.radians(column))), deg=True)
    return panel.with_values(values)


def _own_panels(panels: Sequence[Panel]) -> dict[str, Panel]:
    """The panel of each series' own rate, or the one with most of it if that changed."""
    claims = [
        (not series.predictor_only, np.isfinite(values).sum(), index, series.label)
        for index, panel in enumerate(panels)
        for series, values in zip(panel.series, panel.values.T, strict=True)
    ]
    return {label: panels[index] for *_, index, label in sorted(claims)}
