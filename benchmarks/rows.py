"""The table: what is measured, beside which peer, and how many times better than that peer ESGen aims to be."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import builds
import graphs
import models
from contenders import Contender
from measure import Figures

Measurement = Callable[[Contender], Figures]


@dataclass(frozen=True)
class Row:
    key: str  # Selects the row on the command line.
    description: str
    measurement: Measurement  # It may give the figures of several rows.
    figure: str
    target: float | None = None  # The lowest ratio of the peer's figure to ESGen's. Without a peer, the highest figure.
    peer: str | None = "original"
    backend: str = "portable"
    unit: str = "s"
    model: str = ""


# fmt: off
_FIXED = [
    Row("cann_custom", "CANN backend: one custom operator, clean build", builds.custom, "custom", 2, backend="cann"),
    Row("cann_custom", "The same with Python", builds.custom_with_python, "custom_python", 2, backend="cann"),
    Row("cann_clean", "CANN backend: all operators, clean build", builds.clean, "clean", 60, backend="cann"),
    Row("cann_include", "CANN backend: a file that includes all", builds.including, "include", 4, backend="cann"),
    Row("generate", "All operators: generate", builds.generating, "generate", 120),
    Row("clean", "All operators: clean build", builds.clean, "clean", 60),
    Row("compiled", "The same where the runtime must be compiled", builds.clean_compiled, "clean", 20),
    Row("edit", "All operators: change one, rebuild", builds.edit, "edit", 200),
    Row("custom", "One custom operator with Python, clean build", builds.custom_with_python, "custom_python", 4),
    Row("shape_functions", "Shape functions, clean build", builds.shape_functions, "shape_functions", 3, "g++"),
    Row("install", "The README's first command", builds.install, "install", 1.5, "before"),
    Row("nodes", "Python, per `Add` node", graphs.python_add, "python_add", 30),
    Row("nodes", "C++, per `Conv2D` node with its own attributes and shapes", graphs.cpp_conv, "cpp_conv", 4),
    Row("files", f"Save {graphs.NODES:,} nodes", graphs.saving, "save", 80),
    Row("files", "Load them", graphs.saving, "load", 60),
    Row("fuse", f"{graphs.FUSIONS:,} fusions with Python hooks", graphs.fusing, "fuse", 2, "onnxscript"),
    Row("fuse", "Its time over that of a tenth as many", graphs.fusing_growth, "growth", None, None, unit=""),
    Row("decode", "SmolLM2-135M, float16: a decoding step", models.decoding, "float16", 1, "torch"),
    Row("decode", "The same in bfloat16", models.decoding, "bfloat16", 1, "torch"),
]
# fmt: on


def _rows_of(model: Path) -> Iterator[Row]:
    def row(key: str, what: str, measurement: Measurement, figure: str, target: float | None, peer: str | None) -> Row:
        unit = "" if figure in ("copies", "verify") else "s"
        return Row(key, f"{model.stem}: {what}", measurement, figure, target, peer, unit=unit, model=model.stem)

    importing, running, inferring, converting, verifying = (
        partial(each, model)
        for each in (models.importing, models.running, models.inferring, models.converting, models.verifying)
    )
    yield row("import", "import and save", importing, "import", 2, "parser")
    yield row("import", "copies of the weights meanwhile", importing, "copies", 2, None)
    yield row("run", "a run on the CPU", running, "run", 1 / 1.3, "onnxruntime")
    yield row("run", "from the file to the first result", running, "first", 1 / 2, "onnxruntime")
    yield row("infer", "infer, per node", inferring, "infer", 2, "onnx")
    for form in ("python", "cpp", "onnx"):
        yield row("convert", f"`convert --to {form}`", converting, form, None, None)
    if "bert" in model.stem.lower():
        yield row("verify", "`--verify`, over loading it and one run", verifying, "verify", 10, None)


def all_rows(model_files: list[Path]) -> list[Row]:
    return [*_FIXED, *(row for model in model_files for row in _rows_of(model))]


KEYS = list(dict.fromkeys(row.key for row in all_rows([Path("bert")])))
