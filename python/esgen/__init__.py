"""Build GE graphs from Ascend operators.

Names load on first use: build tools import this package only to find its CMake files, and must not load the extension.
PYTEST_DONT_REWRITE
"""

import sys
from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from esgen.cpu.implementations import composite, reference
    from esgen.graph.builder import GraphBuilder, TensorHolder
    from esgen.graph.enums import AttrValueType, DataType, DumpFormat, Format, InputType, Placement, PortKind
    from esgen.graph.errors import GraphError
    from esgen.graph.graph import Endpoint, Graph, InputSlot, Node, OutputSlot, Port
    from esgen.graph.scopes import attr_scope, control_dependency_scope, name_scope
    from esgen.graph.tensor import Tensor, TensorLike
    from esgen.graph.tensor_desc import Shape, TensorDesc
    from esgen.prototypes import AttrSpec, Prototype, declare_operator, find_prototype
    from esgen.session import Session

__all__ = [
    "AttrSpec",
    "AttrValueType",
    "DataType",
    "DumpFormat",
    "Endpoint",
    "Format",
    "Graph",
    "GraphBuilder",
    "GraphError",
    "InputSlot",
    "InputType",
    "Node",
    "OutputSlot",
    "Placement",
    "Port",
    "PortKind",
    "Prototype",
    "Session",
    "Shape",
    "Tensor",
    "TensorDesc",
    "TensorHolder",
    "TensorLike",
    "attr_scope",
    "composite",
    "control_dependency_scope",
    "declare_operator",
    "find_prototype",
    "name_scope",
    "reference",
]

# Lightest first: a name is taken from the first module that has it.
_MODULES = (
    "graph.enums",
    "graph.errors",
    "graph.tensor",
    "graph.scopes",
    "graph.graph",
    "graph.builder",
    "prototypes",
    "cpu.implementations",
    "session",
)

# Stored pickles of tensors name these modules.
sys.modules.update({f"{__name__}.{name}": sys.modules[__name__] for name in ("enums", "tensor", "tensor_desc")})

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        modules = (import_module(f"{__name__}.{module}") for module in _MODULES)
        globals()[name] = next(getattr(module, name) for module in modules if hasattr(module, name))
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
