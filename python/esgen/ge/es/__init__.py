"""`ge.es`."""

from types import ModuleType

from esgen.ge.es._plugins import plugins
from esgen.ge.es.graph_builder import GraphBuilder
from esgen.graph.builder import TensorHolder

__all__ = ["GraphBuilder", "TensorHolder", "get_plugin", "list_plugins"]

get_plugin, list_plugins = plugins.get, plugins.names


def __getattr__(name: str) -> ModuleType:
    """CANN loads every plugin with this package, so that `import ge.es` is enough for `ge.es.math.Add`."""
    if plugin := get_plugin(name):
        return plugin
    raise AttributeError(f"ESGen has nothing in place of CANN's ge.es.{name}")
