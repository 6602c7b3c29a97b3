"""Decodes and compares .air files with GE's own protobuf module, which shares no code with ours."""

import difflib
from pathlib import Path

from google.protobuf import text_format

from support.torch_npu import ge_ir

# GE gives these a value of its own when it loads or compiles a graph.
_OMISSIBLE = {"OpDef": {20, *range(22, 33)}, "TensorDescriptor": set(range(9, 22))}


def decode(source):
    """The ModelDef of a path, of bytes, of an esgen.Graph, or a copy of a ModelDef."""
    if isinstance(source, str | Path):
        source = Path(source).read_bytes()
    elif hasattr(source, "to_bytes"):
        source = source.to_bytes()
    elif not isinstance(source, bytes):
        source = source.SerializeToString()
    return ge_ir().ModelDef.FromString(source)


def normalised(source):
    """The ModelDef as GE's compiler has it once its loops are wired, without the fields that a writer may omit."""
    model = wired(source)
    model.ClearField("attr")
    _clear_omissible(model)
    return model


def wired(source):
    """The ModelDef after what GE's DataPass does to the subgraphs of each While, and without the marks for atc."""
    model = decode(source)
    for op in model.graph[0].op:
        op.attr.pop("_enable_storage_format_spread", None)
    graphs = {graph.name: graph for graph in model.graph}
    loops = [(op.name, list(op.subgraph_name)) for graph in model.graph for op in graph.op if op.type == "While"]
    for loop, names in loops:
        for name in names:
            _wire(graphs[name], f"{loop}_{name}/", is_body=name != names[0])
    return model


def _wire(graph, prefix, is_body):
    if any(f"_{graph.name}/" in op.name for op in graph.op):
        if graph.op[-1].name.endswith("/unused_input"):  # It only makes the pass skip a condition without inputs.
            del graph.op[-1]
        return
    if is_body and all(op.type != "Data" for op in graph.op):  # Files leave such a body to the pass.
        return
    renamed = {op.name for op in graph.op if op.type not in ("Variable", "VariableV2", "NetOutput")}
    for references in graph.input, graph.output, *(op.input for op in graph.op):
        references[:] = [prefix * (text.rpartition(":")[0] in renamed) + text for text in references]
    for op in graph.op:
        op.name = prefix * (op.name in renamed) + op.name
        if op.type == "Data":
            op.attr["_parent_node_index"].i = op.attr["index"].i
        for slot, desc in enumerate(op.input_desc if is_body and op.type == "NetOutput" else ()):
            desc.attr["_parent_node_index"].i = slot


def as_text(model):
    return text_format.MessageToString(model, print_unknown_fields=True)


def assert_same_graph(actual, expected, *, exact=False):
    """Both are anything that `decode` takes. With `exact`, no field may differ."""
    read = decode if exact else normalised
    ours, theirs = (as_text(read(source)).splitlines() for source in (actual, expected))
    if ours != theirs:
        lines = list(difflib.unified_diff(theirs, ours, "expected", "actual", n=8, lineterm=""))
        raise AssertionError("\n".join(["the graphs differ", *lines[:120]]))


def assert_same_as_ge_saved(actual, expected, *, exact=False):
    """Apart from what saving adds to a graph: the wiring of loops, and the layouts that a Conv2D is bound to."""
    models = [wired(actual), wired(expected)]
    for op in (op for model in models for op in model.graph[0].op if op.type == "Conv2D"):
        for desc in *op.input_desc[:2], *op.output_desc:
            desc.Clear()
    assert_same_graph(*models, exact=exact)


def ops_by_name(source, graph=0):
    """The OpDefs of the file's first graph, or of the one with that number."""
    return {op.name: op for op in decode(source).graph[graph].op}


def _clear_omissible(message):
    for field, value in message.ListFields():
        if field.number in _OMISSIBLE.get(message.DESCRIPTOR.name, ()):
            message.ClearField(field.name)
        elif field.message_type is not None:
            for child in _messages_in(value):
                _clear_omissible(child)


def _messages_in(value):
    if hasattr(value, "ListFields"):
        return [value]
    items = value.values() if hasattr(value, "values") else value
    return [item for item in items if hasattr(item, "ListFields")]
