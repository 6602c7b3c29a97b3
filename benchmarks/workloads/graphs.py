"""Builds a graph of a given kind and size, and prints what that cost as JSON.

Usage: graphs.py esgen|ge OPERATOR_PACKAGE KIND SIZE
"""

import importlib
import json
import os
import resource
import sys
import tempfile
import time
from pathlib import Path
from typing import Any


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def grow(ops: Any, kind: str, builder: Any, nchw: Any, size: int) -> Any:
    y = builder.create_input(0, shape=[1, 8, 32, 32], format=nchw)
    if kind == "add":
        add = ops.Add
        for _ in range(size):
            y = add(y, y)
    elif kind == "conv":
        conv, w = ops.Conv2D, builder.create_input(1, shape=[8, 4, 3, 3], format=nchw)
        for _ in range(size):
            y = conv(
                y, w, strides=[1, 1, 2, 2], pads=[2, 2, 2, 2], dilations=[1, 1, 2, 2], groups=2,
                data_format="NCHW", offset_x=1,
            )  # fmt: skip
    elif kind == "numbers":
        for _ in range(size):
            y = y * 2.0
    else:
        raise ValueError(kind)
    return y


def nested(api: Any, ops: Any, depth: int) -> Any:
    graph = None
    for level in range(depth + 1):
        builder = api.GraphBuilder(f"level_{level}")
        x = builder.create_input(0)
        graph = builder.build_and_reset([x] if graph is None else ops.Case(x, [x], 1, [graph]))
    return graph


def constant_copies(api: Any, size: int) -> dict[str, float]:
    import numpy as np

    values = np.ones(size, np.uint8)
    before = peak_bytes()
    builder = api.GraphBuilder("benchmark")
    graph = builder.build_and_reset([builder.create_const(values)])
    built = peak_bytes()
    with tempfile.TemporaryDirectory() as folder:
        graph.save_to_air(Path(folder, "constant.air"))
    return {"copies_in": (built - before) / size, "copies_on_save": (peak_bytes() - built) / size}


def main(runtime: str, package: str, kind: str, size: str) -> dict[str, float]:
    start = time.process_time()
    api = importlib.import_module("ge.es" if runtime == "ge" else "esgen")
    ops = importlib.import_module(package)
    builder = api.GraphBuilder("benchmark")
    imported = time.process_time()
    if kind == "constant":
        return constant_copies(api, int(size))
    if kind == "nested":
        kept = nested(api, ops, int(size))
    else:
        nchw = sys.modules["ge.graph" if runtime == "ge" else "esgen"].Format.FORMAT_NCHW
        kept = builder.build_and_reset([grow(ops, kind, builder, nchw, int(size))])
    figures = {"import": imported - start, "build": time.process_time() - imported}
    del kept
    return figures


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])), flush=True)
    os._exit(0)  # Taking GE's graph apart takes longer than building it.
