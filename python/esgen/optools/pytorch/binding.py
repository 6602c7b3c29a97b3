"""An operator's signature in PyTorch, or the reason why op-plugin cannot generate it."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from pathlib import Path

from esgen.optools.specs.field import Field
from gen_esb.resources import share_dir
from gen_esb.schema.model import Attr, AttrType, AttrValue, Operator, Port, PortKind, shortest_float32
from gen_esb.signatures.names import C_RESERVED, PYTHON_RESERVED, UsedNames

_ATTR_TYPES = {
    AttrType.INT: "int",
    AttrType.FLOAT: "float",
    AttrType.BOOL: "bool",
    AttrType.STRING: "str",
    AttrType.LIST_INT: "int[]",
}
_REFUSED_ATTR_TYPES = {
    AttrType.LIST_FLOAT: "op-plugin passes float[] to aclnn without converting it",
    AttrType.LIST_BOOL: "op-plugin's generator takes no bool[] of unknown length",
}
_PORT_SUFFIXES = {PortKind.REQUIRED: "", PortKind.OPTIONAL: "?", PortKind.DYNAMIC: "[]"}
# What the generated Python, the generated C++ and the macro that calls aclnn use themselves.
_TAKEN = re.compile(
    r"_.*|esgen_.*|len|torch|torchair|meta_outputs|out[0-9]*|output_(size|dtype)_[0-9]+"
    r"|acl_stream|converted_params|executor|workspace_size"
    r"|[A-Z][A-Z0-9_]{2,}|linux|unix"  # What may well be a macro.
)


@dataclass(frozen=True, slots=True)
class Argument:
    name: str  # The prototype's, unless Python or C++ needs that word.
    member: Port | Attr
    type: str  # In a schema.
    default: str | None  # In a schema, which Python also reads.
    mutated: bool = False

    def __str__(self) -> str:
        return f"{self.type} {self.name}" + (f"={self.default}" if self.default else "")


@dataclass(frozen=True, slots=True)
class Code:
    """One expression in both languages, and the helper functions that it calls."""

    python: str
    cpp: str
    helpers: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class OutputRule:
    shape: Code
    dtype: Code


@dataclass(frozen=True, slots=True)
class Binding:
    """One operator as PyTorch sees it."""

    name: str  # In torch.ops.npu.
    operator: Operator
    inputs: tuple[Argument, ...]
    attrs: tuple[Argument, ...]
    rules: dict[str, OutputRule]  # By output port; empty when the spec is only for finding drift.
    obstacles: dict[str, str]  # Why the operator's own rule cannot serve for a port that has none.
    versions: Field | None
    source: Field

    @property
    def arguments(self) -> tuple[Argument, ...]:
        """The inputs and then the attributes, in the prototype's order."""
        return self.inputs + self.attrs

    @property
    def aclnn_function(self) -> str:
        """The function that an Ascend C project generates for the operator."""
        return f"aclnn{self.operator.name}"

    @property
    def returned(self) -> list[Port]:
        """The outputs that are not inputs changed in place."""
        return returned_outputs(self.operator)

    @property
    def result_names(self) -> list[str]:
        """op-plugin's names for the returned tensors."""
        return ["out"] if len(self.returned) == 1 else [f"out{index}" for index in range(len(self.returned))]

    @property
    def parameters(self) -> list[Argument | str]:
        """The schema's order. C++ allows no required argument after a default, so those attributes move up."""
        attrs = tuple(sorted(self.attrs, key=lambda attr: attr.default is not None))
        return [*self.inputs, *["*"] * (attrs != self.attrs), *attrs]

    @property
    def schema(self) -> str:
        """The signature, as `torch.library` takes it."""
        returns = ", ".join(["Tensor"] * len(self.returned))
        returns = returns if len(self.returned) == 1 else f"({returns})"
        return f"{self.name}({', '.join(map(str, self.parameters))}) -> {returns}"

    def require_plain_aclnn_function(self) -> None:
        """An entry passes tensors in the prototype's order. Nothing would tell it that the function takes others."""
        path = Path(self.operator.location.path).resolve() if self.operator.location else Path()
        if "built-in" in path.parts or path.parent == (share_dir() / "ops").resolve():
            self.source.fail(
                f"{self.operator.name} is built into CANN, whose aclnn functions need not follow prototypes"
            )
        for port in self.operator.inputs:
            if port.on_host:
                self.source.fail(
                    f"{self.aclnn_function} takes '{port.name}' as numbers, so it needs an entry written by hand"
                )

    def require_rules(self) -> None:
        """Raises unless each returned output's type and shape can be computed."""
        for port in self.returned:
            if port.name not in self.rules:
                self.source.fail(f"outputs: '{port.name}' needs a shape and a dtype: {self.obstacles[port.name]}")


