"""`ge.graph`."""

from esgen import DataType, DumpFormat, Format, Node, Placement, Shape
from esgen.ge.graph.graph import Graph
from esgen.ge.graph.tensor import Tensor
from esgen.ge.graph.tensor_desc import TensorDesc

__all__ = ["DataType", "DumpFormat", "Format", "Graph", "Node", "Placement", "Shape", "Tensor", "TensorDesc"]
