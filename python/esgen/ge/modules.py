"""Makes `import ge...` give ESGen's classes, in this process only. Nothing called `ge` is ever installed."""

from __future__ import annotations

import pkgutil
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

import esgen
from esgen import passes
from esgen.devices.session import Session
from esgen.graph.builder import GraphBuilder, TensorHolder
from esgen.graph.scopes import for_cann
from esgen.prototypes import declare_operator
from gen_esb.schema.model import Operator

# The names in each module; `_Importer.own` has those that `esgen` lacks.
_MODULES = {
    "ge": "",
    "ge.error": "GeError",
    "ge.es": "GraphBuilder TensorHolder get_plugin list_plugins",
    "ge.es.graph_builder": "DataType Format GraphBuilder InputType TensorHolder attr_scope control_dependency_scope",
    "ge.es.tensor_holder": "TensorHolder",
    "ge.es.tensor_like": "TensorLike convert_to_tensor_holder resolve_builder",
    "ge.ge_global": "GeApi",
    "ge.ge_global.geapi": "GeApi",
    "ge.graph": "DataType DumpFormat Format Graph Node Placement Shape Tensor TensorDesc",
    "ge.graph.graph": "DumpFormat Graph",
    "ge.graph.node": "Node",
    "ge.graph.tensor": "Tensor",
    "ge.graph.tensor_desc": "Shape TensorDesc",
    "ge.graph.types": "AttrValueType DataType Format Placement",
    "ge.passes": "DecomposePass FuseCheckResult FusionBasePass MatchResult NodeIo PassContext PassStage Pattern "
    "PatternFusionPass PatternMatcherConfig PatternMatcherConfigBuilder SubgraphBoundary SubgraphInput SubgraphOutput "
    "SubgraphRewriter can_fuse clear_registered_passes create_pattern create_replacement "
    "get_registered_pass_by_descriptor_key get_registered_pass_dicts get_registered_passes infer_shape pattern "
    "register_decompose_pass register_fusion_pass report_fuse",
    "ge.passes.base": "DecomposePass FusionBasePass MatchResult PassContext PassStage PatternFusionPass "
    "PatternMatcherConfig PatternMatcherConfigBuilder SubgraphBoundary SubgraphInput SubgraphOutput SubgraphRewriter "
    "infer_shape",
    "ge.passes.fuse_inspector": "FuseCheckResult can_fuse report_fuse",
    "ge.passes.pattern": "NodeIo Pattern PatternInputs create_pattern pattern",
    "ge.passes.registry": "PassDescriptor clear_registered_passes get_registered_pass_by_descriptor_key "
    "get_registered_pass_dicts get_registered_passes register_decompose_pass register_fusion_pass",
    "ge.passes.replacement": "create_replacement",
    "ge.session": "Session",
    "ge.session.session": "Session",
}
# CANN spreads its operators over these; each stands for all of `esgen.ops`.
_CANN_PLUGINS = ("all", "cv", "math", "nn", "transformer")
_IMPORTED_BY_PLUGINS = ("DataType", "Format", "Graph", "GraphBuilder", "Tensor", "TensorHolder", "TensorLike")

Device = Literal["cpu", "npu"] | None


def install(device: Device = None, operators: Sequence[Operator] = ()) -> None:
    """From now on `ge` is ESGen, even where CANN's is installed.

    `operators` join those of `esgen.ops`, and then any `ge.es.<name>` that is not installed holds both.
    """
    if "ge" in sys.modules:
        raise RuntimeError("a package called ge has already been imported")
    sys.meta_path.insert(0, _Importer(device, operators))


class CannGraphBuilder(GraphBuilder):
    """A script for CANN must build what it would build there."""

    def __init__(self, name: str | None = None) -> None:
        with for_cann():
            super().__init__(name)


def resolve_builder(*values: object) -> GraphBuilder:
    """The first builder among `values`, or that of the first tensor."""
    for value in values:
        if isinstance(value, (GraphBuilder, TensorHolder)):
            return value if isinstance(value, GraphBuilder) else value.get_owner_builder()
    raise ValueError("no argument is a TensorHolder or a GraphBuilder")


def convert_to_tensor_holder(value: Any, owner_builder: GraphBuilder) -> TensorHolder | None:
    return value if value is None or isinstance(value, TensorHolder) else owner_builder.create_const(value)


