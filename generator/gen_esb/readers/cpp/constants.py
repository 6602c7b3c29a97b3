"""Evaluates expressions with the constants, enumerators and type aliases that are in scope where they stand."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from gen_esb.diagnostics import InputError
from gen_esb.readers.cpp.builtins import CONSTANTS, BuiltInNames, built_in_name
from gen_esb.readers.cpp.expressions import Type, as_declared, evaluate, parse_type, tokenize
from gen_esb.readers.cpp.scopes import Alias, Entity, Scope, Scopes, Variable
from gen_esb.readers.cpp.unit import Unit
from gen_esb.readers.cpp.values import (
    INT32,
    EvaluationError,
    Number,
    UnsupportedValueError,
    Value,
    apply_binary,
    as_number,
    to_default,
)
from gen_esb.readers.definition import UnsupportedError
from gen_esb.schema.model import AttrType, AttrValue

_LITERALS = re.compile(r'(?:[-\s{},."\0]|\d\w*\b|true\b|false\b)*')
# What stands around a variable that is only read: in a list in braces, or in a call of one of OpDef's methods.
_BEFORE_READ = re.compile(
    r"(?:\b(?:(?:List)*(?:Int|Float|Bool)|String|Input|Output|Attr|(?:UnknownShape)?(?:DataType|Format)(?:List)?)\s*\(|\{)"
    r"(?:[\w\s,.{}*/]|[-+](?![-+]))*\Z"
)
_AFTER_READ = re.compile(r"\s*(?:[),}]|[-+*/]\s*\w)")
_QUALIFIERS = ("static", "inline", "extern", "const", "constexpr", "volatile", "*", "&")


class Constants:
    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self._values: dict[Variable, tuple[Value, int]] = {}  # With what each cost.
        self._may_be_declared = lru_cache(maxsize=None)(self._looks_declared)

    @cached_property
    def scopes(self) -> Scopes:
        return Scopes(self.unit.code)

    def value(self, start: int, end: int, depth: int = 0) -> Value:
        self.unit.budget.spend(4 * (end - start))
        return evaluate(tokenize(self.unit.unmasked(start, end)), _Place(self, start), depth)

    def default(self, start: int, end: int, name: str, attr_type: AttrType) -> AttrValue | None:
        try:
            if end - start <= 200 and _LITERALS.fullmatch(self.unit.code, start, end):
                return _literal_default(self.unit.unmasked(start, end), attr_type.value)
            return to_default(self.value(start, end), attr_type)
        except EvaluationError as error:
            self.unit.require_certain(start, end)
            kind = UnsupportedError if isinstance(error, UnsupportedValueError) else InputError
            offset = end - len(self.unit.code[start:end].lstrip())
            raise self.unit.error(f"cannot evaluate the default of {name}: {error}", offset, kind) from None

    def named_value(self, name: str, offset: int, depth: int) -> Value:
        built_in = CONSTANTS.get(built_in_name(name))
        if built_in is not None and not self._may_be_declared(name.rpartition("::")[2]):
            return built_in
        variables = [entity for entity in self._find(name, offset) if isinstance(entity, Variable)]
        if built_in is not None and all(self._is_ges(variable) for variable in variables):
            return built_in
        if not variables:
            raise EvaluationError(f"{name} is not a constant that is in scope here{self.unit.missing_hint()}")
        if not all(variable.is_constant or self._keeps_its_value(variable, name) for variable in variables):
            raise EvaluationError(f"{name} is not a constant")
        value, *others = [self._value_of(variable, depth) for variable in variables]
        if any(other != value for other in others):
            raise EvaluationError(f"{name} is declared more than once, with different values")
        return value

    def named_type(self, name: str, offset: int, depth: int) -> Type | None:
        if built_in_name(name) in CONSTANTS:
            return None
        for entity in self._find(name, offset):
            if isinstance(entity, Alias) or (isinstance(entity, Scope) and entity.underlying):
                self.unit.require_certain(entity.position, entity.position + 1)
                spelling = entity.target if isinstance(entity, Alias) else entity.underlying
                return parse_type(_type_tokens(spelling), _Place(self, entity.position), depth + 1)
        return None

    def _find(self, name: str, offset: int) -> list[Entity]:
        # REG_OP's text is compiled inside the namespace `op`, which its macro opens.
        inner = self.scopes.at(offset).is_namespace and "op" in self.scopes.at(offset).names
        return (inner and self.scopes.find(f"op::{name}", offset)) or self.scopes.find(name, offset)

    def _keeps_its_value(self, variable: Variable, name: str) -> bool:
        """Whether a function's variable is certainly never changed, although it is not declared `const`."""
        scope = self.scopes.at(variable.position)
        if scope.is_namespace or scope.is_class or variable.start == variable.end or "&" in variable.type_name:
            return False
        code = self.unit.code
        uses = re.compile(rf"(?<![\w.>:]){re.escape(name)}\b").finditer(code, variable.end, self.scopes.end_of(scope))
        return all(
            _BEFORE_READ.search(code, max(use.start() - 200, 0), use.start()) and _AFTER_READ.match(code, use.end())
            for use in uses
        )

    def _looks_declared(self, name: str) -> bool:
        """Spares ordinary headers the scan of their scopes for a name such as `DT_FLOAT`."""
        if name in ("true", "false"):
            return False
        return name in self._enumerations or re.search(rf"{name}\s*[=\[{{(]", self.unit.code) is not None

    @cached_property
    def _enumerations(self) -> str:
        return "".join(re.findall(r"enum\b[^;]*", self.unit.code))

    def _is_ges(self, variable: Variable) -> bool:
        """GE's own declaration of a built-in name, from its header. Ours also knows what kind of number it is."""
        scope: Scope | None = self.scopes.at(variable.position)
        while scope and not scope.is_namespace:
            scope = scope.parent
        return scope is not None and scope.name == "ge" and scope.parent is self.scopes.outermost

    def _value_of(self, variable: Variable, depth: int) -> Value:
        budget, start, end = self.unit.budget, variable.start, variable.end
        if variable in self._values:
            budget.spend(self._values[variable][1])
            return self._values[variable][0]
        spent_before = budget.spent
        self.unit.require_certain(min(start, variable.position), max(end, variable.position + 1))
        value = self.value(start, end, depth) if start < end else Number(0, INT32)
        if variable.increment:
            value = apply_binary("+", as_number(value), Number(variable.increment, INT32))
        type_tokens = _type_tokens(variable.type_name)
        if variable.is_array and (type_tokens != ["char"] or "*" in variable.type_name):
            type_tokens = ["vector", "<", *type_tokens, ">"]
        value = as_declared(value, type_tokens, _Place(self, variable.position), depth)
        self._values[variable] = value, budget.spent - spent_before
        return value


@dataclass(frozen=True, slots=True)
class _Place:
    """The names as they are seen from one offset."""

    constants: Constants
    offset: int

    def value(self, name: str, depth: int) -> Value:
        return self.constants.named_value(name, self.offset, depth)

    def type(self, name: str, depth: int) -> Type | None:
        return self.constants.named_type(name, self.offset, depth)


@lru_cache(maxsize=4096)  # The same few make up most defaults.
def _literal_default(text: str, attr_type: str) -> AttrValue | None:
    return to_default(evaluate(tokenize(text), BuiltInNames()), AttrType(attr_type))


def _type_tokens(spelling: str) -> list[str]:
    return [token for token in tokenize(spelling) if token not in _QUALIFIERS]
