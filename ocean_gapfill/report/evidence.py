"""How well the fill does on values hidden from it.

Each round of a test fits the record again, so the report makes just the two tests that its figures need: one on gaps
like those that were filled, and one on gaps of growing length.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import geometric_mean
from typing import Any, cast

import numpy as np
import pandas as pd

from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.runs import runs
from ocean_gapfill.cross_validation import cross_validate, worth_filling
from ocean_gapfill.methods import Choice
from ocean_gapfill.plot.scores import USUAL_CYCLE
from ocean_gapfill.plot.traces import Trace
from ocean_gapfill.report.result import Counts, Result

OURS, LINE = "this fill", "straight line"
TOO_NARROW = "too narrow"
SHARE = 0.15  # of each series, hidden in one round
ENOUGH_HIDDEN = 5000  # values; a small record takes more rounds to come near this, and its rounds are quick
MOST_ROUNDS = 3
CLEARLY_WORSE = 1.05  # times the alternative's error; less is within the noise of the test
BEYOND_THE_TEST = 1.5  # times the longest gap tested; nearer than that, errors differ little
TOO_MANY_MISSES = 1.5  # times as many as the band should have: a 95% band that holds under 92.5%
TOO_FEW_MISSES = 0.2  # the same: a 95% band that holds over 99%


@dataclass(frozen=True)
class Score:
    """The errors on the hidden values of one series, or of all the places of one variable."""

    count: int
    gaps: int
    bias: float
    rmse: float
    line_rmse: float
    cycle_rmse: float
    alternative: str  # the better of those two: a line suits short gaps, the cycle long ones
    ratio: float  # the error over the alternative's; undefined where that makes none
    coverage: float
    level: float

    @property
    def loses(self) -> bool:
        return self.ratio > CLEARLY_WORSE

    @property
    def band(self) -> str:
        """What is amiss with the band, if anything."""
        misses = (1 - self.coverage) / (1 - self.level)
        return TOO_NARROW if misses > TOO_MANY_MISSES else "wide" if misses < TOO_FEW_MISSES else ""


@dataclass(frozen=True)
class Validation:
    own: pd.DataFrame  # on copies of the gaps that were filled, all lengths together
    by_length: pd.DataFrame | None  # on gaps of growing length
    in_blackouts: bool  # whether those took all series at once, or one instrument at a time
    rounds: int
    level: float

    @cached_property
    def scores(self) -> dict[str, Score]:
        """By series. One that changes its rate has a row for each."""
        return {str(label): self._pooled(rows) for label, rows in self.own.groupby("variable", sort=False)}

    def scored(self, traces: list[Trace]) -> list[tuple[Trace, Score]]:
        """Those of the series that could be tested."""
        return [(trace, self.scores[trace.label]) for trace in traces if trace.label in self.scores]

    def score(self, labels: Collection[str]) -> Score | None:
        """Of several series together. Its ratio is the geometric mean of theirs, so that each counts the same."""
        scores = [self.scores[label] for label in labels if label in self.scores]
        if not scores:
            return None
        ratios = [score.ratio for score in scores if score.ratio > 0]
        alternatives = {score.alternative for score in scores}
        return replace(
            self._pooled(self.own[self.own["variable"].isin(labels)]),
            ratio=geometric_mean(ratios) if ratios else scores[0].ratio,
            alternative=alternatives.pop() if len(alternatives) == 1 else "line or cycle",
        )

    @cached_property
    def overall(self) -> Score:
        """Its count, ratio and coverage have a meaning; its errors mix units."""
        return cast(Score, self.score(list(self.scores)))

    def _pooled(self, rows: pd.DataFrame) -> Score:
        def mean(values: pd.Series) -> float:
            return float(np.average(values, weights=rows["count"]))

        rmse, line_rmse, cycle_rmse = (
            mean(rows[name] ** 2) ** 0.5 for name in ("rmse", "linear_rmse", "climatology_rmse")
        )
        return Score(
            count=int(rows["count"].sum()),
            gaps=int(rows["gaps"].sum()),
            bias=mean(rows["bias"]),
            rmse=rmse,
            line_rmse=line_rmse,
            cycle_rmse=cycle_rmse,
            alternative=LINE if line_rmse <= cycle_rmse else USUAL_CYCLE,
            ratio=rmse / (min(line_rmse, cycle_rmse) or np.nan),
            coverage=mean(rows["coverage"]),
            level=self.level,
        )

    @cached_property
    def verdicts(self) -> dict[str, pd.Series]:
        """Each series' row of `worth_filling`."""
        if self.by_length is None:
            return {}
        return {row["variable"]: row for _, row in worth_filling(self.by_length).iterrows()}

    def longest_tested(self, label: str) -> int:
        """In rows, in either test."""
        tables = [table for table in (self.own, self.by_length) if table is not None]
        return int(max(table["gap_length"][table["variable"] == label].to_numpy().max(initial=0) for table in tables))

    def unrepresented(self, traces: list[Trace]) -> tuple[list[Trace], float]:
        """The series with gaps much longer than any behind the scores, and those gaps' share of all estimates."""
        longest_copied = self.own.groupby("variable")["gap_length"].max()
        beyond = {}
        for trace in traces:
            lengths = np.diff(runs(trace.estimated), axis=0)
            beyond[trace.label] = lengths[lengths > BEYOND_THE_TEST * longest_copied.get(trace.label, 0)].sum()
        return [trace for trace in traces if beyond[trace.label]], sum(beyond.values()) / Counts.of(traces).estimated


def validate(result: Result, method: Choice, seed: int) -> Validation:
    hidden_in_a_round = SHARE * sum(trace.observed.sum() for trace in result.filled)
    rounds = int(np.clip(round(ENOUGH_HIDDEN / max(hidden_in_a_round, 1)), 1, MOST_ROUNDS))
    level = result.provenance.level
    methods = {OURS: method}
    options: dict[str, Any] = {
        "variables": [trace.label for trace in result.filled],
        "share": SHARE,
        "repeats": rounds,
        "level": level,
        "seed": seed,
        "references": result.references,
        "crps": False,
    }
    own = cross_validate(result.record, methods, pattern="own", by_length=False, **options)
    in_blackouts, by_length = _mostly_in_blackouts(result.traces), None
    with suppress(InputError):  # the series may overlap too little for a blackout
        pattern = "blackouts" if in_blackouts else "runs"
        by_length = cross_validate(result.record, methods, pattern=pattern, **options)
    return Validation(own, by_length, in_blackouts, rounds, level)


def _mostly_in_blackouts(traces: list[Trace]) -> bool:
    """Whether most estimates lie at times when no series was observed."""
    observed_times = np.unique(np.concatenate([trace.time[trace.observed] for trace in traces]))
    estimated_times = np.concatenate([trace.time[trace.estimated] for trace in traces])
    return len(traces) > 1 and bool(np.isin(estimated_times, observed_times).mean() < 0.5)
