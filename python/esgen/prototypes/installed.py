"""The operator packages that are installed, such as the wheels of `esgen new`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path

from esgen.prototypes import Prototype
from gen_esb.diagnostics import Location, warn_on_stderr


@cache
def installed_prototypes() -> dict[str, Prototype]:
    """Imports every package, so that loaded nodes know their operators. Of two operators, the first by package wins."""
    found: dict[str, Prototype] = {}
    for name, folder in sorted(dict(_packages()).items()):
        try:
            package = import_module(name)
        except Exception as error:  # One broken package must not stop a command that may not need it.
            warn_on_stderr(f"the operator package {name} cannot be imported: {error}", Location(str(folder)))
            continue
        for prototype in (getattr(package, each).prototype for each in package.__all__):
            found.setdefault(prototype.type, prototype)
    return found


def _packages() -> Iterator[tuple[str, Path]]:
    """They are told by their files, so that no other package is imported."""
    for entry in reversed(sys.path):
        for docs in Path(entry).glob("*/_docs.json"):
            if docs.parent.name.isidentifier() and docs.with_name("_ops.pyi").exists():
                yield docs.parent.name, docs.parent
