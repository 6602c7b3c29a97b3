"""Operator functions: loading a generated package, finding one by type, and what each says of its prototype."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import esgen.graph.builder  # noqa: F401  The functions return its TensorHolder.
from esgen import _core
from esgen.graph import results
from esgen.graph.enums import AttrValueType, DataType, PortKind
from esgen.graph.graph import Port

if TYPE_CHECKING:
    from inspect import Signature

    from gen_esb.schema.model import Operator


class AttrSpec(NamedTuple):
    """An attribute of a prototype."""

    name: str
    type: AttrValueType
    required: bool
    default: Any  # None if required.


class Prototype:
    """What an operator takes and gives: a view of its descriptor. Functions and nodes have it as `prototype`."""

    def __init__(self, function: _core.Function, read_doc: Callable[[str], str]) -> None:
        self.function: Callable[..., Any] = function
        self._entry = _core.entry_of(function)
        self._read_doc = read_doc

    @property
    def type(self) -> str:
        """The operator's name."""
        return self._entry.op.type

    @property
    def inputs(self) -> list[Port]:
        """The input ports, in order."""
        return _ports(self._entry.op.inputs)

    @property
    def outputs(self) -> list[Port]:
        """The output ports, in order."""
        return _ports(self._entry.op.outputs)

    @property
    def subgraphs(self) -> list[Port]:
        """The subgraph ports, in order."""
        return _ports(self._entry.op.subgraphs)

    @property
    def attrs(self) -> list[AttrSpec]:
        """The attributes, in order."""
        return [AttrSpec(a.name, AttrValueType(a.type), a.default is None, a.default) for a in self._entry.op.attrs]

    @property
    def defaults(self) -> dict[str, Any]:
        """Nodes do not store these, so `prototype.defaults | node.attrs` has every attribute."""
        return {attr.name: attr.default for attr in self.attrs if not attr.required}

    @property
    def data_types(self) -> dict[str, frozenset[DataType] | None]:
        """The data types that each input and output lists; None where the prototype's text is not understood."""
        op = self._entry.op
        return {p.name: frozenset(t for t in DataType if p.types >> t & 1) or None for p in op.outputs + op.inputs}

    @property
    def parameters(self) -> list[str]:
        """Python's names for the inputs, any builder, the sizes of dynamic outputs, subgraphs and attributes."""
        return self._entry.parameters.split()

    @property
    def attr_parameters(self) -> dict[str, str]:
        """The keyword for each attribute. It differs from the name where that is taken, as `lambda` is."""
        names, parameters = [attr.name for attr in self._entry.op.attrs], self.parameters
        return dict(zip(names, parameters[len(parameters) - len(names) :], strict=True))

    @property
    def doc(self) -> str:
        """The prototype's comment."""
        return self._read_doc(self.type)

    @cached_property
    def signature(self) -> Signature:
        """The function's signature."""
        from esgen.prototypes.descriptors import signature_of

        return signature_of(self._entry)

    @cached_property
    def result_class(self) -> Any:
        """The named tuple of an operator with several outputs, otherwise None."""
        names = self._entry.result.split()
        return results.result_class(names[0], names[1:], self.function.__module__) if names else None

    @property
    def _shape_source(self) -> str:
        """What decides the shapes of the outputs, for messages."""
        op = self._entry.op
        if not op.shape_file:
            return "its rule"
        return f"{'its rule or ' * op.has_users_rule}InferShape in {op.shape_file}"

    def _hint(self, keyword: str) -> str:
        from gen_esb.diagnostics import nearest_hint

        return nearest_hint(keyword, self.parameters)

    def __repr__(self) -> str:
        return f"<Prototype {self.type}>"


def _ports(ports: list[_core.Port]) -> list[Port]:
    return [Port(port.name, PortKind(port.kind)) for port in ports]


def find_prototype(op_type: str) -> Prototype | None:
    """Searches the imported operator packages, ordered by name, then `esgen.ops`, then declared operators."""
    function = _core.find_function(op_type)
    return function and function.prototype


def declare_operator(operator: Operator) -> Prototype:
    """Gives an operator that `gen_esb.readers` has read a function, with nothing to compile."""
    entry, doc = _declared(operator, operator.doc, operator.rule, operator.type_symbols)
    return _core.declare_function(entry, __name__, lambda function: Prototype(function, lambda _: doc)).prototype


@cache  # A descriptor is never freed. Operators that compare equal can differ in the other arguments.
def _declared(operator: Operator, doc: str, *_: object) -> tuple[_core.Entry, str]:
    from esgen.prototypes.descriptors import entry_for
    from gen_esb.reference import without_tags

    return entry_for(operator), without_tags(doc)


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
    exported = {function.__name__: function for function in functions.values()}
    vars(package).update(exported, __all__=list(exported), __getattr__=find_result_class)
