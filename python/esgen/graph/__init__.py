"""The graph API: builders, graphs, nodes and tensors. `esgen` itself exports its public names."""

import sys


def __getattr__(name: str) -> object:
    if name != "Graph":  # Stored pickles of graphs name it here.
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return sys.modules["esgen"].Graph
