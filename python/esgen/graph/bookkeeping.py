"""Attributes that say where a node or a tensor came from, or repeat what the graph says. They change no result."""

from __future__ import annotations

from esgen.graph.binding import neutral_attrs
from esgen.graph.graph import Node

BOOKKEEPING_ATTRS = frozenset(
    {
        # GE writes these.
        "_datadump_original_op_names",
        "_datadump_original_op_types",
        "_inner_net_output",
        "_is_unfed_optional",
        "is_input_const",
        "pass_name",
        "true_branch_stream",
        # torchair writes these.
        "_fx_tensor_name",
        "_input_placements",
        "_inputs_all_sym",
        "_meta",
        "_output_dtypes",
        "_readable_value",
        "input_layout_info",
        "output_layout_info",
    }
)

# GE's ONNX parser writes these on each convolution and matrix product. Only a model that sets them has other values.
_PARSER_DEFAULTS = {"enable_uncache": (0,), "fixed_shift_value": (0, 42)}


def needless_attrs(node: Node) -> frozenset[str]:
    """The bookkeeping, and what an importer or a later release added to this node with its default value."""
    defaults = [
        name for name, values in _PARSER_DEFAULTS.items() if node.has_attr(name) and node.get_attr(name) in values
    ]
    repeats_descriptor = ["data_type"] if node.type == "Data" else []
    return BOOKKEEPING_ATTRS.union(neutral_attrs(node), defaults, repeats_descriptor)
