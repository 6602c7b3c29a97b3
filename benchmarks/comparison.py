"""Generating, building and graph building, beside the original where it is installed."""

from __future__ import annotations

import itertools
import shutil
import sys
from pathlib import Path

from contenders import ESGEN_GENERATOR, WORKLOADS, Build, Contender
from measure import Figures, best, print_table, show

NODES = 100_000
FAN_OUT = 20_000
CUSTOM_PROTOS = WORKLOADS.parents[1] / "examples/custom_op/protos"

# Key, description, unit, and how many times better than the original (portable, CANN backend) ESGen aims to be.
ROWS: list[tuple[str, str, str, tuple[float | None, float | None]]] = [
    ("generate", "Prototypes to generated sources", "s", (100, None)),
    ("history", "The same with a one-release history", "s", (100, None)),
    ("clean", "Clean configure and build", "s", (15, 30)),
    ("edit", "Change one operator, rebuild", "s", (100, 100)),
    ("recompiled", "Files recompiled when nothing changed", "", (None, None)),
    ("build_memory", "Largest process during the build", "B", (6, 6)),
    ("size", "Stripped library", "B", (5, 5)),
    ("include", "Compile a file that includes every operator", "s", (3.5, 2)),
    ("custom", "One custom operator with its Python package, clean", "s", (1, 1)),
    ("custom_python", "The same, building only the Python package", "s", (None, None)),
    ("import", "Import every operator in Python", "s", (8, None)),
    ("python_add", "Python, per `Add` node", "s", (35, 1)),
    ("python_conv", "Python, per `Conv2D` node with six attributes", "s", (15, 1)),
    ("cpp_add", "C++, per `Add` node", "s", (60, 1)),
    ("cpp_conv", "C++, per `Conv2D` node with six attributes", "s", (30, 1)),
    ("cpp_unequal", "The same, with other attribute values on every node", "s", (None, None)),
    ("node_memory", "Memory per `Add` node", "B", (30, None)),
    ("save", f"Save {NODES:,} `Add` nodes", "s", (30, None)),
    ("load", "Load them", "s", (15, None)),
    ("fan_out", f"Save with one input feeding {FAN_OUT:,} nodes", "s", (None, None)),
    ("copies_in", "Copies of a 1 GB NumPy constant when it is added", "", (None, None)),
    ("copies_on_save", "Further copies when it is saved", "", (None, None)),
]


def compare(contenders: list[Contender], protos: Path, work: Path) -> None:
    results: dict[str, Figures] = {}
    for contender in contenders:
        folder = work / contender.name
        build = Build(contender, folder / "build", shutil.copytree(protos, folder / "protos"))
        figures = results[contender.name] = {}
        for part in (_generating, _building, _cpp_graphs, _python_graphs, _custom_operator):
            print(f"{contender.name}: {part.__name__.strip('_')}", file=sys.stderr, flush=True)
            figures.update(part(build))
    _report(results)


def _generating(build: Build) -> Figures:
    if build.contender.name == "cann":  # The same generator as for the portable backend.
        return {}
    command: tuple[object, ...] = (*ESGEN_GENERATOR, f"--protos={build.protos}")
    compiling = 0.0
    if build.contender.name == "original":
        build.configure()
        command, compiling = ("gen_esb",), build.make("protos").seconds
    outputs = (build.folder / f"generated_{number}" for number in itertools.count())

    def generate(*flags: str) -> Figures:
        flags = (f"--output_dir={next(outputs)}", *flags)
        return {"seconds": build.run(*command, *flags, ASCEND_OPP_PATH=str(build.folder / "opp")).seconds}

    generate("--es_mode=extract_history", "--release_version=1.0")
    history = (f"--history_registry={build.folder / 'generated_0'}", "--release_version=1.0")
    return {
        "generate": compiling + best(generate)["seconds"],
        "history": compiling + best(lambda: generate(*history))["seconds"],
    }


