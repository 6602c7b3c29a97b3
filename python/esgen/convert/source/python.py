"""A program as Python. Text from the graph appears only inside `repr`."""

from __future__ import annotations

import math
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from esgen.convert.source import layout, steps
from esgen.convert.source.steps import Argument, Descriptor, Holder, Implicit, NodeRef, Slot, TensorValue, Value
from esgen.convert.source.values import ATTR_TYPES
from esgen.graph.enums import DataType, Format, InputType
from gen_esb.schema.model import AttrType, Operator
from gen_esb.signatures.literals import python_literal
from gen_esb.signatures.python import signature

_INDENT = "    "
_CLASSES = ("AttrValueType", "DataType", "Format", "InputType", "Placement", "Tensor", "TensorDesc")
_VALUE_TYPES = {attr_type: value_type for value_type, attr_type in ATTR_TYPES.items()}
_signature = cache(signature)


def render(program: steps.Program, packages: Mapping[str, str]) -> str:
    functions = "\n\n\n".join(_function(function, program) for function in program.functions)
    imports = {"esgen": ["Graph", "GraphBuilder", *(name for name in _CLASSES if _mentions(functions, name))]}
    for operator in program.operators.values():
        imports.setdefault(packages.get(operator.name, "esgen.ops"), []).append(_signature(operator).name)
    if program.declared:
        imports["esgen"].append("declare_operator")
        takes_graphs = any(operator.subgraphs for operator in program.declared)
        imports[Operator.__module__] = ["Operator", "Port", "PortKind", *["Subgraph"] * takes_graphs]
    head = [
        '"""Builds a graph. When run, saves it as the .air file that the first argument names."""',
        "",
        "import sys",
    ]
    head += ["from pathlib import Path", ""] if program.constants_folder else [""]
    head += [_import(package, names) for package, names in sorted(imports.items())]
    if program.constants_folder:
        head += ["", f"CONSTANTS = Path(__file__).resolve().with_name({program.constants_folder!r})"]
    if program.declared:
        head += ["", "# No prototype fits these, so each is declared with the slots of its nodes."]
        head += [line for each in program.declared.items() for line in _declaration(*each)]
    main = [
        'if __name__ == "__main__":',
        "    if len(sys.argv) != 2:",
        '        sys.exit(f"usage: {sys.argv[0]} OUTPUT.air")',
        "    build().save_to_air(sys.argv[1])\n",
    ]
    return "\n\n\n".join(["\n".join(head), functions, "\n".join(main)])


def _mentions(text: str, name: str) -> bool:
    return re.search(rf"{name}[.(](?<=\W{name}.)", text) is not None  # A pattern that starts with \b is slow.


def _declaration(operator: Operator, function: str) -> list[str]:
    def listed(items: Iterable[str]) -> str:
        return f"({''.join(f'{item}, ' for item in items).rstrip()})"

    sides = operator.inputs, operator.outputs
    arguments = [listed(f"Port({port.name!r}, PortKind.{port.kind.name})" for port in ports) for ports in sides]
    if operator.subgraphs:
        arguments.append("subgraphs=" + listed(f"Subgraph({port.name!r}, False)" for port in operator.subgraphs))
    return layout.call(f"{function} = declare_operator(Operator", [repr(operator.name), *arguments], ").function", "")


def _import(package: str, names: list[str]) -> str:
    listed = ", ".join(sorted(names))
    if len(package + listed) > 100:
        listed = "(\n" + textwrap.fill(listed, 120, initial_indent=_INDENT, subsequent_indent=_INDENT) + ",\n)"
    return f"from {package} import {listed}"


def _function(function: steps.SourceFunction, program: steps.Program) -> str:
    body = [f"builder = GraphBuilder({function.graph_name!r}{'' if program.checks else ', check=False'})"]
    for step in function.steps:
        body += _statement(step, function.used, program.declared)
    if isinstance(last := function.steps[-1], steps.Build):
        body[-1] = f"return {_build(last)}"
    else:
        body.append("return graph")
    return "\n".join([f"def {function.name}() -> Graph:", _INDENT + f"\n{_INDENT}".join(body)])


def _assignment(step: steps.NewNode, used: set[str], callee: str, arguments: list[str]) -> list[str]:
    start = f"{step.variable} = {callee}" if step.variable in used else callee
    return layout.call(start, arguments, "".join(_setters(step)), _INDENT)


def _statement(step: steps.Step, used: set[str], declared: Mapping[Operator, str]) -> list[str]:
    match step:
        case steps.CallStep():
            callee = declared.get(step.operator) or _signature(step.operator).name
            return _assignment(step, used, callee, _call_arguments(step))
        case steps.Input():
            return _assignment(step, used, "builder.create_input", list(_input_arguments(step)))
        case steps.Variable():
            return _assignment(step, used, "builder.create_variable", [str(step.index), repr(step.name)])
        case steps.Constant():
            return _assignment(step, used, "builder.create_const", _const_arguments(step.tensor))
        case steps.Describe():
            return [_holder(step.holder) + "".join(_setters(step))]
        case steps.UpdateDescriptor():
            callee = f"{_node(step.slot.node)}.update_{_side(step.slot)}_desc"
            return layout.call(callee, [str(step.slot.number), _descriptor(step.descriptor)], "", _INDENT)
        case steps.SetAttr():
            return _set_attr(step)
        case steps.WaitFor():
            return [f"builder.add_control_dependency({_holder(step.holder)}, {_argument(step.sources)})"]
        case steps.ControlEdge():
            return layout.call("graph.add_control_edge", [_node(step.source), _node(step.target)], "", _INDENT)
        case steps.Build():
            return [f"graph = {_build(step)}"]
        case steps.LeftOut():
            return [f"# Left out: {step.what!r}"]


