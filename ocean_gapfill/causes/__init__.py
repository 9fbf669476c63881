"""Which series drive which: information flows, and the graph of those that are significant."""

from ocean_gapfill.causes.flows import information_flow
from ocean_gapfill.causes.graph import causal_graph, delay_text, link_table, main_links, site_positions
from ocean_gapfill.causes.sites import open_sites

__all__ = ["causal_graph", "delay_text", "information_flow", "link_table", "main_links", "open_sites", "site_positions"]
