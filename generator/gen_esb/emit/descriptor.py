"""An operator as the constant tables of `esgen_op.h`."""

from __future__ import annotations

from dataclasses import dataclass

from gen_esb.schema.dtypes import DATA_TYPES, type_mask, type_symbol
from gen_esb.schema.model import ELEMENT_TYPES, Attr, AttrType, AttrValue, Operator, PortKind
from gen_esb.signatures import counts
from gen_esb.signatures.c import ATTR_PASSING
from gen_esb.signatures.literals import cpp_literal

_PORT_KINDS = {kind: f"ESGEN_{kind.name}" for kind in PortKind}
_ATTR_TYPES = {attr_type: f"ESGEN_{attr_type.name}" for attr_type in AttrType}


@dataclass(slots=True)
class Descriptor:
    constants: list[str]  # Declarations of the defaults and of the arrays that they point to.
    ports: list[str]
    attrs: list[str]
    counts: str
    rule: str
    has_users_rule: str


def describe(op: Operator) -> Descriptor:
    ports = [
        f'{{"{port.name}", {_PORT_KINDS[port.kind]}, {type_symbol(op, port)}, {type_mask(op, port):#x}}}'
        for port in op.inputs + op.outputs
    ]
    ports += [f'{{"{graph.name}", ESGEN_{"DYNAMIC" if graph.dynamic else "REQUIRED"}, 0, 0}}' for graph in op.subgraphs]
    constants: list[str] = []
    attrs = []
    for index, attr in enumerate(op.attrs):
        default = "nullptr"
        if not attr.required:
            # The index comes first so that no two operators in a shard can make the same name.
            suffix = f"{index}_{op.name}"
            constants.append(f"const EsgenValue esgen_default{suffix} = {_default(attr, suffix, constants)}")
            default = f"&esgen_default{suffix}"
        attrs.append(f'{{"{attr.name}", {_ATTR_TYPES[attr.type]}, ESGEN_{counts.role(op, attr)}, {default}}}')
    sizes = f"{len(op.inputs)}, {len(op.outputs)}, {len(op.subgraphs)}, {len(op.attrs)}"
    rule = cpp_literal(AttrType.STRING, op.rule) if op.rule else "nullptr"
    return Descriptor(constants, ports, attrs, sizes, rule, cpp_literal(AttrType.BOOL, bool(op.rule_file)))


def _default(attr: Attr, suffix: str, constants: list[str]) -> str:
    """The default as an EsgenValue. Appends the arrays that it needs to `constants`."""

    def array(element_type: str, name: str, elements: list[str]) -> str:
        if not elements:
            return "nullptr"
        constants.append(f"{element_type} esgen_{name}{suffix}[] = {{{', '.join(elements)}}}")
        return f"esgen_{name}{suffix}"

    value, passing = attr.default, ATTR_PASSING[attr.type]
    if not isinstance(value, tuple):
        return passing.value % ("nullptr" if value is None else _literal(attr.type, value))
    if attr.type is AttrType.LIST_LIST_INT:
        rows = [[_literal(AttrType.INT, cell) for cell in row] for row in value if isinstance(row, tuple)]
        pointers = [array("const int64_t", f"row{index}_of", row) for index, row in enumerate(rows)]
        sizes = array("const int64_t", "sizes", [str(len(row)) for row in rows])
        return passing.value % (array("const int64_t *const", "list", pointers), len(rows), sizes)
    element_type = "const char *const" if attr.type is AttrType.LIST_STRING else passing.types[0].rstrip(" *")
    elements = [_literal(ELEMENT_TYPES[attr.type], element) for element in value]
    return passing.value % (array(element_type, "list", elements), len(value))


def _literal(attr_type: AttrType, value: AttrValue) -> str:
    if attr_type is AttrType.TYPE:
        return f"C_DataType({DATA_TYPES[str(value)]})"  # By number: C_DataType lacks some of ge::DataType's names.
    return cpp_literal(attr_type, value)
