import itertools

import networkx as nx
import numpy as np
import pytest
from matplotlib.text import Annotation

import ocean_gapfill as og
from ocean_gapfill.plot.network import graph, sites


def chain(nodes):
    network = nx.DiGraph(false_discovery_rate=0.05)
    network.add_nodes_from(nodes.items())
    for index, pair in enumerate(itertools.pairwise(nodes)):
        network.add_edge(
            *pair, strength=0.5 - index / 100, delay=2, delay_hours=48.0, sign=(-1) ** index, stability=0.5
        )
    return network


def arrows(ax):
    return [text for text in ax.texts if isinstance(text, Annotation) and text.arrow_patch]


def test_a_string_is_drawn_from_the_surface_down():
    ax = graph(chain({f"T{depth}": {"depth": depth} for depth in (100, 5, 500, 25)}))
    names = sorted(
        (text for text in ax.texts if text.get_text().startswith("T")), key=lambda text: -text.get_position()[1]
    )
    assert [text.get_text() for text in names] == ["T5", "T25", "T100", "T500"]
    assert [text.get_text() for text in ax.texts].count("2 d") == 3


def test_among_many_series_no_name_is_covered():
    ax = graph(chain({f"a_rather_long_name[station={index}]": {} for index in range(21)}))
    ax.figure.canvas.draw()
    boxes = [
        each.get_window_extent()
        for each in (ax.get_legend(), *ax.texts)
        if "rather" in str(each) or each is ax.get_legend()
    ]
    assert len(boxes) == 22
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))
    assert all(ax.figure.bbox.contains(*corner) for box in boxes for corner in box.get_points())


def test_links_are_drawn_on_the_sites_positions_across_the_date_line():
    places = {"A": 165.0, "B": -170.0, "C": -155.0}
    network = chain(
        {name: {"variable": "sst", "site": name, "latitude": 2.0, "longitude": x} for name, x in places.items()}
    )
    ends = [(arrow.xyann, arrow.xy) for arrow in arrows(sites(network))]
    np.testing.assert_allclose(ends, [[(165, 2), (190, 2)], [(190, 2), (205, 2)]])
    with pytest.raises(og.InputError, match="no variable 'wind'"):
        sites(network, "wind")
    with pytest.raises(og.InputError, match="no two sites"):
        sites(chain({"a": {}, "b": {}}))


def test_a_delay_that_many_links_share_is_left_to_the_key():
    ax = graph(chain({f"T{depth}": {"depth": depth} for depth in range(12)}))
    assert "2 d" not in [text.get_text() for text in ax.texts]
    assert "delay 2 d unless marked" in [text.get_text() for text in ax.get_legend().texts]


def test_a_negative_number_of_links_is_refused():
    with pytest.raises(og.InputError, match="number of links"):
        graph(chain({"a": {}, "b": {}}), most_links=-1)
