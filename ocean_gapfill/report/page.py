"""Gather the report's parts, and write the page."""

from os import PathLike
from typing import Any

import jinja2
import pandas as pd
import xarray as xr

from ocean_gapfill import __version__, plot
from ocean_gapfill.causes import causal_graph, main_links, site_positions
from ocean_gapfill.cf.decoding import decode
from ocean_gapfill.cf.inputs import from_pandas
from ocean_gapfill.cf.seal import sealed
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.wording import count_of
from ocean_gapfill.files.atomic import check_writable, whole_file
from ocean_gapfill.methods import METHODS, Choice, resolve
from ocean_gapfill.model import Model
from ocean_gapfill.record.provenance import Provenance
from ocean_gapfill.record.summary import summary_of
from ocean_gapfill.references import Given
from ocean_gapfill.report import evidence, review, tables, viewer, words
from ocean_gapfill.report.command import Inputs, next_command
from ocean_gapfill.report.paragraph import literature, methods_paragraph
from ocean_gapfill.report.pictures import picture
from ocean_gapfill.report.result import Counts, Result

Context = dict[str, Any]

TITLE_ATTRIBUTES = ("title", "site_code", "platform_code", "station")
CREDIT_ATTRIBUTES = ("acknowledgement", "acknowledgment", "data_source", "institution", "source")


def write_report(
    filled: xr.Dataset | pd.DataFrame,
    path: str | PathLike[str],
    model: Model | None = None,
    settings: Settings | None = None,
    overwrite: bool = False,
    *,
    method: Choice | None = None,
    seed: int | None = None,
    references: Given = None,
    validate: bool = True,
    title: str | None = None,
    inputs: Inputs | None = None,
) -> None:
    """Write one HTML page, which works offline, to review a filled record and to publish from.

    Parameters
    ----------
    filled
        A result of `fill_gaps`, fresh or read from its file.
    path
        The page to write.
    model
        The fitted model, whose network the page then shows too.
    settings, method, seed
        By default, those that `filled` records. Give `method` if it was an estimator of your own.
    overwrite
        Whether to replace an existing file.
    references
        The references of the fill, as `fill_gaps` takes them. The validation needs them, and the page draws them.
    validate
        False leaves out the tests on hidden values, which fit the record again.
    title
        The page's heading. By default, the record's own title.
    inputs
        The fill's files, as `(files, model, references)`, for the command that fills again. By default it has
        placeholders.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import ocean_gapfill as og
    >>> filled = og.fill_gaps(xr.DataArray([1, 2, None, 4, 5], {"time": range(5)}, name="sst").astype(float))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_report(filled, pathlib.Path(folder, "report.html"), title="Spring deployment")
    """
    check_writable(path, overwrite)
    filled = from_pandas(filled)
    if "gapfill_method" not in filled.attrs:
        raise InputError("A report is about a filled record, and this one is not. Pass the result of fill_gaps.")
    provenance = Provenance.of(filled.attrs)
    settings = settings or provenance.settings
    result = Result(sealed(decode(filled, settings), settings), provenance, settings, references)
    seed = provenance.seed if seed is None else seed

    context = _validation(result, method, seed) if validate else _unvalidated("It was not asked for.")
    validation = context["validation"]
    context |= _overview(result, validation) | _review(result, inputs) | _causes(result, model, seed)
    context["title"] = title or _attribute(filled, *TITLE_ATTRIBUTES) or "Filled record"
    context["data"] = viewer.page_data(result, validation) | {"settings": review.kept_settings(result)}
    with whole_file(path, overwrite) as partial:
        partial.write_text(_template().render(context), encoding="utf-8", errors="replace")


def _attribute(filled: xr.Dataset, *names: str) -> str:
    """The first of these that the file has, in any case."""
    stated = {str(name).lower(): str(value).strip() for name, value in filled.attrs.items()}
    return next((stated[name] for name in names if stated.get(name)), "")


