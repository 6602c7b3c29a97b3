"""The plugin for CANN's own `ge.es`: a typed function for each operator, over one module that calls into C."""

from __future__ import annotations

from pathlib import Path

from gen_esb.emit.module import Module
from gen_esb.emit.rendering import render
from gen_esb.schema.model import Attr, Operator, Port, PortKind, Subgraph
from gen_esb.signatures import python
from gen_esb.signatures.layout import ResultKind, Role
from gen_esb.signatures.names import UsedNames

_RUNTIME = "_esgen_plugin"
_RUNTIME_SOURCE = Path(__file__).parents[1] / "templates" / "ge_plugin" / f"{_RUNTIME}.py"
# CANN's plugins export these too, and scripts that `import *` rely on it.
_CANN_NAMES = ("DataType", "Format", "Graph", "GraphBuilder", "Tensor", "TensorHolder", "TensorLike")


def emit(module: Module) -> dict[str, str]:
    files = {f"{_RUNTIME}.py": _RUNTIME_SOURCE.read_text(encoding="utf-8")}
    modules = dict.fromkeys(_CANN_NAMES, _RUNTIME)
    for op in module.operators:
        stem = module.stems[op.name]
        function = python.signature(op, module.stems)
        exports = [function.name, function.result_class] if function.result is ResultKind.STRUCT else [function.name]
        modules |= dict.fromkeys(exports, stem)
        files[f"{stem}.py"] = _operator_module(module, op, function, exports)
    files[f"es_{module.name}_ops.py"] = render("ge_plugin/aggregate.py.j2", stems=module.stems.values())
    # Kept out of the flat folder, which several modules may share.
    files[f"ge_plugin/{module.name}/__init__.py"] = render("ge_plugin/init.py.j2", module=module.name, modules=modules)
    return files


def _operator_module(module: Module, op: Operator, function: python.Signature, exports: list[str]) -> str:
    parameters = [*function.positional, *function.keyword]  # Also the order of the C function.
    names = [parameter.name for parameter in parameters]
    kinds = " ".join([f"{parameter.name}:{_kind(parameter, function.takes_numbers)}" for parameter in parameters])
    outputs = "".join(["n" if port.kind is PortKind.DYNAMIC else "1" for port in op.outputs])

    scope = UsedNames([*names, *exports])
    operator, result = scope.claim("_operator"), scope.claim("_Result")
    body, fields = f"{operator}({', '.join(names)})", ""
    if function.result is ResultKind.STRUCT:
        body = f"{result}({body})"
        fields = "\n    ".join([f"{name}: {python.output_annotation(port)}" for name, port in function.fields])
    return render(
        "ge_plugin/op.py.j2",
        exports=exports,
        operator=operator,
        table=f'"{module.name}", "{op.name}", "{kinds}", "{outputs}"',
        result=result,
        fields=fields,
        function=function,
        doc=python.docstring(op.doc) if op.doc else "",
        body=body,
    )


def _kind(parameter: python.Parameter, takes_numbers: bool) -> str:
    source = parameter.source
    if isinstance(source, Port):
        return "Int" if parameter.role is Role.OUTPUT_COUNT else source.kind.value + "_like" * takes_numbers
    if isinstance(source, Subgraph):
        return "graphs" if source.dynamic else "graph"
    return source.type.value if isinstance(source, Attr) else "builder"
