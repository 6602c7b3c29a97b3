"""The signatures in ESGen's own `ops/*.h`. They tell one of CANN's operators from another that only has its name."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from gen_esb.files import read_text
from gen_esb.resources import share_dir

# These headers have one fixed style, so the full reader, which is much slower, is not needed.
_DECLARATION = re.compile(r"^(\w+_OP)\((\w+).*\n((?: .*\n)*)", re.M)
_MACRO = re.compile(r"^#define (\w+).*\n((?: .*\n)*)", re.M)


class Declaration(NamedTuple):
    family: str
    inputs: str  # As `input_signature` gives it.
    output_count: int
    attrs: frozenset[str]


def input_signature(required: int, dynamic: int) -> str:
    """Such as "2*", for two required inputs and one dynamic input. Releases differ in their optional inputs."""
    return f"{required}{'*' * dynamic}"


@cache
def built_in_declarations() -> dict[str, Declaration]:
    macros = dict(_MACRO.findall(read_text(share_dir() / "ops" / "signatures.h")))
    return {
        name: _declaration(header.stem, macros.get(macro, body))
        for header in sorted((share_dir() / "ops").glob("*.h"))
        for macro, name, body in _DECLARATION.findall(read_text(header))
    }


def _declaration(family: str, body: str) -> Declaration:
    inputs = input_signature(body.count(".INPUT("), body.count(".DYNAMIC_INPUT("))
    return Declaration(family, inputs, body.count("OUTPUT("), frozenset(re.findall(r"ATTR\((\w+)", body)))