def _building(build: Build) -> Figures:
    def clean() -> Figures:
        build.remove()
        steps = [build.configure(), build.make()]
        return {"clean": sum(step.seconds for step in steps), "build_memory": max(step.peak_bytes for step in steps)}

    end, edits = b".OP_END_FACTORY_REG(Relu)", itertools.count()
    header = next(path for path in build.protos.rglob("*.h") if end in path.read_bytes())

    def edit() -> Figures:
        header.write_bytes(header.read_bytes().replace(end, b".ATTR(edit_%d, Int, 0)%s" % (next(edits), end)))
        seconds, step = 0.0, build.make()
        while "Building CXX" in step.output:  # The original's library follows only with a second build.
            seconds, step = seconds + step.seconds, build.make()
        return {"edit": seconds}

    def include() -> Figures:
        (build.folder / "include_all.cpp").touch()
        return {"include": build.make("include_all").seconds - build.make("include_all").seconds}

    figures = best(clean, runs=3, budget=40) | best(edit)
    build.configure()
    figures["recompiled"] = build.make().output.count("Building CXX")
    stripped = build.folder / "stripped.so"
    build.run("strip", "-o", stripped, build.library())
    build.make("graphs")
    return figures | {"size": stripped.stat().st_size} | best(include, runs=3)


def _cpp_graphs(build: Build) -> Figures:
    portable_or_original = build.contender.name != "cann"  # On CANN, saving and loading are GE's own.
    file = [build.folder / "graph.air"] if portable_or_original else []
    add = best(lambda: build.cpp_workload("add", NODES, *file).figures())
    conv = best(lambda: build.cpp_workload("conv", NODES).figures())
    figures = {"cpp_add": add["build"] / NODES, "cpp_conv": conv["build"] / NODES, "node_memory": add["bytes"] / NODES}
    figures["cpp_unequal"] = best(lambda: build.cpp_workload("conv_unequal", NODES).figures())["build"] / NODES
    if portable_or_original:
        fan_out = best(lambda: build.cpp_workload("fan_out", FAN_OUT, *file).figures())
        figures |= {"save": add["save"], "load": add["load"], "fan_out": fan_out["save"]}
    return figures


def _python_graphs(build: Build) -> Figures:
    if build.contender.name != "original":
        build.configure(python=True)
        build.make()
    add = best(lambda: build.python_workload("add", NODES).figures())
    conv = best(lambda: build.python_workload("conv", NODES).figures())
    figures = {"python_add": add["build"] / NODES, "python_conv": conv["build"] / NODES}
    if build.contender.name != "cann":  # `ge.es` imports CANN's own plugins along with ours.
        figures["import"] = add["import"]
    if build.contender.name == "portable":
        figures |= build.python_workload("constant", 10**9).figures()
    return figures


def _custom_operator(library: Build) -> Figures:
    build = Build(library.contender, library.folder.with_name("custom"), CUSTOM_PROTOS)

    def clean(key: str, target: str) -> Figures:
        build.remove()
        return {key: build.configure(python=True).seconds + build.make(target).seconds}

    figures = best(lambda: clean("custom", "all"), runs=3)
    if build.contender.name == "portable":  # What a user's wheel builds. It needs no runtime.
        figures |= best(lambda: clean("custom_python", "es_bench_python"), runs=3)
    return figures


def _report(results: dict[str, Figures]) -> None:
    original = results.get("original", {})

    def cell(name: str, key: str, unit: str, target: float | None) -> str:
        if key not in results[name]:
            return ""
        text = show(results[name][key], unit)
        if name == "original" or not unit or key not in original:
            return text
        ratio = original[key] / results[name][key]
        verdict = "" if target is None else f", target {target:g}x {'met' if ratio >= target else 'MISSED'}"
        return f"{text} ({float(f'{ratio:.3g}'):g}x{verdict})"

    rows = [
        [description, *(cell(name, key, unit, target) for name, target in zip(results, (*targets, None), strict=False))]
        for key, description, unit, targets in ROWS
    ]
    print_table(["Work", *results], rows)
