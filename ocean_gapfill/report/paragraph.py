"""A methods paragraph that says what was done to this record, and cites what it used."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from ocean_gapfill.plot.traces import Trace
from ocean_gapfill.report.evidence import SHARE, Validation
from ocean_gapfill.report.words import listed, percent

METHODS = {
    "dynamic": "a dynamic Gaussian Bayesian network (an extension of Li et al., 2021)",
    "ifbn": "a discrete Bayesian network (Li et al., 2021)",
    "bridge": "multi-point fractional Brownian bridges (see Raubitzek et al., 2022)",
    "phaspasto": "fractional Brownian bridges evolved towards the smoothest phase-space path (Raubitzek et al., 2022)",
    "kriging": "kriging in time with a Matérn covariance",
    "lepot": "interpolation with the optimal weights of Lepot et al. (2017)",
    "linear": "linear interpolation",
    "nearest": "the nearest observation",
    "spline": "cubic splines",
    "pchip": "shape-preserving cubic interpolation",
    "climatology": "each series' mean and fitted cycles",
}

# Keyed by the first author's name, as the text cites it.
REFERENCES = {
    "Lepot et al.": "Lepot, M., Aubin, J.-B. and Clemens, F. H. L. R. (2017). Interpolation in time series: an "
    "introductive overview of existing methods, their performance criteria and uncertainty assessment. Water, 9(10), "
    "796. doi:10.3390/w9100796",
    "Li et al.": "Li, M., Zhang, R. and Liu, K. (2021). Evolving a Bayesian network model with information flow for "
    "time series interpolation of multiple ocean variables. Acta Oceanologica Sinica, 40(7), 249–262. "
    "doi:10.1007/s13131-021-1734-1",
    "Liang, 2014": "Liang, X. S. (2014). Unraveling the cause-effect relation between time series. Physical Review E, "
    "90(5), 052150.",
    "Raubitzek et al.": "Raubitzek, S., Neubauer, T., Friedrich, J. and Rauber, A. (2022). Interpolating strange "
    "attractors via fractional Brownian bridges. Entropy, 24(5), 718. doi:10.3390/e24050718",
}


class Shares(NamedTuple):
    """Of all the values that the filled series should have."""

    total: int
    observed: float
    estimated: float
    missing: float

    @classmethod
    def of(cls, traces: list[Trace]) -> "Shares":
        total = sum(len(trace.time) for trace in traces)
        observed, estimated = (sum(int(getattr(t, kind).sum()) for t in traces) for kind in ("observed", "estimated"))
        return cls(total, observed / total, estimated / total, (total - observed - estimated) / total)


def methods_paragraph(
    traces: list[Trace], attrs: Mapping[Hashable, Any], summary: pd.DataFrame, validation: Validation | None
) -> str:
    """`attrs` are the result's own, which say how it was made, and `summary` is its closing table."""
    shares, band = Shares.of(traces), traces[0].band_name
    rejected, outliers = summary["rejected"].sum(), summary["outliers"].sum()
    sentences = [
        *_method(len(traces), attrs),
        f"Values rejected by quality control ({rejected:,}) were treated as gaps." * bool(rejected),
        "Observations were not changed"
        + f"; suspected outliers ({outliers:,}) were flagged and informed no estimate" * bool(outliers)
        + ".",
        f"Of all values, {percent(shares.estimated)} are estimates"
        + (f" and {percent(shares.missing)} were left empty." if shares.missing else "."),
        "Each estimate is flagged, and has a standard error (the root of its mean squared error; Lepot et al., 2017) "
        f"and a {band}.",
        *(_validated(validation, band) if validation else []),
    ]
    return " ".join(filter(None, sentences))


def references(paragraph: str) -> list[str]:
    return [reference for cited, reference in REFERENCES.items() if cited in paragraph]


def _method(series: int, attrs: Mapping[Hashable, Any]) -> list[str]:
    names = dict.fromkeys(attrs["gapfill_members"].split(","))
    is_blend, has_network = len(names) > 1, bool(names.keys() & {"dynamic", "ifbn"})
    members = listed([METHODS.get(name, name) for name in names], most=len(names))
    seeding = "seeded by information flow (Liang, 2014) and " * ('"seeded": false' not in attrs["gapfill_options"])
    return [
        f"Gaps in {series} series were filled with ocean-gapfill {attrs['gapfill_version']}, "
        f"using {'a blend of ' * is_blend}{members}.",
        f"Network arcs were {seeding}chosen by the Bayesian information criterion, and parameters were fitted by "
        "expectation–maximisation." * has_network,
        "Members were kept and weighted by their errors on observations withheld from the fit." * is_blend,
    ]


def _validated(validation: Validation, band: str) -> list[str]:
    ratios = validation.ratios.dropna()
    spread = f" (geometric mean over series; range {ratios.min():.2f} to {ratios.max():.2f})" * (len(ratios) > 1)
    error = f"the root mean squared error was {validation.ratio:.2f} times that of linear interpolation{spread}, and "
    rounds = f", in each of {validation.repeats} rounds" * (validation.repeats > 1)
    return [
        f"For validation, up to {percent(SHARE, 0)} of each series was hidden in the pattern of the record's own gaps"
        f"{rounds}, and the whole procedure was repeated without those values.",
        f"On {validation.hidden:,} hidden values, {error * (validation.ratio > 0)}"
        f"the {band} held {percent(validation.coverage)} of them.",
        "Because storms cause outages, errors in the real gaps may be larger.",
    ]
