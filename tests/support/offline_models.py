"""Writes .om files as the source of GE's compiler does."""

import struct


def om(*models, wide=True, **changes):
    """Each model is its ModelDef and its weights. Old releases' tables are not `wide`."""
    header, body = bytearray(256), b""
    for definition, weights in models:
        parts = {2: b"tasks", 0: definition.SerializeToString(), 1: weights}
        word = "Q" if wide else "I"
        table = [struct.pack(f"<3{word}", kind, 0, len(part)) for kind, part in parts.items()]
        body += b"".join([struct.pack(f"<{word}", len(parts)), *table, *parts.values()])
    struct.pack_into("<4sII", header, 0, b"IMOD", 256, 0x20000000)
    struct.pack_into("<I", header, 156, len(models))
    struct.pack_into("<Q", header, 184, len(body) * wide)
    header[80], header[82] = changes.get("encrypted", 0), changes.get("kind", 0)
    return bytes(header) + body


def merge_weights(graph):
    """Empties the constants, and gives their bytes as one block."""
    weights = bytes(512)
    for tensor in [op.attr["value"].t for op in graph.op if op.type == "Const"]:
        tensor.desc.data_offset, tensor.desc.weight_size = len(weights), len(tensor.data)
        weights, tensor.data = weights + tensor.data, b""
    return weights


def compress(source):
    """Numbers the names and the texts of attributes, as GE does for an offline model."""
    names, texts, holds_text = [f"unused{number}" for number in range(125)], [], [False] * 125
    for op in source.graph[0].op:
        for attrs in op.attr, *(desc.attr for desc in op.output_desc):
            for name in [name for name in attrs if not name.startswith(("_input", "_output", "_ir", "_opt"))]:
                is_text = attrs[name].WhichOneof("value") == "s"
                if name not in names:
                    names.append(name)
                    holds_text.append(is_text)
                high, low = divmod(names.index(name), 127)
                numbered = attrs["\0" + chr(low + 1) + chr(high + 1) * (high > 0)]
                numbered.CopyFrom(attrs[name])
                if is_text:
                    texts.append(numbered.s)
                    numbered.i = len(texts) - 1
                del attrs[name]
    source.attr["om_compress_version"].i = 1
    for name, items in {"attr_name_enum": [name.encode() for name in names], "attr_value_enum": texts}.items():
        source.attr[name].list.s[:], source.attr[name].list.val_type = items, 1
    source.attr["attrs_use_string_value"].list.b[:], source.attr["attrs_use_string_value"].list.val_type = holds_text, 4
