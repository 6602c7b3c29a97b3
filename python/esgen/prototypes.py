"""Operator functions: loading a generated package, finding one by type, and what each says of its prototype."""

from __future__ import annotations

import sys
from collections import namedtuple
from collections.abc import Callable
from functools import cache, cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

import esgen.graph.builder  # noqa: F401  The functions return its TensorHolder.
from esgen import _core
from esgen.graph.attributes import VALUE_TYPES
from esgen.graph.enums import AttrValueType, PortKind
from esgen.graph.graph import Port

if TYPE_CHECKING:
    from inspect import Signature

    from gen_esb.schema.model import Operator

_BUILT_IN = "esgen.ops"
_functions_by_package: dict[str, dict[str, _core.Function]] = {}
_declared: dict[str, Prototype] = {}


class AttrSpec(NamedTuple):
    name: str
    type: AttrValueType
    required: bool
    default: Any  # None if required.


class Prototype:
    """What an operator takes and gives. It is the `prototype` of the operator's function."""

    def __init__(self, function: _core.Function, read_doc: Callable[[str], str]) -> None:
        self._descriptor = _core.descriptor_of(function)
        self._read_doc = read_doc
        op_type, inputs, outputs, subgraphs, attrs, _, parameters, result, *_ = self._descriptor
        self.function: Callable[..., Any] = function
        self.type = op_type
        self.inputs, self.outputs, self.subgraphs = (
            [Port(name, PortKind(kind)) for name, kind in ports] for ports in (inputs, outputs, subgraphs)
        )
        self.attrs = [AttrSpec(name, VALUE_TYPES[kind], default is None, default) for name, kind, _, default in attrs]
        # Python's names for the inputs, any builder, the sizes of dynamic outputs, the subgraphs and the attributes.
        self.parameters = parameters.split()
        self._result = result.split()

    @property
    def defaults(self) -> dict[str, Any]:
        """Nodes do not store these, so `prototype.defaults | node.attrs` has every attribute."""
        return {name: default for name, _, _, default in _core.descriptor_of(self.function)[4] if default is not None}

    @property
    def attr_parameters(self) -> dict[str, str]:
        """The keyword for each attribute. It differs from the name where that is taken, as `lambda` is."""
        keywords = self.parameters[len(self.parameters) - len(self.attrs) :]
        return {attr.name: keyword for attr, keyword in zip(self.attrs, keywords, strict=True)}

    @property
    def doc(self) -> str:
        return self._read_doc(self.type)

    @cached_property
    def signature(self) -> Signature:
        from esgen.graph.descriptors import signature_of

        return signature_of(self._descriptor)

    @cached_property
    def result_class(self) -> Any:
        """The named tuple of an operator with several outputs, otherwise None."""
        if not self._result:
            return None
        return namedtuple(self._result[0], self._result[1:], module=self.function.__module__)

    def _hint(self, keyword: str) -> str:
        from gen_esb.diagnostics import nearest_hint

        return nearest_hint(keyword, self.parameters)

    def __repr__(self) -> str:
        return f"<Prototype {self.type}>"


def find_prototype(op_type: str) -> Prototype | None:
    """Searches the imported operator packages, the latest first, then `esgen.ops`, then declared operators."""
    import_module(_BUILT_IN)
    for package in (*[name for name in reversed(_functions_by_package) if name != _BUILT_IN], _BUILT_IN):
        if op_type in _functions_by_package[package]:
            return _functions_by_package[package][op_type].prototype
    return _declared.get(op_type)


def declare_operator(operator: Operator) -> Prototype:
    """Gives an operator that `gen_esb.readers` has read a function, with nothing to compile."""
    prototype = _declared[operator.name] = _declare(operator, operator.doc).prototype
    return prototype


@cache  # A descriptor is never freed.
def _declare(operator: Operator, doc: str) -> _core.Function:
    from esgen.graph.descriptors import descriptor_of
    from gen_esb.reference import without_tags

    return _core.declare_function(
        descriptor_of(operator), __name__, lambda function: Prototype(function, lambda _: without_tags(doc))
    )


def load_package(name: str, table: object) -> None:
    """Fills a generated package with its functions. Docs and result classes wait until they are asked for."""
    package = sys.modules[name]

    @cache
    def docs() -> dict[str, str]:
        import json
        from importlib.resources import files

        loaded: dict[str, str] = json.loads(files(name).joinpath("_docs.json").read_bytes())
        return loaded

    def find_result_class(class_name: str) -> Any:
        function = functions.get(class_name.rstrip("_").removesuffix("Output"))
        result_class = function and function.prototype.result_class
        if not result_class or result_class.__name__ != class_name:
            raise AttributeError(f"module {name!r} has no attribute {class_name!r}", name=class_name, obj=package)
        return result_class

    functions = _core.load_functions(table, name, lambda function: Prototype(function, lambda op: docs().get(op, "")))
    _functions_by_package[name] = functions
    exported = {function.__name__: function for function in functions.values()}
    vars(package).update(exported, __all__=list(exported), __getattr__=find_result_class)
