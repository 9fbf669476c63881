"""What the report computes from the observations: validation, and causes."""

from contextlib import suppress
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.causes import causal_graph, information_flow
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.runs import runs
from ocean_gapfill.cross_validation import cross_validate, worth_filling
from ocean_gapfill.plot.traces import Trace

OURS, LINEAR, BLACKOUT = "this fill", "linear", "in a blackout"
SHARE = 0.15
FALSE_DISCOVERY_RATE = 0.05
LARGE = 400_000  # values; in such a record, one round of hiding already scores tens of thousands
MOST_RESAMPLED = 40  # series; the cost of a bootstrap grows with their cube


class Validation(NamedTuple):
    own: pd.DataFrame  # on copies of the record's own gaps, all lengths together
    by_length: pd.DataFrame  # on runs, and blackouts, of ever greater length
    repeats: int

    def of(self, method: str) -> pd.DataFrame:
        """A series that changes its rate is represented by the rate with the most hidden values."""
        rows = self.own[self.own["method"] == method]
        return rows.loc[rows.groupby("variable", sort=False)["count"].idxmax()].set_index("variable")

    @property
    def hidden(self) -> int:
        return int(self.of(OURS)["count"].sum())

    @property
    def coverage(self) -> float:
        return float(np.average(self.of(OURS)["coverage"], weights=self.of(OURS)["count"]))

    @property
    def ratios(self) -> pd.Series:
        """Each series' RMSE over that of linear interpolation; undefined where that makes no error."""
        return self.of(OURS)["rmse"] / self.of(LINEAR)["rmse"].replace(0, np.nan)

    @property
    def ratio(self) -> float:
        """Their geometric mean."""
        return float(np.exp(np.log(self.ratios[self.ratios > 0]).mean()))

    @property
    def worse_than_linear(self) -> list[str]:
        return list(self.ratios.index[self.ratios > 1.05])  # less is within the noise of the test

    @property
    def undercovered(self) -> list[str]:
        ours = self.of(OURS)
        return list(ours.index[1 - ours["coverage"] > 2 * (1 - self.own.attrs["level"])])

    @property
    def worth(self) -> dict[str, dict[str, str]]:
        """Each series' verdict, when it fails alone and in a blackout."""
        verdicts = worth_filling(self.by_length[self.by_length["method"] != LINEAR]).groupby("method", sort=False)
        return {test: rows.set_index("variable")["verdict"].to_dict() for test, rows in verdicts}

    def beyond(self, shown: list[Trace]) -> list[str]:
        """The series with a filled gap of over twice the longest that was tested."""
        tested = pd.concat([self.own, self.by_length]).groupby("variable")["gap_length"].max()
        longest = {trace.label: -np.subtract(*runs(trace.estimated)).min(initial=0) for trace in shown}
        return [label for label, length in longest.items() if length > 2 * tested.get(label, 0)]


class Causes(NamedTuple):
    flows: xr.Dataset
    graph: nx.DiGraph


def validation_of(
    filled: xr.Dataset, shown: list[Trace], method: Any, seed: int, settings: Settings | None
) -> Validation:
    repeats = 1 if sum(len(trace.time) for trace in shown) > LARGE else 3
    options: dict[str, Any] = {"share": SHARE, "repeats": repeats, "seed": seed, "settings": settings}
    options |= {"level": shown[0].level, "variables": [trace.label for trace in shown]}
    both = {OURS: method, LINEAR: "linear"}
    own = cross_validate(filled, both, pattern="own", by_length=False, **options)
    by_length = [cross_validate(filled, both, pattern="runs", **options)]
    if len(shown) > 1:
        with suppress(InputError):  # the series may overlap too little for a blackout
            by_length.append(cross_validate(filled, {BLACKOUT: method}, pattern="blackouts", **options))
    return Validation(own, pd.concat(by_length, ignore_index=True), repeats)


def causes_of(filled: xr.Dataset, seed: int, settings: Settings | None) -> Causes:
    flows = information_flow(filled, settings=settings)
    resamples = 100 if flows.sizes["source"] <= MOST_RESAMPLED else 0
    rate = FALSE_DISCOVERY_RATE
    return Causes(
        flows, causal_graph(filled, false_discovery_rate=rate, resamples=resamples, seed=seed, settings=settings)
    )
