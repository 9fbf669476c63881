"""A methods paragraph that says what was done to this record, and cites what it used."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ocean_gapfill.cf.fill_flags import FillFlag
from ocean_gapfill.core.wording import count_of
from ocean_gapfill.record.policy import DEFAULT_RULE, Reason
from ocean_gapfill.record.reference_use import point_name
from ocean_gapfill.report.evidence import Validation
from ocean_gapfill.report.result import Counts, Result, longest_filled
from ocean_gapfill.report.words import duration, listed, percent, series_names

METHODS = {
    "dynamic": "a dynamic Gaussian Bayesian network (an extension of Li et al., 2021)",
    "regression": "Bayesian regression with autocorrelated errors",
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
NETWORKS = {"dynamic", "ifbn"}
USE_OTHER_SERIES = {*NETWORKS, "regression"}
REMOVE_CYCLES = {"dynamic", "regression", "kriging", "climatology"}
MAJOR_TIDES = ("M2", "N2", "K1", "O1")  # named where they are among a series' largest
MOST_KINDS, MOST_REASONS = 8, 3

# Keyed by the first author's name, as the text cites it.
LITERATURE = {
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


def methods_paragraph(result: Result, validation: Validation | None) -> str:
    """Each sentence is there only if it is true of this fill."""
    sentences = [*_record(result), *_screen(result), *_overrules(result)]
    if result.filled:
        sentences += [*_estimator(result), *_transforms(result), *_references(result)]
    sentences += _gaps_left(result)
    if result.filled:
        sentences += _bands(result)
    if validation:
        sentences += _validation(result, validation)
    return " ".join(sentences)


def literature(paragraph: str) -> list[str]:
    return [work for citation, work in LITERATURE.items() if citation in paragraph]


def _record(result: Result) -> Iterator[str]:
    software = f"ocean-gapfill {result.provenance.version}"
    yield f"The record holds {series_names(result.traces)}, from {result.period}, at a step of {result.steps}."
    if not result.filled:
        yield f"It was examined with {software}, and no gap was filled."
        return
    counts = Counts.of(result.traces)
    which = f"Gaps in {len(result.filled)} series"
    if len(result.filled) < len(result.traces):
        which += f", namely {series_names(result.filled)},"
    share = percent(counts.estimated / counts.total)
    yield f"{which} were filled with {software}; estimates make up {share} of all values ({counts.estimated:,})."


def _screen(result: Result) -> Iterator[str]:
    if rejected := sum(int(np.isfinite(trace.original).sum()) for trace in result.traces):
        yield f"Readings that were rejected beforehand ({rejected:,}) were treated as gaps."
    if not result.was_screened:
        return
    if not result.findings:
        yield "An automatic screen found no fault, and no observation was changed."
        return
    kinds = listed(list(dict.fromkeys(finding.kind for finding in result.findings)), MOST_KINDS)
    readings = count_of(sum(finding.readings for finding in result.findings), "reading")
    yield (
        f"An automatic screen found {count_of(len(result.findings), 'suspected fault')} ({kinds}), with {readings} in "
        "all, which were kept unchanged but left out of the fit."
    )


def _overrules(result: Result) -> Iterator[str]:
    actions = {
        "bad_periods": "rejected the readings of {}",
        "good_periods": "trusted the readings of {}, whatever the screen found",
        "leave_periods": "left the gaps of {} empty",
    }
    done = []
    for setting, action in actions.items():
        if periods := getattr(result.settings, setting):
            reasons = list(dict.fromkeys(f"“{period.reason}”" for period in periods if period.reason))
            because = f" ({listed(reasons, MOST_REASONS)})" if reasons else ""
            done.append(action.format(count_of(len(periods), "period")) + because)
    if manual := sum(int(trace.manual.sum()) for trace in result.traces):
        done.append(f"set {count_of(manual, 'value')} by hand")
    if done:
        yield f"On review we {'; we '.join(done)}."


def _estimator(result: Result) -> Iterator[str]:
    members = list(dict.fromkeys(name for _, facts in result.fits for name in facts.members))
    described = listed([METHODS.get(name, f"the method “{name}”") for name in members], len(members))
    if any(len(facts.members) > 1 for _, facts in result.fits):
        yield (
            f"The estimates are a blend of {described}, with weights for each series from the errors at observations "
            "withheld from the fit."
        )
    else:
        yield f"The estimates come from {described}{', by series' if len(members) > 1 else ''}."

    joint = {name for _, facts in result.fits if facts.joint for name in facts.members}
    if networks := joint & NETWORKS:
        is_seeded = any(
            getattr(each, "seeded", False) for each in result.provenance.methods or () if each.name in networks
        )
        seeding = "seeded by information flow between the series (Liang, 2014) and " if is_seeded else ""
        yield f"The network's arcs were {seeding}chosen by the Bayesian information criterion."
    if joint & USE_OTHER_SERIES and result.predictors:
        yield f"Other series of the record served only to inform the fill: {series_names(result.predictors)}."


def _transforms(result: Result) -> Iterator[str]:
    if logarithmic := [trace for trace, facts in result.fits if facts.logarithm]:
        yield f"Logarithms were taken of {series_names(logarithmic)}, to lessen the skew."
    removed = [facts for _, facts in result.fits if REMOVE_CYCLES & set(facts.members)]
    parts = []
    if cycles := sorted({name for facts in removed for name in facts.cycles}):
        parts.append(f"{listed(cycles)} cycles")
    if count := max((facts.tide_count for facts in removed), default=0):
        major = [name for name in MAJOR_TIDES if any(name in facts.tides for facts in removed)]
        parts.append(
            f"up to {count_of(count, 'tidal constituent')}" + (f" (including {listed(major)})" if major else "")
        )
    if parts:
        yield (
            f"Where they stood out from a series' noise, {', and '.join(parts)} were removed by harmonic regression "
            "before the fit, and restored in the estimates."
        )


def _references(result: Result) -> Iterator[str]:
    """Those that were chosen for a series that was filled."""
    filled, by_reference = {trace.label for trace in result.filled}, defaultdict(list)
    for use in result.reference_uses:
        if filled & use.gains.keys():
            by_reference[use.reference].append(use)
    described = []
    for reference, uses in by_reference.items():
        variables = listed(list(dict.fromkeys(use.variable for use in uses)))
        points = list(dict.fromkeys(filter(None, (point_name(use.latitude, use.longitude) for use in uses))))
        where = "" if not points else f" at {points[0]}" if len(points) == 1 else f" at {len(points)} points"
        described.append(f"{reference} ({variables}{where})")
    if described:
        yield (
            f"Series from outside the record served as predictors, chosen by their gain on withheld stretches: "
            f"{listed(described, len(described))}."
        )


def _gaps_left(result: Result) -> Iterator[str]:
    """The rules that did leave something. Periods left on review are told with the review."""
    rules = {
        Reason.MAX_GAP: f"Gaps longer than {result.provenance.max_gap} were left empty.",
        Reason.POORLY_KNOWN: DEFAULT_RULE,
        Reason.EDGE: "Nothing was estimated before a series' first observation or after its last.",
        Reason.NOT_ESTIMATED: "The series of one instrument were left empty together, as were any that had nothing "
        "to be estimated from.",
    }
    applied = set(result.left.values())
    yield from (rule for reason, rule in rules.items() if reason in applied)
    if unobserved := [trace for trace in result.traces if not trace.observed.any()]:
        yield f"With no observation at all, {series_names(unobserved)} stayed empty."
    if extrapolated := sum(int((trace.flag == FillFlag.EXTRAPOLATED).sum()) for trace in result.filled):
        yield f"Of the estimates, {extrapolated:,} lie before a series' first observation or after its last."
    counts = Counts.of(result.traces)
    if counts.empty:
        yield f"In all, {percent(counts.empty / counts.total)} of the values remain empty."


def _bands(result: Result) -> Iterator[str]:
    yield (
        "Each estimate is flagged, and has a standard error (the root of its mean squared error; Lepot et al., 2017) "
        f"and a {result.traces[0].band_name}."
    )
    if any(facts.calibrated for _, facts in result.fits):
        yield (
            "Both were calibrated on observations withheld from the fit: the size of the errors by regression on the "
            "distance into the gap and the conditions around it, and the band by their quantiles."
        )


def _validation(result: Result, validation: Validation) -> Iterator[str]:
    band = result.traces[0].band_name
    without_references = ", and without the series from outside the record" if result.lacks_references else ""
    rounds = f", in each of {validation.rounds} rounds" if validation.rounds > 1 else ""
    observed = sum(int(trace.observed.sum()) for trace in result.filled)
    share = validation.overall.count / validation.rounds / observed
    yield (
        f"For validation, {percent(share, 0)} of the filled series' observations were hidden in gaps like those that "
        f"were filled{rounds}, and the method was fitted again without them{without_references}."
    )
    outcomes = [f"the {band} held {percent(validation.overall.coverage)} of them"]
    if ratios := [score.ratio for score in validation.scores.values() if score.ratio > 0]:
        spread = f"geometric mean over series; range {min(ratios):.2f} to {max(ratios):.2f}"
        across = f" ({spread})" if len(ratios) > 1 else ""
        outcomes.append(
            f"the root mean squared error was {validation.overall.ratio:.2f} times that of linear interpolation or "
            f"of the mean cycle, whichever was smaller{across}"
        )
    yield f"On {count_of(validation.overall.count, 'hidden value')}, {', and '.join(outcomes)}."
    unrepresented, share_beyond = validation.unrepresented(result.filled)
    if unrepresented:
        longest = duration(max(longest_filled(trace) * trace.step for trace in unrepresented))
        yield (
            f"These figures do not cover the longest filled gaps, of up to {longest}, which hold "
            f"{percent(share_beyond, 0)} of the estimates."
        )
    yield "Because storms cause outages, errors in the real gaps may be larger."
