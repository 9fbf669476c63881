"""Gather the report's parts, and write the page."""

import json
from os import PathLike
from typing import Any

import jinja2
import xarray as xr

from ocean_gapfill import __version__, plot
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.files.atomic import check_writable, whole_file
from ocean_gapfill.methods import Choice, resolve
from ocean_gapfill.model import Model
from ocean_gapfill.plot.traces import Trace, traces
from ocean_gapfill.record.provenance import Provenance
from ocean_gapfill.record.summary import summarise
from ocean_gapfill.report import evidence, pictures, tables, viewer, words
from ocean_gapfill.report.paragraph import Shares, methods_paragraph, references

Context = dict[str, Any]


def write_report(
    filled: xr.Dataset,
    path: str | PathLike[str],
    model: Model | None = None,
    settings: Settings | None = None,
    overwrite: bool = False,
    *,
    method: Choice | None = None,
    seed: int | None = None,
    validate: bool = True,
    title: str | None = None,
) -> None:
    """Write one HTML page, which works offline, about a result of `fill_gaps`.

    `method`, `seed` and `settings` are by default those recorded in `filled`; give `method` where it had options
    of its own. With the fitted `model`, the page shows its network too. The validation fits the record up to nine
    more times, and `validate=False` leaves it out.
    """
    check_writable(path, overwrite)
    if "gapfill_method" not in filled.attrs:
        raise InputError("A report is about a filled record, and this one is not. Pass the result of fill_gaps.")
    settings = settings or Settings.from_mapping(json.loads(filled.attrs.get("gapfill_settings", "{}")))
    method = method or filled.attrs["gapfill_method"]
    seed = int(filled.attrs["gapfill_seed"]) if seed is None else seed
    shown = traces(filled, settings)
    context: Context = {"validation": None, "no_validation": "This report was made without validation."}
    if validate:
        context |= _validation(filled, shown, method, seed, settings)
    context |= _record(filled, shown) | _causes(filled, model, seed, settings)
    context |= _summaries(filled, shown, context["validation"])
    context["cautions"] = _cautions(filled, shown, method, context["validation"])
    context["title"] = title or _attribute(filled, "title", "site_code", "platform_code", "station") or "Filled record"
    context["credit"] = _attribute(filled, "acknowledgement", "acknowledgment", "data_source", "institution", "source")
    with whole_file(path, overwrite) as partial:
        partial.write_text(_template().render(context, version=__version__), encoding="utf-8", errors="replace")


def _attribute(filled: xr.Dataset, *names: str) -> str:
    """The first of these that the file has, in any case."""
    stated = {str(name).lower(): str(value).strip() for name, value in filled.attrs.items()}
    return next((stated[name] for name in names if stated.get(name)), "")


def _record(filled: xr.Dataset, shown: list[Trace]) -> Context:
    finest = min(trace.step for trace in shown)
    first, last = min(trace.stamps[0] for trace in shown), max(trace.stamps[-1] for trace in shown)
    steps = dict.fromkeys(words.duration(step) for step in sorted(trace.step for trace in shown))
    gaps, count = tables.gaps(shown)
    return {
        "facts": [
            f"{words.moment(first, finest)} to {words.moment(last, finest)}",
            f"step of {words.listed(list(steps))}",
            f"{len(shown)} series",
            f"method: {filled.attrs['gapfill_method'].replace(',', ', ')}",
        ],
        "traces": shown,
        "shares": Shares.of(shown),
        "gap_map": pictures.gap_map(shown),
        "sections": pictures.sections(shown),
        "attractors": pictures.attractors(shown),
        "data": viewer.series_data(shown),
        "thinned": viewer.is_thinned(shown),
        "first_shown": viewer.first_shown(shown),
        "gaps": gaps,
        "gap_count": count,
        "attributes": tables.attributes(filled),
    }


def _validation(filled: xr.Dataset, shown: list[Trace], method: Choice, seed: int, settings: Settings) -> Context:
    resolve(method)  # an unknown method is the caller's mistake, and must not pass for a record that is too short
    try:
        validation = evidence.validation_of(filled, shown, method, seed, settings)
    except InputError as refusal:
        return {"no_validation": f"The fill is not validated. {refusal}"}
    return {
        "validation": validation,
        "longest_copied": evidence.SHARE / 2,
        "scores": tables.scores(validation),
        "skill": pictures.picture(plot.skill, validation.by_length),
        "coverage": pictures.picture(plot.coverage, validation.by_length),
        "skill_panels": pictures.skill_panels(validation.by_length),
    }


def _causes(filled: xr.Dataset, model: Model | None, seed: int, settings: Settings) -> Context:
    size = {"height": 4.8}
    context: Context = {"arcs": tables.arcs(model.graph) if model else []}
    if model and context["arcs"]:
        context["network"] = pictures.picture(plot.graph, model.graph, **size)
    try:
        causes = evidence.causes_of(filled, seed, settings)
    except InputError as refusal:
        return context | {"causes": None, "no_causes": f"No causes were sought. {refusal}"}
    return context | {
        "causes": causes,
        "false_discovery_rate": evidence.FALSE_DISCOVERY_RATE,
        "graph": pictures.picture(plot.graph, causes.graph, **size),
        "flow": pictures.picture(plot.flow, causes.flows, **size),
        "links": tables.links(causes.graph),
    }


def _summaries(filled: xr.Dataset, shown: list[Trace], validation: evidence.Validation | None) -> Context:
    summary = summarise(filled)
    paragraph = methods_paragraph(shown, filled.attrs, summary, validation)
    return {"summary": tables.summary(summary, shown), "paragraph": paragraph, "references": references(paragraph)}


def _cautions(
    filled: xr.Dataset, shown: list[Trace], method: Choice, validation: evidence.Validation | None
) -> list[str]:
    """What a reader of the headline figures alone would miss."""
    vague = [trace.label for trace in shown if 2 * trace.climatology.sum() > trace.estimated.sum()]
    found = {"Most estimates are hardly better than the usual cycle for": vague}
    if validation:
        found["On hidden values, linear interpolation did better for"] = validation.worse_than_linear
        found["On hidden values, the band missed over twice as often as it should for"] = validation.undercovered
        found["Some filled gaps are over twice as long as any that could be tested, in"] = validation.beyond(shown)
    cautions = [f"{text} {words.listed(labels)}." for text, labels in found.items() if labels]
    if validation and resolve(method) != Provenance.of(filled.attrs).methods:
        cautions.append(
            f"The validation used other options than the fill, which used {filled.attrs['gapfill_options']}."
        )
    return cautions


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ocean_gapfill.report", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {"percent": words.percent, "thousands": "{:,}".format}
    return environment.get_template("page.html")
