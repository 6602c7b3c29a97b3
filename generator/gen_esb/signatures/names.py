"""Turns prototype names into identifiers that a language accepts and that do not clash."""

from __future__ import annotations

import keyword
from collections.abc import Container, Iterable

_CPP_KEYWORDS = """
    alignas alignof and and_eq asm atomic_cancel atomic_commit atomic_noexcept auto bitand bitor bool break case catch
    char char8_t char16_t char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue decltype default delete do double dynamic_cast else enum explicit export extern false float for
    friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected
    public register reinterpret_cast requires return short signed sizeof static static_assert static_cast struct switch
    synchronized template this thread_local throw true try typedef typeid typename union unsigned using virtual void
    volatile wchar_t while xor xor_eq
"""
_C_KEYWORDS = """
    restrict typeof typeof_unqual _Alignas _Alignof _Atomic _Bool _Complex _Generic _Imaginary _Noreturn _Pragma
    _Static_assert _Thread_local defined errno stderr stdin stdout
"""
_USED_BY_GENERATED_CODE = """
    C_DataType EsCGraph EsCGraphBuilder EsCTensor EsCTensorHolder EsGraphBuilder EsTensorHolder EsTensorLike
    EsgenAddNode EsgenResult EsgenValue esgen_args esgen_in esgen_out int64_t uint8_t INT64_MIN
"""

C_RESERVED = frozenset(f"{_CPP_KEYWORDS} {_C_KEYWORDS} {_USED_BY_GENERATED_CODE}".split())
C_RESERVED_PREFIXES = ("__", "ESGEN_")  # The macros of the compiler and of generated code, which cannot be set aside.
PYTHON_RESERVED = frozenset([*keyword.kwlist, "__debug__"])


class UsedNames:
    """Gives distinct names. A name that the prototype declares is never given to something else."""

    __slots__ = ("_declared", "_taken")

    def __init__(self, declared: Iterable[str]) -> None:
        self._declared = set(declared)
        self._taken: set[str] = set()

    def claim(self, wanted: str, prototype_name: str = "") -> str:
        name, attempt = wanted, 1
        while name in self._taken or (name != prototype_name and name in self._declared):
            attempt += 1
            name = f"{wanted}_{attempt}"
        self._taken.add(name)
        return name


def function_name(operator: str, reserved: Container[str], operators: Container[str]) -> str:
    return _unused(f"op_{operator}", operators) if operator in reserved else operator


def result_name(operator: str, operators: Container[str]) -> str:
    """The type that holds several outputs. It gets a `_` if an operator is itself called `<Op>Output`."""
    return _unused(f"{operator}Output", operators)


def _unused(name: str, operators: Container[str]) -> str:
    while name in operators:
        name += "_"
    return name
