"""Keeps macros away from the names of a prototype.

Any name may be a macro of some system header, as `SIGINT` and `st_mtime` are, and no list of them can be complete.
So generated code sets aside whatever macro has a name that it declares, and brings it back afterwards.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from gen_esb.signatures.names import C_RESERVED_PREFIXES


class Shelter(NamedTuple):
    """The lines before and after the code that uses the names."""

    enter: str
    leave: str


def shelter(names: Iterable[str]) -> Shelter:
    distinct = [name for name in dict.fromkeys(names) if not name.startswith(C_RESERVED_PREFIXES)]
    return Shelter(
        "".join([f'#pragma push_macro("{name}")\n#undef {name}\n' for name in distinct]),
        "".join([f'#pragma pop_macro("{name}")\n' for name in distinct]),
    )
