"""A case with fixed shapes as a graph of one node."""

from esgen.optools.singleop.graph import to_graph

__all__ = ["to_graph"]
