"""`ge.graph.tensor_desc`."""

import esgen
from esgen import Shape
from esgen.ge._look_alike import LookAlike, Uncopyable


class TensorDesc(Uncopyable, esgen.TensorDesc, metaclass=LookAlike):
    """A tensor's type, layout and shape."""

    __slots__ = ()
