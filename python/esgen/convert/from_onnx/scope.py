"""Imports the nodes of one graph, subgraph or function body, in order."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any, cast

import onnx
from onnx import AttributeProto, FunctionProto, GraphProto, NodeProto

from esgen import _core
from esgen.convert.from_onnx import reading, schemas
from esgen.convert.from_onnx.datatypes import OTHER_TYPE
from esgen.convert.from_onnx.findings import ParserFinding
from esgen.convert.from_onnx.opaque import add_opaque, call_by_name
from esgen.convert.from_onnx.parser import has_plugin, missing_parser
from esgen.convert.from_onnx.pieces import operator
from esgen.convert.from_onnx.reading import DamagedModelError, domain_name, text
from esgen.convert.from_onnx.table import IMPORTERS, Importer, OnnxNode, Value
from esgen.graph.builder import GraphBuilder, TensorHolder
from esgen.graph.graph import Node
from esgen.graph.scopes import name_scope
from esgen.graph.tensor import Tensor

# What an importer raises for a form that it does not cover, or for arguments that make no sense.
_FAILURES = (NotImplementedError, ValueError, TypeError, LookupError, ArithmeticError, AttributeError)
# Hints for the memory planner of opset 1, and for Huawei's compiler. They do not change what a node computes.
_HINTS = frozenset({"consumed_inputs", "enable_uncache"})
_BY_NAME = Importer(call_by_name, frozenset(), takes_more=True)

_Values = list[Value | None]
_Attributes = dict[str, AttributeProto]


@dataclass
class Model:
    """What all scopes of one import share."""

    path: Path | None
    functions: dict[reading.FunctionKey, FunctionProto]
    findings: list[ParserFinding] = field(default_factory=list)
    captured: dict[Node, TensorHolder] = field(default_factory=dict)
    numbers: count[int] = field(default_factory=count)


def opsets_of(imports: Iterable[onnx.OperatorSetIdProto]) -> dict[str, int]:
    opsets = {domain_name(each.domain): each.version for each in imports}
    for domain, version in opsets.items():
        if not 0 <= version < 2**31:
            raise DamagedModelError(f"{version} cannot be the opset of {domain or 'ai.onnx'!r}")
    if opsets.get("", 0) > (newest := onnx.defs.onnx_opset_version()):
        raise DamagedModelError(f"it has opset {opsets['']}, but the installed onnx knows only {newest}; upgrade onnx")
    return opsets


def flattened(values: Iterable[Value | None]) -> list[TensorHolder]:
    lists = (value if isinstance(value, list) else [value] for value in values if value is not None)
    return [tensor for each in lists for tensor in each]


@dataclass
class Scope:
    """The values that nodes can read, by their ONNX names."""

    model: Model
    builder: GraphBuilder
    opsets: dict[str, int]
    values: dict[str, Value | None]
    prefix: str = ""  # Of the nodes' names.
    open_name_scope: str = ""  # The start of `prefix`, which the importer of an enclosing node has already entered.
    arguments: Mapping[str, AttributeProto] = field(default_factory=dict)  # The attributes of a function's call.
    in_definition: bool = False  # Inside ONNX's definition of an operator, a failure is that of the whole operator.
    initializers: dict[str, tuple[str, Tensor | NotImplementedError]] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)
    stated: dict[str, onnx.TypeProto] = field(default_factory=dict)

    def for_subgraph(self, owner: str, builder: GraphBuilder, values: Mapping[str, Value]) -> Scope:
        """The name of `builder` starts with that of the node that owns the subgraph, and a slash."""
        return self._inner(builder=builder, values=dict(values), prefix=f"{builder.name}/", open_name_scope=f"{owner}/")

    def _inner(self, **changes: Any) -> Scope:
        return replace(self, initializers={}, **changes)

    def value(self, name: str, reader: str) -> Value:
        if name in self.initializers:  # Each is added just before its first use, as a person would write it.
            node_name, content = self.initializers.pop(name)
            if isinstance(content, Tensor):
                self.values[name] = self.builder.create_const(content).set_name(self.unique(node_name))
            else:
                self.values[name] = add_opaque(self.builder, "ai.onnx::Tensor", self.unique(node_name), [], content)[0]
        value = self.values.get(name)
        if value is None:
            raise DamagedModelError(f"{reader!r} reads the value {text(name)!r}, which nothing gives")
        return value

    def unique(self, name: str) -> str:
        """A name that no node has yet. ONNX's names need not be unique."""
        candidate = name
        while self.builder._graph().find(candidate) is not None:
            candidate = f"{name}_{next(self.model.numbers)}"
        return candidate

    def import_graph(self, graph: GraphProto) -> list[Value]:
        """Adds the initializers and the nodes, and returns the outputs. `values` already has the inputs."""
        tensors = reading.read_initializers(graph, self.model.path)
        for number, name in enumerate(sorted(tensors, key=text)):
            self.initializers[name] = f"{self.prefix}{text(name)}_Initializer_{number}", tensors[name]
        self.stated = {each.name: each.type for each in (*graph.value_info, *graph.output)}
        self._import_nodes(graph.node, [each.name for each in graph.output])
        for name in list(self.initializers):
            self.value(name, "")
        return [self.value(each.name, text(graph.name)) for each in graph.output]

    def _import_nodes(self, nodes: Sequence[NodeProto], outputs: Sequence[str]) -> None:
        reads = list(map(reading.names_read, nodes))
        self.used = set(outputs).union(*reads)
        for position in reading.producers_first(nodes, reads):
            proto = nodes[position]
            number = next(self.model.numbers)
            name = self.prefix + text(proto.name or f"{text(proto.op_type)}_{number}")
            results = self._import_node(OnnxNode(proto, name, self))
            self.values.update(zip(proto.output, results, strict=False))

    def _import_node(self, node: OnnxNode) -> _Values:
        omitted = {name for name in node.proto.input if not name or self.values.get(name, "") is None}
        inputs = [None if name in omitted else self.value(name, node.name) for name in node.proto.input]
        captures = node.captures()
        try:
            results = self._translated(node, inputs)
            main, remedy = self._main_tensor(node, results), "; the converted .air avoids this"
        except _FAILURES as cause:
            if self.in_definition:
                raise
            op_type = f"{node.domain or 'ai.onnx'}::{node.opset}::{node.op_type}"
            is_valid = isinstance(cause, NotImplementedError)
            types = ChainMap(self.stated, schemas.inferred_types(node.proto, node.opset, inputs) if is_valid else {})
            stated = [reading.stated_info(types.get(name)) for name in node.proto.output]
            sources = flattened([*inputs, *captures.values()])
            outputs = add_opaque(self.builder, op_type, self.unique(node.name), sources, cause, stated)
            results, main, remedy = list(outputs), outputs[0], ""
        # With a plugin at another opset, the plugin's faults are listed too: the user would meet them next.
        faults = node.parser_faults if has_plugin(node.domain, node.op_type) else []
        missing = missing_parser(node.domain, node.op_type, node.opset)
        for message in [] if self.in_definition else [missing, *faults] if missing else faults:
            if main is None:
                main = node.const(0).set_name(self.unique(node.name))  # A finding needs a node.
            self.model.findings.append(ParserFinding(self.builder.name, main.name, message + remedy))
        return results

    def _main_tensor(self, node: OnnxNode, results: _Values) -> TensorHolder | None:
        """Gives the ONNX node's name to the node of its first result. A sequence has no node."""
        for index, result in enumerate(results):
            if isinstance(result, TensorHolder):
                if not result.name.startswith(f"{node.name}/"):  # The importer passed an input on.
                    result = results[index] = operator("Identity")(result)
                return result.set_name(self.unique(node.name))
        return None

    def _translated(self, node: OnnxNode, inputs: _Values) -> _Values:
        """Tries the importer, and then the model's function, ONNX's definition or a prototype of the node's name."""
        attributes = self._attributes(node.proto)
        function = self.model.functions.get(reading.callee(node.proto))
        importer = IMPORTERS.get((node.domain, node.op_type))
        schema = schemas.find_schema(node.domain, node.op_type, node.opset)
        if schema:
            schemas.check_form(node.proto, attributes, schema)
        elif importer and not node.domain:  # Exporters write some operators into older opsets than their first.
            schema = schemas.find_schema("", node.op_type, onnx.defs.onnx_opset_version())
        if schema and not function:
            for name in sorted(
                attributes.keys() - {*schema.attribute_types, *(importer.attributes if importer else ())}
            ):
                raise NotImplementedError(f"its attribute {name!r} is not supported")
        if not function and any(tensor.data_type is OTHER_TYPE for tensor in flattened(inputs)):
            raise NotImplementedError("an input is not a tensor of a data type that is supported")

        defaults, failure = schema.defaults if schema else {}, NotImplementedError("it has no importer")
        if importer:
            try:
                return self._all_or_none(self._call_importer, node, inputs, importer, attributes, defaults)
            except NotImplementedError as error:
                failure = error
        if function:
            return self._all_or_none(self._inline, node, inputs, function, attributes, self.in_definition)
        if schema and (body := schemas.definition(schema, node.proto, node.opset, attributes, inputs)):
            return self._all_or_none(self._inline, node, inputs, body, defaults | attributes, True)
        if importer or schema or has_plugin(node.domain, node.op_type):  # A plugin may change the arguments.
            raise failure
        return self._all_or_none(self._call_importer, node, inputs, _BY_NAME, attributes, {})

    def _all_or_none(self, add_nodes: Callable[..., Any], node: OnnxNode, inputs: _Values, *arguments: Any) -> _Values:
        """Returns an entry for each output. After a failure, none of the new nodes and findings is left."""

        def checked() -> Any:
            result = add_nodes(node, inputs, *arguments)
            results = list(result) if isinstance(result, tuple) else [result]
            results += [None] * (node.output_count - len(results))
            for index, each in enumerate(results):
                if not isinstance(each, TensorHolder | list) and (each is not None or node.is_used(index)):
                    raise NotImplementedError(f"its output {index} is not supported")
            return results

        tensors, findings = flattened(inputs), len(self.model.findings)
        try:
            return cast(_Values, _core.all_or_none(tensors[0], checked) if tensors else checked())
        except _FAILURES:
            del self.model.findings[findings:]
            raise

    def _attributes(self, proto: NodeProto) -> _Attributes:
        """Inside a function, an attribute may refer to one of the call, and is absent if that is."""
        resolved = {
            text(each.name): self.arguments.get(each.ref_attr_name) if each.ref_attr_name else each
            for each in proto.attribute
        }
        return {name: each for name, each in resolved.items() if each is not None and name not in _HINTS}

    def _attribute_value(self, attribute: AttributeProto) -> Any:
        value = schemas.plain_value(attribute)
        is_tensor = attribute.type in (AttributeProto.TENSOR, AttributeProto.SPARSE_TENSOR)
        return reading.read_tensor(value, self.model.path) if is_tensor else value

    def _call_importer(
        self, node: OnnxNode, inputs: _Values, importer: Importer, attributes: _Attributes, defaults: _Attributes
    ) -> Any:
        if not importer.takes_sequences and any(isinstance(each, list) for each in inputs):
            raise NotImplementedError("a sequence is not supported as its input")
        keywords = {}
        for name, attribute in (defaults | attributes).items():
            if importer.takes_more or name in importer.attributes:
                keywords[name] = self._attribute_value(attribute)
            elif name not in defaults or schemas.plain_value(attribute) != schemas.plain_value(defaults[name]):
                raise NotImplementedError(f"its attribute {name!r} is not supported")
        with name_scope(node.name.removeprefix(self.open_name_scope)):
            return importer.function(node, *inputs, **keywords)

    def _inline(
        self, node: OnnxNode, inputs: _Values, function: FunctionProto, attributes: _Attributes, in_definition: bool
    ) -> tuple[Value | None, ...]:
        body = self._inner(
            opsets=self.opsets | opsets_of(function.opset_import),
            values=dict.fromkeys(function.input) | dict(zip(function.input, inputs, strict=False)),
            prefix=f"{node.name}/",
            arguments={each.name: each for each in function.attribute_proto} | attributes,
            in_definition=in_definition,
            stated={each.name: each.type for each in function.value_info},
        )
        outputs = [name for name, given in zip(function.output, node.proto.output, strict=False) if given]
        body._import_nodes(function.node, outputs)
        return tuple(map(body.values.get, function.output))
