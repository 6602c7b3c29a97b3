"""`ge.es.tensor_holder`."""

from esgen import TensorHolder
