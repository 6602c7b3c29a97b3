"""A program as C++. Text from the graph appears only inside `c_string`."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterable, Iterator
from functools import cache

from esgen.convert.source import layout, steps
from esgen.convert.source.steps import Argument, Descriptor, Holder, Implicit, NodeRef, Slot, TensorValue, Value
from esgen.graph.enums import DataType, Format, InputType
from gen_esb.emit.module import Module
from gen_esb.schema.model import AttrType, Operator
from gen_esb.signatures.cpp import signature
from gen_esb.signatures.literals import c_string, cpp_literal

_INDENT = "  "
_ELEMENT_TYPES = {
    DataType.DT_BOOL: "uint8_t",
    DataType.DT_FLOAT16: "uint16_t",
    DataType.DT_FLOAT: "float",
    DataType.DT_DOUBLE: "double",
}
_VALUE_TYPES = {
    AttrType.INT: "int64_t",
    AttrType.STRING: "AscendString",
    AttrType.LIST_INT: "std::vector<int64_t>",
    AttrType.LIST_FLOAT: "std::vector<float>",
    AttrType.LIST_BOOL: "std::vector<bool>",
    AttrType.LIST_TYPE: "std::vector<DataType>",
    AttrType.LIST_STRING: "std::vector<AscendString>",
    AttrType.LIST_LIST_INT: "std::vector<std::vector<int64_t>>",
}
_signature = cache(signature)

_READ = """\
std::string constants = {folder};

std::unique_ptr<Tensor> ReadConstant(const char *name, std::vector<int64_t> shape, DataType type, Format format) {{
  auto tensor = CreateTensorFromFile<uint8_t>((constants + "/" + name).c_str(), shape, type, format);
  if (!tensor) std::exit(1);
  return tensor;
}}"""
_LIST_OF_GRAPHS = """\
template <typename... Graphs>
std::vector<std::unique_ptr<Graph>> ListOfGraphs(Graphs... graphs) {
  std::vector<std::unique_ptr<Graph>> list;
  (list.push_back(std::move(graphs)), ...);
  return list;
}"""
_MAIN = """\
int main(int argc, char **argv) {{
  if (argc < 2) {{
    std::fprintf(stderr, "usage: %s OUTPUT.air{folder_argument}\\n", argv[0]);
    return 2;
  }}{read_folder}
  const std::unique_ptr<Graph> graph = build();
  return graph && graph->SaveToFile(argv[1]) == GRAPH_SUCCESS ? 0 : 1;
}}
"""


def render(program: steps.Program) -> str:
    operators = tuple(program.operators[name] for name in sorted(program.operators))
    stems = [*Module("", operators).stems.values(), "es_graph_builder"]
    parts = [
        "// Builds a graph. When run, saves it as the .air file that the first argument names.\n"
        + "\n".join(f"#include <{name}>" for name in ("cstdio", "cstdlib", "memory", "string", "vector")),
        "\n".join(f'#include "{stem}.h"' for stem in stems),
        "using namespace ge;\nusing namespace ge::es;",
    ]
    if program.constants_folder:
        parts.append(_READ.format(folder=c_string(program.constants_folder)))
    if any(port.dynamic for operator in operators for port in operator.subgraphs):
        parts.append(_LIST_OF_GRAPHS)
    parts += (_function(function, program.checks) for function in program.functions)
    folder_argument, read_folder = " [CONSTANTS_FOLDER]", "\n  if (argc > 2) constants = argv[2];"
    parts.append(
        _MAIN.format(folder_argument=folder_argument, read_folder=read_folder)
        if program.constants_folder
        else _MAIN.format(folder_argument="", read_folder="")
    )
    return "\n\n".join(parts)


def _function(function: steps.SourceFunction, checks: bool) -> str:
    body = [f"EsGraphBuilder builder({c_string(function.graph_name)});"]
    if not checks:
        body.append("EsgenSetCheck(builder.GetCGraphBuilder(), false);")
    for step in function.steps:
        body += _statement(step, function.used)
    if isinstance(last := function.steps[-1], steps.Build):
        body[-2:] = [f"return {_build(last)};"]
    else:
        body.append("return graph;")
    return "\n".join([f"std::unique_ptr<Graph> {function.name}() {{", _INDENT + f"\n{_INDENT}".join(body), "}"])


def _assignment(step: steps.NewNode, used: set[str], callee: str, arguments: list[str]) -> list[str]:
    start = f"auto {step.variable} = {callee}" if step.variable in used else callee
    return layout.call(start, arguments, "".join(_setters(step)) + ";", _INDENT)


def _statement(step: steps.Step, used: set[str]) -> list[str]:
    match step:
        case steps.CallStep():
            return _assignment(step, used, _callee(step.operator), list(_call_arguments(step)))
        case steps.Input():
            return _assignment(step, used, "builder.CreateInput", _input_arguments(step))
        case steps.Variable():
            return _assignment(step, used, "builder.CreateVariable", [str(step.index), c_string(step.name)])
        case steps.Constant():
            return _assignment(step, used, "builder.CreateConst", _const_arguments(step.tensor))
        case steps.Describe():
            return [_holder(step.holder) + "".join(_setters(step)) + ";"]
        case steps.UpdateDescriptor():
            update = f"{_node(step.slot.node)}->Update{_side(step.slot)}Desc({step.slot.number}, desc)"
            return ["{", *(f"{_INDENT}{line};" for line in (*_descriptor(step.descriptor), update)), "}"]
        case steps.SetAttr():
            return _set_attr(step)
        case steps.WaitFor():
            return [f"{_holder(step.holder)}.AddControlEdge({_braces(map(_holder, step.sources))});"]
        case steps.ControlEdge():
            return layout.call(
                "graph->AddControlEdge", [f"*{_node(step.source)}", f"*{_node(step.target)}"], ";", _INDENT
            )
        case steps.Build():
            return [f"auto graph = {_build(step)};", "if (!graph) return nullptr;"]
        case steps.LeftOut():
            return [f"// Left out: {c_string(step.what)}"]


def _build(step: steps.Build) -> str:
    return f"builder.BuildAndReset({_braces(map(_holder, step.outputs)) if step.outputs else ''})"


def _callee(operator: Operator) -> str:
    """Qualified where a class of `ge` has the operator's name."""
    name = _signature(operator).name
    return f"es::{name}" if name in ("Shape", "Tensor", "Graph", "Format", "Status", "Placement") else name


