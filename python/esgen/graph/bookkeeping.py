"""Attributes that say where a node or a tensor came from, or repeat what the graph says. They change no result."""

BOOKKEEPING_ATTRS = frozenset(
    {
        # GE writes these.
        "_datadump_original_op_names",
        "_datadump_original_op_types",
        "_is_unfed_optional",
        "is_input_const",
        "pass_name",
        "true_branch_stream",
        # torchair writes these.
        "_fx_tensor_name",
        "_meta",
        "_readable_value",
    }
)
