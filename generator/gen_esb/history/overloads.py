"""The C++ overloads of one operator, from the forms that it has had.

A new optional input lands in front of the attributes, where an old call has its first attribute. So the old
function stays, and a longer one is added whose new inputs refuse whatever that attribute could be given. No call
then fits two overloads. Each step looks only at the forms up to it, so a later release never takes a call away.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from gen_esb.schema.model import AttrType, Operator
from gen_esb.signatures import cpp
from gen_esb.signatures.cpp import ATTR_TYPES, Parameter, Type
from gen_esb.signatures.layout import Role


def _input(alias: str) -> Type:
    return Type(f"const wrap::{alias} &", "{0}.get()", may_be_number=True, header="esgen_overloads.h")


def _builder(alias: str) -> Type:
    handle = "wrap::BuilderOf({0}.pointer)"
    return Type(f"wrap::{alias} ", handle, builder=handle, header="esgen_overloads.h")


_BUILDER_NOT_NULL, _BUILDER_OR_NULL = _builder("NotNull<EsGraphBuilder>"), _builder("BuilderOrNull")
# By whether the input takes nullptr, and whether it takes numbers.
_INPUTS = {
    (False, False): _input("OnlyTensor"),
    (False, True): _input("TensorOrNumber"),
    (True, False): _input("TensorOrNull"),
    (True, True): _input("TensorNumberOrNull"),
}
_WITHOUT_NUMBERS = {
    cpp.LIKE: _INPUTS[True, False],
    _INPUTS[True, True]: _INPUTS[True, False],
    _INPUTS[False, True]: _INPUTS[False, False],
    cpp.BUILDER_POINTER: _BUILDER_OR_NULL,
}
_STRING, _TENSOR = ATTR_TYPES[AttrType.STRING], ATTR_TYPES[AttrType.TENSOR]
_STRING_NOT_NULL = Type("wrap::NotNull<char> ", "{0}.pointer", header="esgen_overloads.h")
_SCALARS = {ATTR_TYPES[scalar] for scalar in (AttrType.INT, AttrType.FLOAT, AttrType.BOOL)}
# Braces count: `{1}` could initialise a list or an input.
_NUMERIC = set(ATTR_TYPES.values()) - {_STRING, _TENSOR, ATTR_TYPES[AttrType.LIST_STRING]}


@dataclass(slots=True)
class _Overload:
    inputs: list[Parameter]
    rest: list[Parameter]
    frozen: bool = False  # It differs from the next overload only in length, so it can take no more attributes.


def plan(forms: Sequence[Operator], operators: Container[str] = ()) -> list[list[Parameter]]:
    """Overloads for the last of `forms`, oldest first. Each form must be a compatible extension of the one before."""
    current = _plain(forms[-1], operators)

    def as_in(form: Operator) -> _Overload:
        """The form's own parameters, with today's names and default values."""
        own = _plain(form, operators)
        inputs = [replace(then, name=now.name) for then, now in zip(own.inputs, current.inputs, strict=False)]
        rest = [
            replace(then, name=now.name) if then.role is Role.BUILDER else now
            for then, now in zip(own.rest, current.rest, strict=False)
        ]
        return _Overload(inputs, rest)

    overloads = [as_in(forms[0])]
    for old, new in pairwise(forms):
        latest, target = overloads[-1], as_in(new)
        added = target.inputs[len(old.inputs) :]
        had_rest = bool(latest.rest)
        for overload in overloads:
            if not overload.frozen:
                overload.rest += target.rest[len(overload.rest) :]
        if not added:
            continue
        if not old.inputs:
            overloads.append(target)  # A builder and a tensor cannot be mistaken for each other.
        elif had_rest or any(parameter.type in _SCALARS for parameter in target.rest):
            # Also when the attribute is as new as the input: CANN's tool lets callers skip the input then.
            overloads.append(_branch(latest, added, target.rest))
        else:
            # A holder parameter also took a C handle, which EsTensorLike does not.
            latest.inputs = [*_retype(latest.inputs, cpp.HOLDER, _INPUTS[True, True]), *added]
    return [overload.inputs + overload.rest for overload in overloads]


def refuse_old_numbers(overload: list[Parameter], retired: Iterable[list[Parameter]]) -> list[Parameter]:
    """Makes a call to a retired overload fail to compile, where its attribute would now be an input or a builder."""
    overload = list(overload)
    required = sum(parameter.default is None for parameter in overload)
    for old in retired:
        position = _first_numeric_attribute(old)
        if position is not None and position < len(overload) and len(old) >= required:
            parameter = overload[position]
            overload[position] = replace(parameter, type=_WITHOUT_NUMBERS.get(parameter.type, parameter.type))
    return overload


def guard_moved_builder(overload: list[Parameter], forms: Iterable[Operator]) -> list[Parameter]:
    """CANN's tool drops a builder that new inputs have moved, so a call written for it has an attribute there."""
    inputs = sum(parameter.role is Role.INPUT for parameter in overload)
    has_moved = any(0 < len(form.inputs) < inputs for form in forms)
    return _retype(overload, cpp.BUILDER_POINTER, _BUILDER_OR_NULL) if has_moved else overload


def _plain(op: Operator, operators: Container[str]) -> _Overload:
    parameters = cpp.signature(op, operators).parameters
    return _Overload(parameters[: len(op.inputs)], parameters[len(op.inputs) :])


def _branch(older: _Overload, added: list[Parameter], rest: list[Parameter]) -> _Overload:
    """The overload that has the `added` inputs. Adjusts `older` so that no call fits both."""
    kept = [replace(parameter, default=None) for parameter in _retype(older.inputs, cpp.HOLDER, cpp.LIKE)]
    optional = sum(parameter.default is not None for parameter in rest)
    has_required = optional < len(rest)
    if has_required and optional < len(added):
        older.frozen = True
        return _Overload(kept + added, list(rest))

    displaced = older.rest[0]
    if displaced.type is _STRING:
        older.rest[0] = replace(displaced, type=_STRING_NOT_NULL)
    elif displaced.role is Role.BUILDER and len(rest) == 1:
        # With no attribute to reach, a null builder can only be a mistake for the new input.
        older.rest[0] = replace(displaced, type=_BUILDER_NOT_NULL, default="wrap::kNoBuilder")
    takes_null = has_required and displaced.role is not Role.BUILDER
    takes_numbers = displaced.type not in _NUMERIC and displaced.role is not Role.BUILDER
    inputs = [
        replace(
            parameter,
            type=_INPUTS[takes_null, takes_numbers],
            default="EsTensorHolder()" if index and not has_required else None,
        )
        for index, parameter in enumerate(added)
    ]
    return _Overload(kept + inputs, list(rest))


def _retype(parameters: list[Parameter], old: Type, new: Type) -> list[Parameter]:
    return [replace(parameter, type=new) if parameter.type is old else parameter for parameter in parameters]


def _first_numeric_attribute(overload: list[Parameter]) -> int | None:
    """Its position, unless an argument in front of it could never be taken for an input."""
    for position, parameter in enumerate(overload):
        if parameter.type in _NUMERIC:
            return position
        if parameter.role is not Role.INPUT and parameter.type not in (cpp.BUILDER_POINTER, _TENSOR):
            break
    return None
