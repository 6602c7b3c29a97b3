"""Writes what PyTorch needs for a custom operator: its op-plugin entry, Meta function and torchair converter."""

from esgen.pytorch.binding import Binding
from esgen.pytorch.drift import find_drift
from esgen.pytorch.op_plugin import merge_entries
from esgen.pytorch.python_source import converter_source, meta_source
from esgen.pytorch.spec import read_bindings

__all__ = ["Binding", "converter_source", "find_drift", "merge_entries", "meta_source", "read_bindings"]
