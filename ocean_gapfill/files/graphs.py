"""Graphs as GraphML and DOT, and a discrete network as BIF."""

import re
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import quote

import networkx as nx

from ocean_gapfill.core.errors import InputError
from ocean_gapfill.files.atomic import whole_file


def write_graph(graph: nx.DiGraph, path: str | PathLike[str], overwrite: bool = False) -> None:
    """Write a graph, with the attributes of its nodes and links.

    Parameters
    ----------
    graph : networkx.DiGraph
        A causal graph, or a model's `graph`.
    path : path
        Ends in .graphml (for Gephi, Cytoscape and networkx), or in .dot or .gv (for Graphviz).
    overwrite : bool
        Replace a file that exists.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_graph(nx.DiGraph([("wind", "waves")]), f"{folder}/links.graphml")
    ...     list(nx.read_graphml(f"{folder}/links.graphml").edges)
    [('wind', 'waves')]
    """
    writer = _WRITERS.get(Path(path).suffix.lower())
    if writer is None:
        raise InputError(f"{path} names no format of graph. End it in one of: {', '.join(_WRITERS)}.")
    plain = nx.DiGraph(**graph.graph)
    for node, attributes in graph.nodes(data=True):
        plain.add_node(_printable(node), **_writable(attributes))
    for source, target, attributes in graph.edges(data=True):
        plain.add_edge(_printable(source), _printable(target), **_writable(attributes))
    with whole_file(path, overwrite) as partial:
        writer(plain, partial)


def _writable(attributes: dict[str, Any]) -> dict[str, Any]:
    """Neither format has a type for a list, such as of lags."""
    values = {key: " ".join(map(str, each)) if isinstance(each, tuple) else each for key, each in attributes.items()}
    return {key: _printable(each) if isinstance(each, str) else each for key, each in values.items()}


def _printable(name: object) -> str:
    """Control characters are spelt out, for XML cannot hold them."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in str(name))


def _write_dot(graph: nx.DiGraph, path: Path) -> None:
    """Everything is quoted: pydot would read a colon in a name as a port, and <...> as markup."""

    def quoted(value: object) -> str:
        return '"' + str(value).replace("\\", "\\\\").replace('"', '\\"') + '"'

    def listed(attributes: dict[str, Any]) -> str:
        return ", ".join(f"{quoted(key)}={quoted(value)}" for key, value in attributes.items())

    lines = []
    for node, attributes in graph.nodes(data=True):
        values = [f"label={quoted(node.replace('&', '&amp;'))}", listed(attributes)]
        lines.append(f"{quoted(node)} [{', '.join(filter(None, values))}]")
    for source, target, attributes in graph.edges(data=True):
        lines.append(f"{quoted(source)} -> {quoted(target)} [{listed(attributes)}]")
    path.write_text("digraph {\n" + "".join(f"  {line};\n" for line in lines) + "}\n", encoding="utf-8")


_WRITERS = {".graphml": nx.write_graphml, ".dot": _write_dot, ".gv": _write_dot}


def write_bif(network: Any, path: str | PathLike[str], overwrite: bool = False) -> None:
    """Write the pgmpy model of a fitted `ifbn` as BIF.

    BIF's names are plain words, so `T[depth=25]` becomes `T_depth_25`. Each variable's properties hold its `label`
    and `units`, percent-encoded, and the `edges` of its intervals.

    Parameters
    ----------
    network : pgmpy.models.DiscreteBayesianNetwork
        From `fit(ds, method="ifbn").to_pgmpy()`.
    path : path
        The file to write.
    overwrite : bool
        Replace a file that exists.
    """
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork
    from pgmpy.readwrite import BIFWriter

    if not isinstance(network, DiscreteBayesianNetwork):
        raise InputError("BIF holds discrete networks only. Give fit(ds, method='ifbn').to_pgmpy().")
    word = _words(list(network.nodes))
    plain = DiscreteBayesianNetwork([(word[source], word[target]) for source, target in network.edges])
    plain.name = "ifbn"
    for label, attributes in network.nodes(data=True):
        cpd, edges = network.get_cpds(label), " ".join(map(str, attributes["edges"]))
        plain.add_node(word[label])
        properties = {"label": quote(label, safe=""), "units": quote(attributes["units"], safe=""), "edges": edges}
        plain.nodes[word[label]].update({key: f'"{value}"' for key, value in properties.items()})
        states = {word[name]: cpd.state_names[name] for name in cpd.variables}
        child, *parents = states
        plain.add_cpds(TabularCPD(child, cpd.variable_card, cpd.get_values(), parents, cpd.cardinality[1:], states))
    with whole_file(path, overwrite) as partial:
        BIFWriter(plain).write(partial)


_BIF_KEYWORDS = {"network", "variable", "probability", "property", "type", "discrete", "table", "default"}


def _words(labels: list[str]) -> dict[str, str]:
    """A plain word for each label. Readers ignore case, so the words must differ in more than that."""
    words, taken = {}, set(_BIF_KEYWORDS)
    for label in labels:
        word = re.sub(r"[^A-Za-z0-9]+", "_", label).strip("_")
        word = word if word[:1].isalpha() else f"x{word}"
        while word.lower() in taken:
            word += "_"
        words[label] = word
        taken.add(word.lower())
    return words
