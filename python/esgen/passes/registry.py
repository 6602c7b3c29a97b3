"""The passes that this process has registered."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from esgen.passes.base import DecomposePass, FusionBasePass, PassStage, PatternFusionPass

_Class = TypeVar("_Class", bound=type[FusionBasePass])
_DESCRIPTOR = "__ge_pass_descriptor__"


@dataclass(frozen=True)
class PassDescriptor:
    """What a registration says of a pass."""

    descriptor_key: str
    pass_name: str
    module_name: str
    class_name: str
    stage: PassStage
    kind: str
    cls: type[FusionBasePass]
    op_types: list[str] = field(default_factory=list)

    def to_bridge_dict(self) -> dict[str, Any]:
        """The same in plain values, without the class."""
        fields = {name: value for name, value in vars(self).items() if name != "cls"}
        return {**fields, "stage": self.stage.value, "op_types": list(self.op_types)}


_by_name: dict[str, PassDescriptor] = {}


def register_fusion_pass(*, name: str, stage: PassStage, kind: str | None = None) -> Callable[[_Class], _Class]:
    """Registers a subclass of FusionBasePass or PatternFusionPass."""

    def register(cls: _Class) -> _Class:
        _check_subclass(cls, FusionBasePass)
        own_kind = "pattern_fusion" if issubclass(cls, PatternFusionPass) else "fusion_base"
        _add(cls, name, stage, kind or own_kind, [])
        return cls

    return register


def register_decompose_pass(*, name: str, stage: PassStage, op_types: Iterable[str]) -> Callable[[_Class], _Class]:
    """Registers a subclass of DecomposePass for nodes of these types."""
    types = checked_op_types(op_types)

    def register(cls: _Class) -> _Class:
        _check_subclass(cls, DecomposePass)
        _add(cls, name, stage, "decompose", types)
        cls.op_types = list(types)  # type: ignore[attr-defined]
        return cls

    return register


def get_registered_passes() -> list[PassDescriptor]:
    """In the order of registering."""
    return list(_by_name.values())


def get_registered_pass_dicts() -> list[dict[str, Any]]:
    """`to_bridge_dict` of each registered pass."""
    return [descriptor.to_bridge_dict() for descriptor in get_registered_passes()]


def get_registered_pass_by_descriptor_key(descriptor_key: str) -> PassDescriptor | None:
    """The key is `<module>:<class>:<pass name>`."""
    return next((each for each in get_registered_passes() if each.descriptor_key == descriptor_key), None)


def clear_registered_passes() -> None:
    """Forgets them all, so that their names are free again."""
    _by_name.clear()


def descriptor_of(cls: type) -> PassDescriptor | None:
    """Also after clearing. A subclass of a registered class is another pass, and has none."""
    return vars(cls).get(_DESCRIPTOR)


def checked_op_types(op_types: object) -> list[str]:
    if isinstance(op_types, (str, bytes)) or not isinstance(op_types, Iterable):
        raise TypeError(f"op_types must be an iterable of strings, not {op_types!r}")
    types = list(op_types)
    if not types:
        raise ValueError("op_types needs at least one op type")
    if not all(isinstance(each, str) and each for each in types):
        raise TypeError(f"op_types must contain non-empty strings, not {types!r}")
    return types


def _check_subclass(cls: object, base: type) -> None:
    if not (isinstance(cls, type) and issubclass(cls, base)):
        raise TypeError(f"{cls!r} is not a {base.__name__} subclass")


def _add(cls: type[FusionBasePass], name: str, stage: PassStage, kind: str, op_types: list[str]) -> None:
    key = f"{cls.__module__}:{cls.__name__}:{name}"
    descriptor = PassDescriptor(key, name, cls.__module__, cls.__name__, PassStage(stage), kind, cls, list(op_types))
    if (holder := _by_name.setdefault(name, descriptor)) is not descriptor:
        raise ValueError(f"a pass named {name!r} already exists: {holder.class_name} of {holder.module_name}")
    setattr(cls, _DESCRIPTOR, descriptor)
