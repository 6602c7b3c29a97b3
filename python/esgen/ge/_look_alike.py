"""What the subclasses that stand for CANN's classes have in common."""

from __future__ import annotations

from typing import NoReturn


class LookAlike(type):
    """The metaclass of a stand-in: objects of its last base, which ESGen hands out, count as its instances."""

    def __instancecheck__(cls, instance: object) -> bool:
        is_users_subclass = not cls.__module__.startswith("esgen.")
        return super().__instancecheck__(instance) if is_users_subclass else isinstance(instance, cls.__bases__[-1])


class Uncopyable:
    """CANN's objects own a C++ handle, and refuse the `copy` module."""

    __slots__ = ()

    def __copy__(self) -> NoReturn:
        raise RuntimeError(f"{type(self).__name__} does not support copy")

    def __deepcopy__(self, memo: object) -> NoReturn:
        raise RuntimeError(f"{type(self).__name__} does not support deepcopy")
