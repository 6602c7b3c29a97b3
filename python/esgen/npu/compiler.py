"""Compiles a graph to an offline model.

CANN's compiler may start only once in a process, for one chip, and ending it ends any Session too. So each graph is
compiled by a process of its own, in a folder of its own, from which only a whole model is moved into place.
"""

from __future__ import annotations

import errno
import os
import pickle
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from esgen.graph.files import require_values
from esgen.npu.extension import cann, require_extension
from esgen.session import checked_options
from gen_esb.output import scratch_folder

if TYPE_CHECKING:
    from esgen.graph.graph import Graph

_SOC_OPTION = "ge.socVersion"
_WORKER = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import work; work(sys.argv[1])"
_AIR, _REQUEST, _OUTCOME, _RESULTS = "graph.air", "request", "outcome", "results"


def compile_graph(
    graph: Graph, output: str | os.PathLike[str], *, soc_version: str, options: Mapping[str, str] | None = None
) -> Path:
    """Returns the path of the model: `output`, with .om added if it lacks that. A failure leaves that file as it is."""
    options = checked_options(options)
    if not isinstance(soc_version, str):
        raise TypeError(f"soc_version must be a str, not {type(soc_version).__name__}")
    if not soc_version:
        raise ValueError('soc_version must name a chip, such as "Ascend910B1"')
    if options.setdefault(_SOC_OPTION, soc_version) != soc_version:
        raise ValueError(f"soc_version is {soc_version!r}, but the option {_SOC_OPTION} is {options[_SOC_OPTION]!r}")
    require_extension()
    require_values(graph)

    model = _model_path(output)
    target = model.resolve()
    with scratch_folder(target.parent) as folder:
        graph.save_to_air(folder / _AIR)
        (folder / _REQUEST).write_bytes(pickle.dumps((target.stem, options)))
        (folder / _RESULTS).mkdir()
        _run_worker(folder)
        _move_results(folder / _RESULTS, target)
    return model


def work(scratch: str) -> None:
    """The compiling process."""
    folder = Path(scratch)
    stem, options = pickle.loads((folder / _REQUEST).read_bytes())
    results = folder / _RESULTS
    if ".om" in str(results):  # GE may insert the platform's name before the first ".om" of the whole path.
        results = Path(f"/proc/{os.getpid()}/fd/{os.open(results, os.O_DIRECTORY)}")
    failure = None
    try:
        cann.compile(os.fsencode(folder / _AIR), os.fsencode(results / stem), options)
    except Exception as error:
        failure = error
    (folder / _OUTCOME).write_bytes(pickle.dumps(failure))


def _model_path(output: str | os.PathLike[str]) -> Path:
    name = os.fspath(output)
    model = Path(name if name.endswith(".om") else f"{name}.om")
    if Path(name).name in ("", "..") or name.endswith("/") or model.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), name)
    return model


def _run_worker(folder: Path) -> None:
    command = [sys.executable, "-c", _WORKER, str(folder), *map(str, sys.path)]
    status = subprocess.run(command, stdin=subprocess.DEVNULL, check=False).returncode
    if not (folder / _OUTCOME).exists():  # Once it is there, a crash while CANN unloads takes nothing from the model.
        ending = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        raise RuntimeError(f"CANN's compiler {ending}")
    if failure := pickle.loads((folder / _OUTCOME).read_bytes()):
        raise failure


def _move_results(results: Path, target: Path) -> None:
    """The model comes last, after the external weights that it names. GE may have added a platform to its name."""
    models = [path for path in results.glob("*.om") if path.stat().st_size > 0]
    if len(models) != 1:
        raise RuntimeError(f"CANN's compiler reported success, but wrote {len(models)} models")
    for path in [path for path in results.rglob("*") if path.is_file() and path not in models]:
        destination = target.parent / path.relative_to(results)
        destination.parent.mkdir(parents=True, exist_ok=True)
        path.replace(destination)
    models[0].replace(target)
