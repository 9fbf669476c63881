"""What a fit did with each series, as a result records it, so that its report can say so without the model."""

import json
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ocean_gapfill.ensemble.ensemble import Ensemble
from ocean_gapfill.record.provenance import PREFIX
from ocean_gapfill.transforms.frequencies import tides

FIT = f"{PREFIX}fit"  # the attribute: JSON, with an object for each series
LEAST_SHARE = 0.05  # at some distance into a gap; a member with less has no say in the estimates
MOST_TIDES_NAMED = 4


class FitFacts(NamedTuple):
    members: Sequence[str] = ("linear",)  # those with a say; a series with nothing to learn from gets straight lines
    cycles: Sequence[str] = ()  # of its usual course: "annual", "daily" or "inertial"
    tides: Sequence[str] = ()  # the largest constituents of its usual course
    tide_count: int = 0
    logarithm: bool = False  # it was modelled by its logarithm
    calibrated: bool = False  # its band was measured on withheld observations
    joint: bool = False  # other series of the record were in the same fit


def fit_attributes(ensembles: Sequence[Ensemble]) -> dict[str, str]:
    """A series with several sampling rates is described at the first, which is the best observed."""
    facts = {label: own for ensemble in reversed(ensembles) for label, own in _facts(ensemble)}
    defaults = FitFacts()._asdict()
    stated = {
        label: {name: value for name, value in own._asdict().items() if value != defaults[name]}
        for label, own in facts.items()
    }
    return {FIT: json.dumps(stated)}


def fit_facts(attrs: Mapping[Hashable, Any]) -> dict[str, FitFacts]:
    """By label. A result of version 0.1.0 has none."""
    return {label: FitFacts(**stated) for label, stated in json.loads(attrs.get(FIT, "{}")).items()}


def _facts(ensemble: Ensemble) -> Iterator[tuple[str, FitFacts]]:
    blend = ensemble.blend
    channels_of = dict(zip(blend.channels.columns, blend.channels.parts, strict=True)) if blend else {}
    own_series = sum(not ensemble.series[column].exogenous for column in channels_of)
    for column, series in enumerate(ensemble.series):
        if series.predictor_only:
            continue
        if blend is None or column not in channels_of:
            yield series.label, FitFacts()
            continue
        channels = channels_of[column]
        shares = blend.stacking.share[channels].max(axis=(0, 2))
        with_a_say = [index for index, share in enumerate(shares) if share >= LEAST_SHARE]
        cycles = dict.fromkeys(name for channel in channels for name in blend.anomalies.cycles.names_in(channel))
        tidal = tuple(name for name in cycles if name in tides())
        facts = FitFacts(
            members=tuple(ensemble.names[index] for index in with_a_say),
            cycles=tuple(name for name in cycles if name and name not in tidal),
            tides=tidal[:MOST_TIDES_NAMED],
            tide_count=len(tidal),
            logarithm=channels[0] in dict(blend.channels.logarithms),
            calibrated=True,
            joint=own_series > 1,
        )
        yield series.label, facts
