"""Makes `import ge...` give the modules of this package, in this process only. Nothing called `ge` is installed."""

from __future__ import annotations

import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Literal

import esgen.ge
from esgen.ge.es._plugins import plugins
from esgen.ge.session import Session
from gen_esb.schema.model import Operator


def install(device: Literal["cpu", "npu"] | None = None, operators: Sequence[Operator] = ()) -> None:
    """From now on `ge` is ESGen, even where CANN's is installed.

    `operators` join those of `esgen.ops`, and then any `ge.es.<name>` that is not installed holds both.
    """
    if "ge" in sys.modules:
        raise RuntimeError("a package called ge has already been imported")
    Session.default_device = device
    plugins.operators = operators
    sys.modules["ge"] = esgen.ge
    for module in pkgutil.walk_packages(esgen.ge.__path__, "esgen.ge."):
        sys.modules[module.name.removeprefix("esgen.")] = import_module(module.name)
    sys.meta_path[:0] = [plugins, _NothingElse()]


class _NothingElse(MetaPathFinder):
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name.startswith("ge."):
            raise ModuleNotFoundError(f"ESGen has nothing in place of CANN's {name}", name=name)
        return None
