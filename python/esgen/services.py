"""What the rooms above the graph do with one, for the methods of Graph that offer it. Each loads on first use."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from esgen.checking import check_graph as check_graph
    from esgen.drawing.picture import to_svg as to_svg
    from esgen.npu import compile_graph as compile_graph
else:
    _PROVIDERS = {"check_graph": "esgen.checking", "compile_graph": "esgen.npu", "to_svg": "esgen.drawing.picture"}

    def __getattr__(name: str) -> object:
        if name not in _PROVIDERS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_PROVIDERS[name]), name)
