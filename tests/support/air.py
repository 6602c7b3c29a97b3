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
    """The ModelDef without the fields that a writer may omit."""
    model = decode(source)
    model.ClearField("attr")
    _clear_omissible(model)
    return model


def as_text(model):
    return text_format.MessageToString(model, print_unknown_fields=True)


def assert_same_graph(actual, expected, *, exact=False):
    """Both are anything that `decode` takes. With `exact`, no field may differ."""
    read = decode if exact else normalised
    ours, theirs = (as_text(read(source)).splitlines() for source in (actual, expected))
    if ours != theirs:
        lines = list(difflib.unified_diff(theirs, ours, "expected", "actual", n=8, lineterm=""))
        raise AssertionError("\n".join(["the graphs differ", *lines[:120]]))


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
