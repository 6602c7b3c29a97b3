"""`ge.graph.node`."""

from esgen import Node