def _session_classes(device: Device) -> tuple[type, type]:
    """GE takes options once for the process, and ESGen with each Session."""
    global_options: dict[str, str] = {}

    class GeApi:
        @classmethod
        def ge_initialize(cls, config: Mapping[str, str]) -> int:
            global_options.update(config)
            return 0

        @classmethod
        def ge_finalize(cls) -> int:
            global_options.clear()
            return 0

    class GeSession(Session):
        def __init__(self, options: Mapping[str, str] | None = None) -> None:
            super().__init__({**global_options, **(options or {})}, device=device)

    return GeApi, GeSession


def _is_esgen_package(name: str) -> bool:
    """Tells it from a plugin for CANN's `ge.es` without importing it."""
    specs = (finder.find_spec(name, None) for finder in sys.meta_path if not isinstance(finder, _Importer))
    spec = next(filter(None, specs), None)
    folders = spec.submodule_search_locations if spec else None
    return any(Path(folder, "_docs.json").exists() for folder in folders or ())


class _Importer(MetaPathFinder, Loader):
    def __init__(self, device: Device, operators: Sequence[Operator]) -> None:
        self.operators = operators
        ge_api, session = _session_classes(device)
        self.own = {
            "GeApi": ge_api,
            "GeError": RuntimeError,
            "GraphBuilder": CannGraphBuilder,
            "Session": session,
            "convert_to_tensor_holder": convert_to_tensor_holder,
            "get_plugin": self.get_plugin,
            "list_plugins": self.list_plugins,
            "resolve_builder": resolve_builder,
        }

    def list_plugins(self) -> list[str]:
        installed = {module.name for module in pkgutil.iter_modules() if module.name.startswith("es_")}
        return sorted({*_CANN_PLUGINS, *[name.removeprefix("es_") for name in installed if _is_esgen_package(name)]})

    def get_plugin(self, plugin_name: str) -> ModuleType | None:
        return import_module(f"ge.es.{plugin_name}") if self._has_plugin(plugin_name) else None

    def _has_plugin(self, name: str) -> bool:
        is_name = name.isidentifier() and not name.startswith("_")
        return is_name and (name in _CANN_PLUGINS or bool(self.operators) or _is_esgen_package(f"es_{name}"))

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if fullname in _MODULES:
            return ModuleSpec(fullname, self, is_package=True)
        if fullname.startswith("ge.es.") and self._has_plugin(fullname.removeprefix("ge.es.")):
            return ModuleSpec(fullname, self)
        if fullname.startswith("es_") and fullname[3:] in _CANN_PLUGINS and not _is_esgen_package(fullname):
            return ModuleSpec(fullname, self)
        if fullname.startswith("ge.es."):
            hint = f"install es_{fullname[6:]}, built with esgen_add_library(... PYTHON), or pass --protos"
            raise ModuleNotFoundError(f"there is no {fullname}: {hint}", name=fullname)
        if fullname.startswith("ge."):
            raise ModuleNotFoundError(f"ESGen has nothing in place of CANN's {fullname}", name=fullname)
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        if name in _MODULES:
            names = _MODULES[name].split()
            home = passes if name.startswith("ge.passes") else esgen
            values = {each: self.own[each] if each in self.own else getattr(home, each) for each in names}
            vars(module).update(values, __all__=names, __getattr__=lambda child: self._child(name, child))
            if name == "ge.passes":  # As in CANN, the decorator hides the module of its name.
                import_module("ge.passes.pattern")
                vars(module).update(values)
            return
        package = name.replace("ge.es.", "es_")
        if _is_esgen_package(package):
            _offer(module, import_module(package), ())
        else:
            _offer(module, import_module("esgen.ops"), self.operators)

    def _child(self, parent: str, name: str) -> ModuleType:
        """CANN's packages import their modules, so that `import ge.es` is enough for `ge.es.math.Add`."""
        if f"{parent}.{name}" in _MODULES or (parent == "ge.es" and self._has_plugin(name)):
            return import_module(f"{parent}.{name}")
        raise AttributeError(f"ESGen has nothing in place of CANN's {parent}.{name}")


def _offer(module: ModuleType, package: ModuleType, operators: Sequence[Operator]) -> None:
    """Gives `module` what `import *` gets from one of CANN's plugins."""
    prototypes = [getattr(package, name).prototype for name in package.__all__] + list(map(declare_operator, operators))
    names = {name: getattr(esgen, name) for name in _IMPORTED_BY_PLUGINS}
    for prototype in prototypes:
        names.update({each.__name__: each for each in (prototype.function, prototype.result_class) if each})
    vars(module).update(names, __all__=list(names))
