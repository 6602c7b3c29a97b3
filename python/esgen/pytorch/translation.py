"""Shape rules as Python for Meta functions and as C++ for op-plugin. Only checked names and numbers get through."""

from __future__ import annotations

from collections.abc import Mapping

from esgen.pytorch.binding import Argument, Code
from esgen.tools.specs.field import suggest
from esgen.tools.specs.rules import Kind, Rule, RuleError, find_operation
from gen_esb.schema.model import Attr, PortKind

_ATTR_KINDS = {"int": Kind.INT, "bool": Kind.BOOL, "int[]": Kind.SHAPE}

# Python, then C++. A form that calls `_<name>` or `esgen_<name>` needs the helper of the operation's name.
_FORMS = {
    "add": ("({0} + {1})", "({0} + {1})"),
    "subtract": ("({0} - {1})", "({0} - {1})"),
    "multiply": ("({0} * {1})", "({0} * {1})"),
    "exact_div": ("_exact_div({0}, {1})", "esgen_exact_div({0}, {1})"),
    "floor_div": ("({0} // {1})", "esgen_floor_div({0}, {1})"),
    "ceil_div": ("(-(-{0} // {1}))", "esgen_ceil_div({0}, {1})"),
    "min": ("torch.sym_min({0}, {1})", "std::min<int64_t>({0}, {1})"),
    "max": ("torch.sym_max({0}, {1})", "std::max<int64_t>({0}, {1})"),
    "len": ("len({0})", "static_cast<int64_t>({0}.size())"),
    "prod": ("_prod({0})", "c10::multiply_integers({0})"),
    "dim": ("{0}[{1}]", "esgen_dim({0}, {1})"),
    "member": ("{0}[{1}].shape", "esgen_member({0}, {1})"),
    "slice": ("{0}[{1}:{2}]", "esgen_slice({0}, {1}, {2})"),
    "concat": ("[*{0}, *{1}]", "esgen_concat({0}, {1})"),
    "broadcast": ("torch.broadcast_shapes({0}, {1})", "op_infer::broadcast_ops_npu_output_size({0}, {1})"),
    "reduce": ("_reduce({0}, {1}, {2})", "esgen_reduce({0}, {1}, {2})"),
    "choose_int": ("({1} if {0} else {2})", "({0} ? {1} : {2})"),
    "choose_shape": ("({1} if {0} else {2})", "({0} ? c10::IntArrayRef({1}).vec() : c10::IntArrayRef({2}).vec())"),
}

_NOT_ZERO = 'TORCH_CHECK(b != 0, "division by zero");'
# op-plugin's YAML has no place for functions, so these become lambdas under `new_params`.
CPP_HELPERS = {
    "exact_div": '[](int64_t a, int64_t b) { TORCH_CHECK(b != 0 && a % b == 0, a, " is not a multiple of ", b); '
    "return a / b; }",
    "floor_div": f"[](int64_t a, int64_t b) {{ {_NOT_ZERO} return a / b - (a % b != 0 && (a < 0) != (b < 0)); }}",
    "ceil_div": f"[](int64_t a, int64_t b) {{ {_NOT_ZERO} return a / b + (a % b != 0 && (a < 0) == (b < 0)); }}",
    "dim": "[](c10::IntArrayRef s, int64_t i) { return s.at(i < 0 ? i + s.size() : i); }",
    "member": "[](at::TensorList t, int64_t i) { return t.at(i < 0 ? i + t.size() : i).sizes(); }",
    "slice": "[](c10::IntArrayRef s, int64_t a, int64_t b) { int64_t n = s.size(); "
    "a = std::clamp<int64_t>(a < 0 ? a + n : a, 0, n); b = std::clamp<int64_t>(b < 0 ? b + n : b, a, n); "
    "return s.slice(a, b - a).vec(); }",
    "concat": "[](c10::IntArrayRef a, c10::IntArrayRef b) { auto s = a.vec(); s.insert(s.end(), b.begin(), b.end()); "
    "return s; }",
    "reduce": "[](c10::IntArrayRef s, c10::IntArrayRef axes, bool keep) { std::vector<bool> gone(s.size(), "
    "axes.empty()); for (int64_t a : axes) { gone.at(a < 0 ? a + s.size() : a) = true; } std::vector<int64_t> r; "
    "for (size_t i = 0; i < s.size(); ++i) { if (keep || !gone[i]) { r.push_back(gone[i] ? 1 : s[i]); } } return r; }",
}


def translate(rule: Rule, arguments: Mapping[str, Argument]) -> tuple[Kind, Code]:
    """`arguments` are by their names in the prototype."""
    if isinstance(rule, str):
        return _translate_name(rule, arguments)
    if isinstance(rule, int):
        return Kind.BOOL if isinstance(rule, bool) else Kind.INT, Code(str(rule), str(rule).lower())

    operands = [translate(operand, arguments) for operand in rule.operands]
    operation = find_operation(rule, tuple(kind for kind, _ in operands))
    python, cpp = [code.python for _, code in operands], [code.cpp for _, code in operands]
    helpers = frozenset({operation.name}).union(*(code.helpers for _, code in operands))
    if operation.name == "list":
        return Kind.SHAPE, Code(f"[{', '.join(python)}]", f"std::vector<int64_t>{{{', '.join(cpp)}}}", helpers)
    python_form, cpp_form = _FORMS[operation.name]
    return operation.result, Code(python_form.format(*python), cpp_form.format(*cpp), helpers)


def _translate_name(name: str, arguments: Mapping[str, Argument]) -> tuple[Kind, Code]:
    if name not in arguments:
        raise RuleError(f"'{name}' is not an input or an attribute{suggest(name, arguments)}")
    argument = arguments[name]
    if isinstance(argument.member, Attr):
        if argument.type not in _ATTR_KINDS:
            raise RuleError(f"'{name}' is a {argument.member.type.value}; rules take Int, Bool and ListInt attributes")
        return _ATTR_KINDS[argument.type], Code(argument.name, argument.name)
    if argument.member.kind is PortKind.OPTIONAL:
        raise RuleError(f"the input '{name}' is optional, so a rule cannot depend on it")
    if argument.member.kind is PortKind.DYNAMIC:
        return Kind.TENSORS, Code(argument.name, argument.name)
    return Kind.SHAPE, Code(f"{argument.name}.shape", f"{argument.name}.sizes()")
