"""Operators described for people: searching them, a line about each, and a page about one."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Container, Iterable, Sequence
from fnmatch import fnmatchcase

from gen_esb.readers.operators_json import JsonObject, operator_to_json
from gen_esb.schema.model import Operator, format_default
from gen_esb.selection import why_no_function
from gen_esb.signatures import c, cpp, python
from gen_esb.signatures.literals import visible

_TAG = re.compile(r"^ *@(brief|par|li|attention|see)\b[ :]*", re.MULTILINE)
_TAG_TEXT = {"li": "- ", "see": "See "}
_PARAGRAPH_END = re.compile(r"\n *(?:\n|@)")


def search(operators: Iterable[Operator], words: Sequence[str], *, in_docs: bool = False) -> list[Operator]:
    """The operators that match every word, whatever its case. A word with `*` or `?` must match the whole name."""

    def matches(operator: Operator, word: str) -> bool:
        if "*" in word or "?" in word:
            return fnmatchcase(operator.name.lower(), word)
        members = (*operator.inputs, *operator.outputs), operator.attrs, operator.subgraphs
        texts = [operator.doc, *(member.name for group in members for member in group)] if in_docs else []
        return any(word in text.lower() for text in (operator.name, *texts))

    return [operator for operator in operators if all(matches(operator, word.lower()) for word in words)]


def summary(operator: Operator) -> str:
    return " ".join(without_tags(_PARAGRAPH_END.split(operator.doc, maxsplit=1)[0]).split())


def to_json(operator: Operator) -> JsonObject:
    """Its record in a history registry, with what a registry leaves out."""
    return {**operator_to_json(operator), "doc": operator.doc, "location": str(operator.location)}


def page(operator: Operator, names: Container[str]) -> str:
    """`names` has the other operators of its module, which the names in its signatures must not clash with."""
    tables = {
        "Inputs": [(port.name, port.kind.value, port.dtype) for port in operator.inputs],
        "Outputs": [(port.name, port.kind.value, port.dtype) for port in operator.outputs],
        "Attributes": [
            (attr.name, attr.type.value, "required" if attr.required else f"= {format_default(attr)}")
            for attr in operator.attrs
        ],
        "Subgraphs": [(graph.name, "dynamic" if graph.dynamic else "static", "") for graph in operator.subgraphs],
        "Type symbols": [(symbol, types, "") for symbol, types in operator.type_symbols],
    }
    sections = {
        **{title: _table(rows) for title, rows in tables.items() if rows},
        **_signatures(operator, names),
        "Documentation": without_tags(operator.doc),
    }
    parts = [f"{title}\n{textwrap.indent(visible(body), '  ')}" for title, body in sections.items() if body]
    return "\n\n".join([f"{operator.name}  ({operator.location})", *parts])


def _signatures(operator: Operator, names: Container[str]) -> dict[str, str]:
    if reason := why_no_function(operator.name):
        return {"No function": reason}
    return {
        "Python": str(python.signature(operator, names)),
        "C++": str(cpp.signature(operator, names)),
        "C": str(c.signature(operator, names)),
    }


def _table(rows: list[tuple[str, str, str]]) -> str:
    first, second = (max(len(row[column]) for row in rows) for column in (0, 1))
    return "\n".join(f"{name:{first}}  {kind:{second}}  {rest}".rstrip() for name, kind, rest in rows)


def without_tags(doc: str) -> str:
    text = _TAG.sub(lambda tag: _TAG_TEXT.get(tag[1], ""), visible(doc))
    return "\n".join(line.removesuffix("\\n").rstrip() for line in text.split("\n"))
