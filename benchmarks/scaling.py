"""Each interface on a small input and on two large ones, ten times apart."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from contenders import ESGEN_GENERATOR, WORKLOADS, Build, Contender
from measure import Figures, Usage, print_table, run, show, typical

ESGEN = (sys.executable, "-m", "esgen")
OPERATORS = (1, 1_600, 16_000)
NODES = (10, 100_000, 1_000_000)
CONVERTED_NODES = (10, 10_000, 100_000)
DEPTHS = (10, 100, 1_000)
FEATURE_NODES = (1_000, 10_000)
FEATURES = {
    "build": "Building in Python, with rules",
    "check": "`graph.check`",
    "edit": "`replace_node` on every other node",
    "pass": "A Python pass that fuses each pair",
    "dump": "Loading a `ge_proto` dump",
    "diff": "`assert_same_graph`",
    "run": "The first run on the CPU",
    "reference": "The same, with every other node a NumPy `reference`",
}

Case = tuple[str, tuple[int, int, int], Callable[[int], Usage]]


def scale(portable: Contender, work: Path) -> None:
    rows = []
    for description, sizes, action in itertools.chain(_prototype_cases(portable, work), _graph_cases(portable, work)):
        print(f"scaling: {description}", file=sys.stderr, flush=True)
        costs = [typical(partial(_cost, action, size), budget=2) for size in sizes]
        cells = [f"{size:,}: {show(cost['time'], 's')}" for size, cost in zip(sizes, costs, strict=True)]
        growth = [f"{costs[2][figure] / costs[1][figure]:.1f}x" for figure in ("time", "memory")]
        rows.append([description, *cells, *growth])
    print_table(["Work", "Small", "Large", "Ten times that", "Time grows", "Memory grows"], rows)


def scale_features() -> None:
    rows = (
        [description, *(_feature_cell(feature, form) for form in ("chain", "fan", "nested"))]
        for feature, description in FEATURES.items()
    )
    print_table(["Work", "A chain", "A fan", "Nested subgraphs"], rows)


def _feature_cell(feature: str, form: str) -> str:
    def seconds(nodes: int) -> float:
        command = sys.executable, WORKLOADS / "features.py", feature, form, nodes
        return typical(lambda: run(*command).figures(), budget=2)["time"]

    usual, large = map(seconds, FEATURE_NODES)
    return f"{show(large, 's')} ({large / usual:.1f}x)"


def _cost(action: Callable[[int], Usage], size: int) -> Figures:
    usage = action(size)
    return {"time": usage.seconds, "memory": usage.peak_bytes}


def _write_prototypes(folder: Path, count: int) -> Path:
    """Operators of varying shape, a hundred to a header."""
    folder.mkdir(parents=True)
    for number in range(count):
        inputs = "".join(f"    .INPUT(x{i}, TensorType({{DT_FLOAT, DT_INT32}}))\n" for i in range(1 + number % 5))
        attrs = "".join(f"    .ATTR(a{i}, ListInt, {{{i}, 1}})\n" for i in range(number % 4))
        with (folder / f"ops_{number // 100}.h").open("a") as header:
            header.write(f"/** @brief Operator {number}. */\nREG_OP(Op{number})\n{inputs}")
            header.write(f"    .OUTPUT(y, TensorType::ALL())\n{attrs}    .OP_END_FACTORY_REG(Op{number})\n")
    return folder


def _prototype_cases(portable: Contender, work: Path) -> Iterator[Case]:
    protos = {count: _write_prototypes(work / f"protos_{count}", count) for count in OPERATORS}
    outputs = (work / f"output_{number}" for number in itertools.count())

    def build(count: int) -> Usage:
        project = Build(portable, next(outputs), protos[count])
        steps = [project.configure("-DWITH_PYTHON=ON"), project.make()]
        return Usage(sum(step.seconds for step in steps), max(step.peak_bytes for step in steps), "")

    yield (
        "`gen_esb`",
        OPERATORS,
        lambda n: run(*ESGEN_GENERATOR, f"--protos={protos[n]}", f"--output_dir={next(outputs)}"),
    )
    yield "CMake, clean, with Python", OPERATORS, build
    yield "`esgen list`", OPERATORS, lambda n: run(*ESGEN, "list", f"--protos={protos[n]}")
    yield "`esgen diff`", OPERATORS, lambda n: run(*ESGEN, "diff", protos[n], protos[n])


def _graph_cases(portable: Contender, work: Path) -> Iterator[Case]:
    build = Build(portable, work / "starter", WORKLOADS.parents[1] / "ops")
    build.configure("-DWITH_PYTHON=ON")
    build.make()
    build.make("graphs")

    def saved_and_loaded(kind: str, size: int) -> Usage:
        return build.cpp_workload(kind, size, work / "graph.air")

    def convert(target: str, size: int) -> Usage:
        return run(*ESGEN, "convert", work / f"chain_{size}.air", "--to", target, "-o", work / f"converted.{target}")

    yield "C: a chain", NODES, partial(build.cpp_workload, "add_from_c")
    for description, kind in (("a chain", "add"), ("fan-out", "fan_out"), ("fan-in", "fan_in")):
        yield f"C++: {description}, saved and loaded", NODES, partial(saved_and_loaded, kind)
    yield "Python: a chain", NODES, partial(build.python_workload, "add")
    yield "Python: a chain of `x * 2.0`", NODES, partial(build.python_workload, "numbers")
    yield "Python: nested subgraphs", DEPTHS, partial(build.python_workload, "nested")

    for size in CONVERTED_NODES:
        build.cpp_workload("add", size, work / f"chain_{size}.air")
    for target in ("readable", "proto", "onnx-text", "python", "cpp", "onnx"):
        yield f"`esgen convert --to {target}`", CONVERTED_NODES, partial(convert, target)
