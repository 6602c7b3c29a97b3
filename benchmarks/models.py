"""Importing, running, verifying and converting real models."""

from __future__ import annotations

import sys
from pathlib import Path

import measure
from contenders import WORKLOADS, Contender
from measure import Figures, Usage, run, typical

_ESGEN = sys.executable, "-m", "esgen"


def _work(contender: Contender, work: str, model: Path) -> Usage:
    runner = "esgen" if contender.name == "portable" else contender.name
    clock = "process_time" if measure.COUNT_CPU_TIME else "perf_counter"
    return run(sys.executable, WORKLOADS / "models.py", f"{runner}_{work}", model, clock)


def importing(model: Path, contender: Contender) -> Figures:
    """The whole command. The memory that Python and the libraries take by themselves is not counted as weights."""
    size = sum(path.stat().st_size for path in (model, model.with_name(f"{model.name}.data")) if path.exists())
    idle = run(sys.executable, "-c", "import esgen.commands, esgen.onnx, esgen.ops").peak_bytes

    def convert() -> Figures:
        usage = run(*_ESGEN, "convert", model, "--to", "air", "-o", contender.work / "imported.air")
        return {"import": usage.seconds, "copies": (usage.peak_bytes - idle) / size}

    return typical(convert)


def running(model: Path, contender: Contender) -> Figures:
    return typical(lambda: _work(contender, "run", model).figures())


def inferring(model: Path, contender: Contender) -> Figures:
    return typical(lambda: _work(contender, "infer", model).figures(), budget=3)


def converting(model: Path, contender: Contender) -> Figures:
    air = contender.work / f"{model.stem}.air"
    run(*_ESGEN, "convert", model, "--to", "air", "-o", air)
    outputs = {
        form: air.with_suffix(suffix) for form, suffix in (("python", ".py"), ("cpp", ".cpp"), ("onnx", ".onnx"))
    }
    return {form: run(*_ESGEN, "convert", air, "--to", form, "-o", path).seconds for form, path in outputs.items()}


def verifying(model: Path, contender: Contender) -> Figures:
    verified = run(*_ESGEN, "passes", model, WORKLOADS / "softmax_pass.py", "--verify")
    return {"verify": verified.seconds / _work(contender, "once", model).seconds}


def decoding(contender: Contender) -> Figures:
    if contender.inputs.llama is None:
        return {}
    command = sys.executable, WORKLOADS / "decoding.py", "torch" if contender.name == "torch" else "esgen"
    clock = "cpu" if measure.COUNT_CPU_TIME else "step"
    return {dtype: run(*command, contender.inputs.llama, dtype).figures()[clock] for dtype in ("float16", "bfloat16")}
