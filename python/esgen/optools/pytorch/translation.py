"""Rules as Python for Meta functions and as C++ for op-plugin. Only checked names and numbers get through."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache, reduce
from pathlib import Path

from esgen.optools.pytorch.binding import Argument, Code
from esgen.optools.specs.dtypes import dtype_name
from esgen.optools.specs.expressions import BOOL, INT, SHAPE, SHAPES, kind_of
from esgen.optools.specs.field import suggest
from gen_esb.rules.kinds import describe
from gen_esb.rules.terms import NONE, RuleError, Term, integer
from gen_esb.schema.model import Attr, PortKind

TYPE = "type"

_ATTR_KINDS = {"int": INT, "bool": BOOL, "int[]": SHAPE}
_END = integer(2**31 - 1)  # Stands for the missing end of a slice.
_TORCH_DTYPES = {
    "DT_BOOL": ("bool", "Bool"),
    "DT_UINT8": ("uint8", "Byte"),
    "DT_INT8": ("int8", "Char"),
    "DT_INT16": ("int16", "Short"),
    "DT_INT32": ("int32", "Int"),
    "DT_INT64": ("int64", "Long"),
    "DT_UINT16": ("uint16", "UInt16"),
    "DT_UINT32": ("uint32", "UInt32"),
    "DT_UINT64": ("uint64", "UInt64"),
    "DT_FLOAT16": ("float16", "Half"),
    "DT_BF16": ("bfloat16", "BFloat16"),
    "DT_FLOAT": ("float32", "Float"),
    "DT_DOUBLE": ("float64", "Double"),
    "DT_COMPLEX32": ("complex32", "ComplexHalf"),
    "DT_COMPLEX64": ("complex64", "ComplexFloat"),
    "DT_COMPLEX128": ("complex128", "ComplexDouble"),
    "DT_FLOAT8_E5M2": ("float8_e5m2", "Float8_e5m2"),
    "DT_FLOAT8_E4M3FN": ("float8_e4m3fn", "Float8_e4m3fn"),
}

# By operation and the kinds of its operands: Python, then C++. Helpers are in templates/meta.py.j2 and helpers.h.
_FORMS: dict[tuple[str, ...], tuple[str, str]] = {
    **{(sign, INT, INT): (f"({{0}} {sign} {{1}})",) * 2 for sign in ("+", "-", "*", "<", "<=", ">", ">=")},
    **{("==", kind, kind): ("({0} == {1})",) * 2 for kind in (INT, BOOL, TYPE)},
    **{("choose", BOOL, kind, kind): ("({1} if {0} else {2})", "({0} ? {1} : {2})") for kind in (INT, TYPE)},
    ("choose", BOOL, SHAPE, SHAPE): (
        "({1} if {0} else {2})",
        "({0} ? c10::IntArrayRef({1}).vec() : c10::IntArrayRef({2}).vec())",
    ),
    ("not", BOOL): ("(not {0})", "(!{0})"),
    ("and", BOOL, BOOL): ("({0} and {1})", "({0} && {1})"),
    ("or", BOOL, BOOL): ("({0} or {1})", "({0} || {1})"),
    ("/", INT, INT): ("_exact_div({0}, {1})", "esgen_exact_div({0}, {1})"),
    ("//", INT, INT): ("({0} // {1})", "esgen_floor_div({0}, {1})"),
    ("%", INT, INT): ("({0} % {1})", "({0} - esgen_floor_div({0}, {1}) * {1})"),
    ("ceil_div", INT, INT): ("(-(-{0} // {1}))", "esgen_ceil_div({0}, {1})"),
    ("axis_of", INT, INT): ("({0} + {1} if {0} < 0 else {0})", "({0} < 0 ? {0} + {1} : {0})"),
    ("min", INT, INT): ("torch.sym_min({0}, {1})", "std::min<int64_t>({0}, {1})"),
    ("max", INT, INT): ("torch.sym_max({0}, {1})", "std::max<int64_t>({0}, {1})"),
    **{("len", kind): ("len({0})", "static_cast<int64_t>({0}.size())") for kind in (SHAPE, SHAPES)},
    ("prod", SHAPE): ("_prod({0})", "c10::multiply_integers({0})"),
    ("[]", SHAPE, INT): ("{0}[{1}]", "esgen_dim({0}, {1})"),
    ("[]", SHAPES, INT): ("{0}[{1}].shape", "esgen_member({0}, {1})"),
    ("[:]", SHAPE, INT, INT, "none"): ("{0}[{1}:{2}]", "esgen_slice({0}, {1}, {2})"),
    ("+", SHAPE, SHAPE): ("[*{0}, *{1}]", "esgen_concat({0}, {1})"),
    ("replace", SHAPE, INT, INT): ("_replace({0}, {1}, {2})", "esgen_replace({0}, {1}, {2})"),
    ("broadcast", SHAPE, SHAPE): (
        "torch.broadcast_shapes({0}, {1})",
        "op_infer::broadcast_ops_npu_output_size({0}, {1})",
    ),
    ("reduce", SHAPE, SHAPE, BOOL): ("_reduce({0}, {1}, {2})", "esgen_reduce({0}, {1}, {2})"),
}
_PAIRWISE = {"min": INT, "max": INT, "broadcast": SHAPE, "and": BOOL, "or": BOOL}


@cache
def cpp_helpers() -> dict[str, str]:
    """Each on one line, by its name without `esgen_`."""
    source = Path(__file__).with_name("templates").joinpath("helpers.h").read_text()
    found = re.findall(r"^const auto esgen_(\w+) = (.*?});$", source, re.MULTILINE | re.DOTALL)
    return {name: " ".join(code.split()) for name, code in found}


def translate(term: Term, arguments: Mapping[str, Argument]) -> tuple[str, Code]:
    """The kind, and the code. `arguments` are by their names in the prototype."""
    match term.operation, term.operands:
        case "name", _:
            return _name(str(term.value), arguments)
        case "integer", _:
            return INT, Code(str(term.value), str(term.value))
        case "true" | "false", _:
            return BOOL, Code(term.operation.title(), term.operation)
        case "type", _:
            return TYPE, _data_type(str(term.value))
        case ".dtype", (tensor,):
            return TYPE, _type_of(tensor, arguments)
        case "[:]", (items, start, stop, Term("none")):
            bounds = integer(0) if start == NONE else start, _END if stop == NONE else stop
            term = term._replace(operands=(items, *bounds, NONE))
        case "none", _:
            return "none", Code("", "")
        case "list", items if any(item.operation == "star" for item in items):
            parts = (item.operands[0] if item.operation == "star" else Term("list", (item,)) for item in items)
            return translate(reduce(lambda left, right: Term("+", (left, right)), parts), arguments)
        case "for" | "each", _:
            raise RuleError("a 'for' cannot be translated", term.line)
        case operation, ((Term("list", (_, *_) as items),) | ((_, _, *_) as items)) if operation in _PAIRWISE:
            return _pairwise(term, [translate(item, arguments) for item in items])
    return _apply(term, [translate(operand, arguments) for operand in term.operands])


def _pairwise(term: Term, operands: list[tuple[str, Code]]) -> tuple[str, Code]:
    kind = _PAIRWISE[term.operation]
    for other, _ in operands:
        if other != kind:
            raise RuleError(f"'{term.operation}' takes {describe(kind)} here, not {describe(other)}", term.line)
    form = _FORMS[term.operation, kind, kind]
    return kind, reduce(lambda left, right: _filled(form, [left, right]), (code for _, code in operands))


def _apply(term: Term, operands: list[tuple[str, Code]]) -> tuple[str, Code]:
    kinds = {str(position): kind for position, (kind, _) in enumerate(operands)}
    kind = kind_of(term._replace(operands=tuple(Term("name", value=name) for name in kinds)), kinds)
    form = _FORMS.get((term.operation, *kinds.values()))
    if term.operation == "list":
        slots = ", ".join(f"{{{position}}}" for position in kinds)
        form = f"[{slots}]", f"std::vector<int64_t>{{{{{slots}}}}}"
    if form is None:
        name, found = term.operation.replace("choose", "if"), " and ".join(map(describe, kinds.values()))
        raise RuleError(f"'{name}' cannot be translated for {found}", term.line)
    return kind, _filled(form, [code for _, code in operands])


def _filled(form: tuple[str, str], codes: list[Code]) -> Code:
    helpers = frozenset(re.findall(r"\b(?:esgen)?_(\w+)\(", " ".join(form))).union(*(code.helpers for code in codes))
    return Code(form[0].format(*(c.python for c in codes)), form[1].format(*(c.cpp for c in codes)), helpers)


def _argument(name: str, arguments: Mapping[str, Argument]) -> Argument:
    if name not in arguments:
        raise RuleError(f"'{name}' is not an input or an attribute{suggest(name, arguments)}")
    member = arguments[name].member
    if not isinstance(member, Attr) and member.kind is PortKind.OPTIONAL:
        raise RuleError(f"the input '{name}' is optional, so a rule cannot depend on it")
    return arguments[name]


def _name(name: str, arguments: Mapping[str, Argument]) -> tuple[str, Code]:
    argument = _argument(name, arguments)
    if isinstance(argument.member, Attr):
        if argument.type not in _ATTR_KINDS:
            raise RuleError(f"'{name}' is a {argument.member.type.value}; rules take Int, Bool and ListInt attributes")
        return _ATTR_KINDS[argument.type], Code(argument.name, argument.name)
    if argument.member.kind is PortKind.DYNAMIC:
        return SHAPES, Code(argument.name, argument.name)
    return SHAPE, Code(f"{argument.name}.shape", f"{argument.name}.sizes()")


def _data_type(name: str) -> Code:
    if name not in _TORCH_DTYPES:
        raise RuleError(f"PyTorch has no {dtype_name(name)}")
    python, cpp = _TORCH_DTYPES[name]
    return Code(f"torch.{python}", f"at::k{cpp}")


def _type_of(tensor: Term, arguments: Mapping[str, Argument]) -> Code:
    match tensor:
        case Term("name", value=str(name)):
            code = _argument(name, arguments).name
        case Term("[]", (Term("name", value=str(name)), Term("integer", value=int(index)))) if index >= 0:
            code = f"{_argument(name, arguments).name}[{index}]"
        case _:
            raise RuleError("only the type of an input can be translated", tensor.line)
    return Code(f"{code}.dtype", f"{code}.scalar_type()")
