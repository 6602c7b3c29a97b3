"""The lowerings of the starter operators, by topic. Importing a module registers its lowerings."""

from esgen.onnx.lowerings import (
    activation,
    arithmetic,
    control_flow,
    indexing,
    linear,
    logic,
    normalization,
    pooling,
    reduction,
    shape,
    slicing,
    state,
)

__all__ = [
    "activation",
    "arithmetic",
    "control_flow",
    "indexing",
    "linear",
    "logic",
    "normalization",
    "pooling",
    "reduction",
    "shape",
    "slicing",
    "state",
]
