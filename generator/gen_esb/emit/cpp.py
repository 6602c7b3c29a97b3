"""`es_<Op>.h` and `es_<module>_ops.h`: inline C++ functions over the C ones."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from gen_esb.emit import headers
from gen_esb.emit.module import Module
from gen_esb.emit.rendering import render
from gen_esb.schema.model import Operator, PortKind
from gen_esb.signatures import c, cpp
from gen_esb.signatures.c_macros import macro_guard
from gen_esb.signatures.layout import ResultKind, Role
from gen_esb.signatures.literals import block_comment


@dataclass(slots=True)
class _Function:
    parameters: str
    statements: list[str]


def emit(module: Module, overloads: Mapping[str, cpp.OverloadSet]) -> dict[str, str]:
    """An operator that has no entry in `overloads` gets its current signature alone."""
    files = {}
    for op in module.operators:
        stem = module.stems[op.name]
        current = cpp.signature(op, module.stems)
        result = _result(current)
        parameter_lists, warnings = overloads.get(op.name) or ([current.parameters], [])
        doc = "\n".join([op.doc, *(f"@warning {warning}" for warning in warnings)]).strip()
        files[f"{stem}.h"] = render(
            "cpp/op.h.j2",
            guard=module.guard(f"_OP_{op.name}_CPP_H_"),
            includes=[
                f"{stem}_c.h",
                *sorted({parameter.type.header for each in parameter_lists for parameter in each}),
            ],
            name=current.name,
            returns=current.returns,
            fields=_fields(current),
            macros=macro_guard(_names(current)),
            doc=block_comment(doc) if doc else "",
            functions=[_function(op, current, parameters, result) for parameters in parameter_lists],
        )
    return headers.complete(files, module, ".h", "_OPS_CPP_H")


def _names(current: cpp.Signature) -> list[str]:
    names = [current.name, *[parameter.name for parameter in current.parameters]]
    if current.result is not ResultKind.TENSOR:
        names += [name for output in c.outputs(current.fields) for name in (output.name, output.count) if name]
    return names


def _fields(current: cpp.Signature) -> list[str]:
    if current.result is not ResultKind.STRUCT:
        return []
    return [
        f"std::vector<EsTensorHolder> {name}" if port.kind is PortKind.DYNAMIC else f"EsTensorHolder {name}"
        for name, port in current.fields
    ]


def _result(current: cpp.Signature) -> str | None:
    """The C++ result, made from the C struct `esgen_out`. None if the C result converts by itself."""
    if current.result is ResultKind.TENSOR:
        return None
    parts = [
        f"wrap::Holders(esgen_out.{output.name}, esgen_out.{output.count})"
        if output.count
        else f"esgen_out.{output.name}"
        for output in c.outputs(current.fields)
    ]
    return parts[0] if current.result is ResultKind.LIST else "{" + ", ".join(parts) + "}"


def _function(op: Operator, current: cpp.Signature, parameters: list[cpp.Parameter], result: str | None) -> _Function:
    """An overload may lack some of the current parameters: inputs then stay unconnected, attributes default."""
    declared = {parameter.name: parameter for parameter in parameters}
    statements, arguments, builders = [], [], []
    likes: list[str] = []
    for parameter in current.parameters:
        if parameter.name in declared:
            parameter = declared[parameter.name]
        elif parameter.role is Role.ATTR:
            statements.append(str(parameter))
        else:
            arguments.append("nullptr" if parameter.role is Role.BUILDER else "ESGEN_ABSENT")
            continue
        argument = parameter.type.to_c.format(parameter.name)
        if parameter.type.may_be_number:
            arguments.append(f"esgen_in.at[{len(likes)}]")
            likes.append(argument)
        else:
            arguments.append(argument)
            if parameter.type.builder:
                builders.append(parameter.type.builder.format(parameter.name))
    if likes:
        fallbacks = f", {{{', '.join(builders)}}}" if builders else ""
        statements.append(f"const wrap::Inputs<{len(likes)}> esgen_in({{{', '.join(likes)}}}{fallbacks})")
    call = f"::Es{op.name}({', '.join(arguments)})"
    statements += [f"const auto esgen_out = {call}", f"return {result}"] if result else [f"return {call}"]
    return _Function(", ".join(map(str, parameters)), statements)
