"""The modules of operators, `ge.es.<name>`. They are made on import, since what they hold depends on the process."""

from __future__ import annotations

import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

from esgen.ge.es import graph_builder
from esgen.ge.graph.tensor import Tensor
from esgen.graph.tensor import TensorLike
from esgen.prototypes import declare_operator
from gen_esb.schema.model import Operator

# CANN spreads its operators over these; each stands for all of `esgen.ops`.
_CANN_PLUGINS = ("all", "cv", "math", "nn", "transformer")
# `import *` gets these too from one of CANN's plugins.
_IMPORTED_BY_PLUGINS = {"Tensor": Tensor, "TensorLike": TensorLike} | {
    name: getattr(graph_builder, name) for name in ("DataType", "Format", "Graph", "GraphBuilder", "TensorHolder")
}


class _Plugins(MetaPathFinder, Loader):
    operators: Sequence[Operator] = ()

    def names(self) -> list[str]:
        """CANN's own plugins, and the installed ESGen packages."""
        installed = {module.name for module in pkgutil.iter_modules() if module.name.startswith("es_")}
        return sorted({*_CANN_PLUGINS, *[name.removeprefix("es_") for name in installed if _is_esgen_package(name)]})

    def get(self, plugin_name: str) -> ModuleType | None:
        """The module `ge.es.<plugin_name>`, if there is one."""
        return import_module(f"ge.es.{plugin_name}") if self._has(plugin_name) else None

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        package, _, plugin = name.rpartition(".")
        if package == "ge.es" and _is_public(plugin):
            if self._has(plugin):
                return ModuleSpec(name, self)
            hint = f"install es_{plugin}, built with esgen_add_library(... PYTHON), or pass --protos"
            raise ModuleNotFoundError(f"there is no {name}: {hint}", name=name)
        if name.startswith("es_") and name.removeprefix("es_") in _CANN_PLUGINS and not _is_esgen_package(name):
            return ModuleSpec(name, self)
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__.replace("ge.es.", "es_")
        source, extra = (name, ()) if _is_esgen_package(name) else ("esgen.ops", self.operators)
        package = import_module(source)
        names = dict(_IMPORTED_BY_PLUGINS)
        for prototype in [
            *(getattr(package, each).prototype for each in package.__all__),
            *map(declare_operator, extra),
        ]:
            names.update({each.__name__: each for each in (prototype.function, prototype.result_class) if each})
        vars(module).update(names, __all__=list(names))

    def _has(self, name: str) -> bool:
        return _is_public(name) and (name in _CANN_PLUGINS or bool(self.operators) or _is_esgen_package(f"es_{name}"))


def _is_public(name: object) -> bool:
    return isinstance(name, str) and name.isidentifier() and not name.startswith("_")


def _is_esgen_package(name: str) -> bool:
    """Tells it from a plugin for CANN's `ge.es` without importing it."""
    spec = next(filter(None, (finder.find_spec(name, None) for finder in sys.meta_path if finder is not plugins)), None)
    folders = spec.submodule_search_locations if spec else None
    return any(Path(folder, "_docs.json").exists() for folder in folders or ())


plugins = _Plugins()
