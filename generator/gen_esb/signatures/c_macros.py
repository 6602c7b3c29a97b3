"""Keeps macros away from the names of a prototype.

Any name may be a macro of some system header, as `SIGINT` and `st_mtime` are, and no list of them can be complete.
So generated code undefines each macro that has a name which it declares, and restores the macro afterwards.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from gen_esb.signatures.names import C_RESERVED_PREFIXES


class MacroGuard(NamedTuple):
    """The lines before and after the code that uses the names."""

    enter: str
    leave: str


def macro_guard(names: Iterable[str]) -> MacroGuard:
    distinct = [name for name in dict.fromkeys(names) if not name.startswith(C_RESERVED_PREFIXES)]
    return MacroGuard(
        "".join([f'#pragma push_macro("{name}")\n#undef {name}\n' for name in distinct]),
        "".join([f'#pragma pop_macro("{name}")\n' for name in distinct]),
    )
