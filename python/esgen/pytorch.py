"""Writes what PyTorch needs for a custom operator: its op-plugin entry, Meta function and torchair converter."""

from esgen.optools.pytorch.binding import Binding
from esgen.optools.pytorch.drift import find_drift
from esgen.optools.pytorch.op_plugin import merge_entries
from esgen.optools.pytorch.python_source import converter_source, meta_source
from esgen.optools.pytorch.spec import read_bindings

__all__ = ["Binding", "converter_source", "find_drift", "merge_entries", "meta_source", "read_bindings"]