def _build(step: steps.Build) -> str:
    return f"builder.build_and_reset({_argument(step.outputs)})"


def _input_arguments(step: steps.Input) -> Iterator[str]:
    yield str(step.index)
    if step.name != f"input_{step.index}":
        yield f"name={step.name!r}"
    if step.type is not InputType.DATA:
        yield f"type_str=InputType.{step.type.name}"
    if step.data_type is not DataType.DT_FLOAT:
        yield f"data_type=DataType.{step.data_type.name}"
    if step.format is not Format.FORMAT_ND:
        yield f"format={_format(step.format)}"
    if step.shape:
        yield f"shape={list(step.shape)}"


def _call_arguments(step: steps.CallStep) -> list[str]:
    function = _signature(step.operator)
    positional = step.arguments[: len(function.positional)]
    while positional and positional[-1] is Implicit.ABSENT and function.positional[len(positional) - 1].default:
        positional.pop()
    if not function.keyword:
        return list(map(_argument, positional))
    keywords = zip(function.keyword, step.arguments[len(function.positional) :], strict=True)
    named = [f"{parameter.name}={_argument(value)}" for parameter, value in keywords if value is not Implicit.DEFAULT]
    return [*map(_argument, positional), *named]


def _argument(argument: Argument) -> str:
    if isinstance(argument, Holder):
        return _holder(argument)
    if isinstance(argument, steps.Subgraph):
        return f"{argument.function}()"
    if isinstance(argument, Value):
        return _value(argument)
    if isinstance(argument, list):
        return f"[{', '.join(map(_argument, argument))}]"
    return "builder" if argument is Implicit.BUILDER else "None"


def _setters(step: steps.Describe | steps.NewNode) -> Iterator[str]:
    for name, value in step.settings.items():
        if isinstance(value, int):
            text = f"DataType.{value.name}" if isinstance(value, DataType) else _format(value)
        else:
            text = repr(value if isinstance(value, str) else list(value))
        yield f".set_{name}({text})"


def _descriptor(desc: Descriptor) -> str:
    text = f"TensorDesc({list(desc.shape)}, {_format(desc.format)}, DataType.{desc.data_type.name})"
    if desc.origin_format is not None:
        text += f".set_origin_format({_format(desc.origin_format)})"
    if desc.origin_shape is not None:
        text += f".set_origin_shape({list(desc.origin_shape)})"
    if desc.shape_range:
        text += f".set_shape_range({list(desc.shape_range)})"
    if desc.name:
        text += f".set_name({desc.name!r})"
    return text + (".set_placement(Placement.PLACEMENT_DEVICE)" if desc.on_device else "")


def _set_attr(step: steps.SetAttr) -> list[str]:
    owner, arguments = step.owner, [repr(step.name), _value(step.value)]
    if step.value.value == ():  # An empty list does not tell its type.
        arguments.append(f"AttrValueType.{_VALUE_TYPES[step.value.type].name}")
    if isinstance(owner, Slot):
        callee = f"{_node(owner.node)}.set_{_side(owner)}_attr"
        arguments.insert(1, str(owner.number))
    else:
        callee = f"{'graph' if owner is None else _node(owner)}.set_attr"
    return layout.call(callee, arguments, "", _INDENT)


def _value(value: Value) -> str:
    if isinstance(value.value, TensorValue):
        return f"Tensor({', '.join(_tensor_arguments(value.value))})"
    return python_literal(value.type, value.value)


def _const_arguments(value: Value) -> list[str]:
    tensor = value.value
    if isinstance(tensor, TensorValue) and isinstance(tensor.content, tuple):
        return list(_tensor_arguments(tensor))
    return [_value(value)]


def _tensor_arguments(tensor: TensorValue) -> Iterator[str]:
    if tensor.content is None:
        return
    if isinstance(tensor.content, str):
        yield f"file_path=CONSTANTS / {tensor.content!r}"
    else:
        elements = ", ".join(_element(element, tensor.data_type) for element in tensor.content)
        yield f"[{elements}]" if tensor.shape else elements
    yield f"data_type=DataType.{tensor.data_type.name}"
    if tensor.format is not Format.FORMAT_ND:
        yield f"format={_format(tensor.format)}"
    if len(tensor.shape) > (0 if isinstance(tensor.content, str) else 1):
        yield f"shape={list(tensor.shape)}"


def _element(value: int | float, data_type: DataType) -> str:
    return python_literal(AttrType.FLOAT, value) if data_type is DataType.DT_FLOAT or math.isinf(value) else repr(value)


def _holder(holder: Holder) -> str:
    return layout.holder(holder, lambda each: _signature(each).fields) if holder.operator else holder.variable


def _node(node: NodeRef) -> str:
    return f"{_holder(node)}.node" if isinstance(node, Holder) else f"graph.find_node_by_name({node!r})"


def _side(slot: Slot) -> str:
    return "input" if slot.is_input else "output"


def _format(value: Format) -> str:
    return f"Format.{value.name}" if isinstance(value, Format) else f"{value:#x}"