def _validation(result: Result, method: Choice | None, seed: int) -> Context:
    made = result.provenance
    if method:
        methods = resolve(method)  # an unknown one is the caller's mistake, and must not pass for too short a record
        is_same = made.methods in (methods, None)
    elif made.methods is None and set(made.method.split(",")) - {"auto", *METHODS}:
        return _unvalidated("The fill used a method of your own. Pass it to write_report as method=.")
    else:
        methods, is_same = made.methods or resolve(made.method), made.methods is not None
    if not result.filled:
        return _unvalidated("Nothing was estimated.")
    try:
        validation = evidence.validate(result, methods, seed)
    except InputError as refusal:
        return _unvalidated(str(refusal))
    return {
        "validation": validation,
        "other_method": not is_same,
        "scores": tables.scores(result, validation),
        "lengths": tables.lengths(result, validation),
    }


def _unvalidated(reason: str) -> Context:
    return {"validation": None, "no_validation": f"There is no validation. {reason}"}


def _overview(result: Result, validation: evidence.Validation | None) -> Context:
    summary, paragraph = summary_of(result.dataset), methods_paragraph(result, validation)
    best_references, lesser_references = tables.references(result.dataset)
    return {
        "result": result,
        "credit": _attribute(result.dataset, *CREDIT_ATTRIBUTES),
        "shares": Counts.of(result.traces),
        "headline": tables.headline(result, validation),
        "cautions": _cautions(result, validation),
        "counts": tables.counts(summary),
        "remarks": summary.sentences(),
        "references": best_references,
        "lesser_references": lesser_references,
        "has_manual": any(trace.manual.any() for trace in result.traces),
        "thinned": viewer.is_thinned(result.traces),
        "first_shown": viewer.first_shown(result),
        "paragraph": paragraph,
        "literature": literature(paragraph),
        "attributes": tables.attributes(result.dataset),
    }


def _review(result: Result, inputs: Inputs | None) -> Context:
    gaps, gap_count = review.gaps(result)
    return {
        "findings": review.findings(result),
        "gaps": gaps,
        "gap_count": gap_count,
        "overrules": review.overrules(result),
        "command": next_command(result, inputs),
        "has_placeholders": inputs is None,
    }


def _causes(result: Result, model: Model | None, seed: int) -> Context:
    context: Context = {"arcs": tables.arcs(model.graph) if model else []}
    if model and context["arcs"]:
        context["network"] = picture(plot.graph, model.graph)
    try:
        graph = causal_graph(result.record, seed=seed)
    except InputError as refusal:
        return context | {"causes": None, "no_causes": f"No causes were sought. {refusal}"}
    links, main = tables.links(graph), main_links(graph).number_of_edges()
    return context | {
        "causes": graph,
        "represented": [f"{label} (see {other})" for label, other in graph.nodes(data="represented_by") if other],
        "graph": picture(plot.graph, graph) if links else None,
        "sites": picture(plot.sites, graph) if links and len(site_positions(graph)) > 1 else None,
        "links": links[:main],
        "weaker_links": links[main:],
    }


def _cautions(result: Result, validation: evidence.Validation | None) -> list[str]:
    """What a reader of the headline figures alone would miss."""
    found = {
        "Most estimates are hardly better than the usual cycle for": [
            trace for trace in result.filled if 2 * trace.climatology.sum() > trace.estimated.sum()
        ]
    }
    if validation:
        scored = validation.scored(result.filled)
        found |= {
            "On hidden values, a simple fill did better for": [trace for trace, score in scored if score.loses],
            "On hidden values, the band was too narrow for": [
                trace for trace, score in scored if score.band == evidence.TOO_NARROW
            ],
        }
        unrepresented, share = validation.unrepresented(result.filled)
        too_long = f"Gaps much longer than those behind these figures hold {words.percent(share, 0)} of the estimates."
        found[f"{too_long} Errors may be larger there, in"] = unrepresented
    return [f"{text} {words.series_names(traces)}." for text, traces in found.items() if traces]


def _template() -> jinja2.Template:
    loader = jinja2.PackageLoader("ocean_gapfill.report", "assets")
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters |= {
        "percent": words.percent,
        "significant": words.significant,
        "count_of": count_of,
        "listed": words.listed,
    }
    environment.globals |= {
        "version": __version__,
        "asset": lambda name: loader.get_source(environment, name)[0],  # as it is: not a template
    }
    return environment.get_template("page.html")
