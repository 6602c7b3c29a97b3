"""`es_<Op>_c.h`, `es_<Op>.cpp` and `es_<module>_ops_c.h`: a descriptor and a function that packs its arguments."""

from __future__ import annotations

from zlib import crc32

from gen_esb.emit import headers
from gen_esb.emit.descriptor import describe
from gen_esb.emit.module import Module
from gen_esb.emit.rendering import render
from gen_esb.schema.model import Operator
from gen_esb.signatures import c
from gen_esb.signatures.c_macros import macro_guard
from gen_esb.signatures.layout import Role


def emit(module: Module) -> dict[str, str]:
    declarations, sources = {}, {}
    for op in module.operators:
        stem = module.stems[op.name]
        function = c.signature(op, module.stems)
        prototype = str(function)
        fields = [name for output in function.outputs for name in (output.name, output.count) if name]
        macros = macro_guard([*[name for argument in function.arguments for name in argument.names], *fields])
        link_name = _link_name(op, prototype, fields)
        declarations[f"{stem}_c.h"] = render(
            "c/op.h.j2",
            guard=module.guard(f"_OP_{op.name}_H_"),
            link_name=link_name,
            versioned=module.versioned_on_cann,
            prototype=prototype,
            macros=macros,
            struct=function.struct,
            outputs=function.outputs,
        )
        builder, values = _pack(function)
        sources[f"{stem}.cpp"] = render(
            "c/op.cpp.j2",
            op=op.name,
            stem=stem,
            descriptor=describe(op),
            link_name=link_name,
            versioned=module.versioned_on_cann,
            prototype=prototype,
            macros=macros,
            builder=builder,
            values=values,
            result_count=len(op.outputs) or 1,
            result=_result(function),
        )
    return headers.complete(declarations, module, "_c.h", "_OPS_H_") | sources


def _link_name(op: Operator, prototype: str, fields: list[str]) -> str:
    """A call must never reach another library's version that has other parameters, or omits other defaults."""
    defaults = [ascii(attr.default) for attr in op.attrs]
    return f"Es{op.name}.v{crc32(' '.join([prototype, *fields, *defaults]).encode()):08x}"


def _pack(function: c.Signature) -> tuple[str, list[str]]:
    """EsgenAddNode's `builder` and `args`."""
    builder, values = "nullptr", {}
    for argument in function.arguments:
        if argument.slot.role is Role.BUILDER:
            builder = argument.slot.name
        else:
            values[argument.slot.arg_index] = argument.passing.value % argument.names
    return builder, [values[index] for index in range(len(values))]


def _result(function: c.Signature) -> str:
    if not function.struct:
        return "esgen_out[0].tensor"
    fields = [
        f"esgen_out[{index}].tensors, esgen_out[{index}].count" if output.count else f"esgen_out[{index}].tensor"
        for index, output in enumerate(function.outputs)
    ]
    return "{" + ", ".join(fields) + "}"
