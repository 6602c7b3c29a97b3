"""`ge.graph`."""

from esgen import DataType, DumpFormat, Format, Node, Placement, Shape
from esgen.ge.graph.graph import Graph
from esgen.ge.graph.operator import Operator
from esgen.ge.graph.tensor import Tensor
from esgen.ge.graph.tensor_desc import TensorDesc

__all__ = [
    "DataType",
    "DumpFormat",
    "Format",
    "Graph",
    "Node",
    "Operator",
    "Placement",
    "Shape",
    "Tensor",
    "TensorDesc",
]