def default_name(operator: Operator) -> str:
    """`npu_bn_infer_v2` for BNInferV2."""
    return "npu_" + re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", operator.name).lower()


def returned_outputs(operator: Operator) -> list[Port]:
    """An output named like an input is that input, changed in place."""
    inputs = {port.name for port in operator.inputs}
    return [port for port in operator.outputs if port.name not in inputs]


def refusal(operator: Operator) -> str | None:
    if operator.subgraphs:
        return "it takes subgraphs"
    if not operator.outputs:
        return "it has no outputs"
    if all(port.kind is PortKind.OPTIONAL for port in operator.inputs):
        return "op-plugin takes the device from an input that is not optional, and it has none"
    for port in returned_outputs(operator):
        if port.kind is PortKind.DYNAMIC:
            return f"its output '{port.name}' is dynamic, and op-plugin's generator cannot return Tensor[]"
    for attr in operator.attrs:
        if attr.type not in _ATTR_TYPES:
            reason = _REFUSED_ATTR_TYPES.get(attr.type, "aclnn functions cannot take that type")
            return f"its attribute '{attr.name}' is a {attr.type.value}, and {reason}"
        if isinstance(attr.default, float) and not math.isfinite(attr.default):
            return f"the default of '{attr.name}' is {attr.default}, which a schema cannot hold"
        if isinstance(attr.default, str) and not re.fullmatch(r"[A-Za-z0-9_.:/+-]*", attr.default):
            return f"op-plugin's schema parser takes only letters, digits and _.:/+- in the default of '{attr.name}'"
    return None


def arguments_of(operator: Operator) -> tuple[tuple[Argument, ...], tuple[Argument, ...]]:
    """The inputs and the attributes."""
    scope = UsedNames([port.name for port in operator.inputs] + [attr.name for attr in operator.attrs])
    outputs = {port.name for port in operator.outputs}

    def name_of(name: str, mutated: bool = False) -> str:
        # A mutated `self` would make the operator an in-place method, which must be named and return like one.
        if name in C_RESERVED or name in PYTHON_RESERVED or _TAKEN.fullmatch(name) or (mutated and name == "self"):
            return scope.claim(f"arg_{name}")
        return scope.claim(name, name)

    has_required_attr = any(attr.required for attr in operator.attrs)
    inputs = []
    for index, port in enumerate(operator.inputs):
        mutated = port.name in outputs
        alias = f"({chr(ord('a') + index) if index < 26 else f'a{index}'}!)" if mutated else ""
        omissible = not has_required_attr and all(later.kind is PortKind.OPTIONAL for later in operator.inputs[index:])
        torch_type = f"Tensor{alias}{_PORT_SUFFIXES[port.kind]}"
        inputs.append(Argument(name_of(port.name, mutated), port, torch_type, "None" if omissible else None, mutated))
    attrs = [
        Argument(name_of(attr.name), attr, _ATTR_TYPES[attr.type], None if attr.required else _literal(attr.default))
        for attr in operator.attrs
    ]
    return tuple(inputs), tuple(attrs)


def _literal(value: AttrValue | None) -> str:
    if isinstance(value, tuple):
        return f"[{','.join(map(_literal, value))}]"  # op-plugin splits arguments at ", ".
    if isinstance(value, str):
        return f'"{value}"'
    return shortest_float32(value) if isinstance(value, float) else str(value)
