"""`python/`: the module's package for `esgen`. It has no code per operator, only a table, docs and a stub."""

from __future__ import annotations

import json
import re
from typing import NamedTuple

from gen_esb.emit.module import Module
from gen_esb.emit.rendering import render
from gen_esb.reference import without_tags
from gen_esb.signatures import python
from gen_esb.signatures.function_table import field_names, table_entry
from gen_esb.signatures.layout import ResultKind

# What annotations and defaults refer to. An operator or an output of the same name would hide it.
_MODULE_OF = {
    **dict.fromkeys(("bool", "float", "int", "list", "str"), "builtins"),
    **dict.fromkeys(("NamedTuple", "Sequence"), "typing"),
    **dict.fromkeys(("DataType", "Graph", "GraphBuilder", "Tensor", "TensorHolder", "TensorLike"), "esgen"),
}
_STRING_OR_NAME = re.compile(r"""'(?:\\.|[^'])*'|"(?:\\.|[^"])*"|\w+""")


class _Stub(NamedTuple):
    signature: str
    docstring: str
    result_class: str
    fields: list[str]


def emit(module: Module) -> dict[str, str]:
    signatures = [python.signature(op, module.stems) for op in module.operators]
    pairs = list(zip(module.operators, signatures, strict=True))
    docs = {op.name: without_tags(op.doc) for op in module.operators if op.doc}
    names = [signature.name for signature in signatures]
    hidden = _MODULE_OF.keys() & {*names, *[field.name for signature in signatures for field in signature.fields]}
    stub = render(
        "python_package/init.pyi.j2",
        names=names,
        modules=sorted({_MODULE_OF[name] for name in hidden}),
        imports={each: _imports(each, hidden) for each in ("typing", "esgen")},
        named_tuple=_qualify("NamedTuple", hidden),
        stubs=[_stub(signature, docs.get(op.name, ""), hidden) for op, signature in pairs],
    )
    return {
        "python/__init__.py": render("python_package/init.py.j2", module=module.name),
        "python/__init__.pyi": stub,
        "python/_ops.pyi": "table: object\n",
        "python/_docs.json": json.dumps(docs, indent=0, ensure_ascii=False) + "\n",
        "python/py.typed": "",
        "python/table.cpp": render(
            "python_package/table.cpp.j2", entries=[(op.name, table_entry(signature)) for op, signature in pairs]
        ),
    }


def _imports(module: str, hidden: set[str]) -> list[str]:
    return [name for name, its_module in _MODULE_OF.items() if its_module == module and name not in hidden]


def _stub(signature: python.Signature, doc: str, hidden: set[str]) -> _Stub:
    fields = []
    if signature.result is ResultKind.STRUCT:
        for name, (_, port) in zip(field_names(signature), signature.fields, strict=True):
            annotation = python.output_annotation(port)
            hides_method = name in ("count", "index")
            fields.append(
                f"{name}: {_qualify(annotation, hidden)}" + ("  # type: ignore[assignment]" if hides_method else "")
            )
    if hidden:
        for parameter in (*signature.positional, *signature.keyword):
            parameter.annotation = _qualify(parameter.annotation, hidden)
            parameter.default = parameter.default and _qualify(parameter.default, hidden)
    head, _, returns = str(signature).rpartition(" -> ")
    text = f"{head} -> {_qualify(returns, hidden)}"
    return _Stub(text, python.docstring(doc) if doc else "", signature.result_class, fields)


def _qualify(source: str, hidden: set[str]) -> str:
    if not hidden:
        return source
    return _STRING_OR_NAME.sub(
        lambda word: f"_{_MODULE_OF[word[0]]}.{word[0]}" if word[0] in hidden else word[0], source
    )