def _input_arguments(step: steps.Input) -> list[str]:
    named = [str(step.index), c_string(step.name)]
    if step.type is not InputType.DATA:
        return [*named, c_string(step.type.value)]
    if (step.data_type, step.format, step.shape) != (DataType.DT_FLOAT, Format.FORMAT_ND, ()):
        return [*named, step.data_type.name, _format(step.format), _dims(step.shape)]
    return named[:1] if step.name == f"input_{step.index}" else named


def _call_arguments(step: steps.CallStep) -> Iterator[str]:
    given = list(zip(_signature(step.operator).parameters, step.arguments, strict=True))
    while given and given[-1][0].default and given[-1][1] in (Implicit.DEFAULT, Implicit.ABSENT):
        given.pop()
    for parameter, argument in given:
        if isinstance(argument, Holder):
            yield _holder(argument)
        elif argument is Implicit.BUILDER:
            yield "&builder" if step.operator.inputs else "builder"
        elif argument is Implicit.DEFAULT:
            yield f"/*{parameter.name}=*/{parameter.default}"
        elif isinstance(argument, Value):
            yield f"/*{parameter.name}=*/{_literal(argument)}"
        elif isinstance(argument, list) and "Graph" in parameter.type.spelling:
            yield f"ListOfGraphs({', '.join(map(_operand, argument))})"
        else:
            yield _operand(argument)


def _operand(argument: Argument) -> str:
    if isinstance(argument, Holder):
        return _holder(argument)
    if isinstance(argument, steps.Subgraph):
        return f"{argument.function}()"
    return _braces(map(_operand, argument)) if isinstance(argument, list) else "nullptr"


def _setters(step: steps.Describe | steps.NewNode) -> Iterator[str]:
    for name, value in step.settings.items():
        if isinstance(value, int):
            text = value.name if isinstance(value, DataType) else _format(value)
        elif isinstance(value, str):
            text = c_string(value)
        else:
            text = cpp_literal(AttrType.LIST_INT if name == "shape" else AttrType.LIST_STRING, value)
        yield f".Set{name.title().replace('_', '')}({text})"


def _descriptor(desc: Descriptor) -> Iterator[str]:
    def shape(dims: tuple[int, ...]) -> str:
        return f"ge::Shape(std::vector<int64_t>{_dims(dims)})"

    yield f"TensorDesc desc({shape(desc.shape)}, {_format(desc.format)}, {desc.data_type.name})"
    if desc.origin_format is not None:
        yield f"desc.SetOriginFormat({_format(desc.origin_format)})"
    if desc.origin_shape is not None:
        yield f"desc.SetOriginShape({shape(desc.origin_shape)})"
    if desc.shape_range:
        yield f"desc.SetShapeRange({cpp_literal(AttrType.LIST_LIST_INT, desc.shape_range)})"
    if desc.name:
        yield f"desc.SetName({c_string(desc.name)})"
    if desc.on_device:
        yield "desc.SetPlacement(kPlacementDevice)"


def _set_attr(step: steps.SetAttr) -> list[str]:
    owner, literal = step.owner, _literal(step.value)
    if step.value.type is AttrType.TENSOR:
        literal = f"*{literal}"
    elif spelling := _VALUE_TYPES.get(step.value.type):
        literal = spelling + (literal if literal.startswith("{") else f"{{{literal}}}")
    arguments = [c_string(step.name), f"CreateFrom({literal})"]
    if isinstance(owner, Slot):
        callee = f"{_node(owner.node)}->Set{_side(owner)}Attr"
        arguments.insert(1, str(owner.number))
    else:
        callee = f"{'graph' if owner is None else _node(owner)}->SetAttr"
    return layout.call(callee, arguments, ";", _INDENT)


def _literal(value: Value) -> str:
    tensor = value.value
    if not isinstance(tensor, TensorValue):
        return cpp_literal(value.type, tensor)
    if tensor.content is None:
        return "std::make_unique<Tensor>()"
    callee = "ReadConstant" if isinstance(tensor.content, str) else "builder.CreateTensor"
    return f"{callee}({', '.join(_tensor_arguments(tensor))})"


def _const_arguments(value: Value) -> list[str]:
    tensor = value.value
    if isinstance(tensor, TensorValue) and isinstance(tensor.content, tuple):
        return _tensor_arguments(tensor)
    return [_literal(value)]


def _tensor_arguments(tensor: TensorValue) -> list[str]:
    described = [_dims(tensor.shape), tensor.data_type.name]
    if isinstance(tensor.content, str):
        return [c_string(tensor.content), *described, _format(tensor.format)]
    element_type = _ELEMENT_TYPES.get(tensor.data_type) or f"{tensor.data_type.name.removeprefix('DT_').lower()}_t"
    elements = _braces(_element(element, tensor.data_type) for element in tensor.content or ())
    formats = [] if tensor.format is Format.FORMAT_ND else [_format(tensor.format)]
    return [f"std::vector<{element_type}>{elements}", *described, *formats]


def _element(value: int | float, data_type: DataType) -> str:
    if data_type is DataType.DT_FLOAT16:
        return f"{struct.unpack('=H', struct.pack('=e', value))[0]:#06x} /* {value:.4g} */"
    if data_type is DataType.DT_FLOAT or math.isinf(value):
        return cpp_literal(AttrType.FLOAT, value)
    if data_type is DataType.DT_DOUBLE:
        return repr(value)
    return f"{value}U" if data_type is DataType.DT_UINT64 else cpp_literal(AttrType.INT, int(value))


def _holder(holder: Holder) -> str:
    return layout.holder(holder, lambda each: _signature(each).fields) if holder.operator else holder.variable


def _node(node: NodeRef) -> str:
    return f"{_holder(node)}.GetProducer()" if isinstance(node, Holder) else f"graph->FindNodeByName({c_string(node)})"


def _side(slot: Slot) -> str:
    return "Input" if slot.is_input else "Output"


def _format(value: Format) -> str:
    return value.name if isinstance(value, Format) else f"static_cast<Format>({value:#x})"


def _dims(shape: tuple[int, ...]) -> str:
    return cpp_literal(AttrType.LIST_INT, shape)


def _braces(items: Iterable[str]) -> str:
    return "{" + ", ".join(items) + "}"
