"""PyPI's torch-npu wheel as test data: real prototypes, GE's schema and headers, and op-plugin's generator.

The wheel is downloaded once, without its dependencies, and never installed.
"""

import ast
import fcntl
import functools
import hashlib
import importlib.util
import os
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from gen_esb.output import write_atomically

VERSION = "2.15.0.post1"
_SHA256 = "dcb1d8301dacaae7749f3f011d145bc4912693af1e3156ff7b43f7c616c4cb39"
_TORCHAIR = "torch_npu/dynamo/torchair/_ge_concrete_graph/"
_RAW_OPS = _TORCHAIR + "auto_generated_ge_raw_ops.py"
_SCHEMA = _TORCHAIR + "ge_ir_by_protoc_3_19_pb2.py"
_HEADERS = "torch_npu/include/third_party/acl/inc/"
_WANTED = (_SCHEMA, _HEADERS, "torchnpugen/")

# The docstrings were never compiled, and a few were typed by hand.
_TYPOS = {
    r"Bool, False\)": "Bool, false)",
    r", int, ": ", Int, ",
    r"\.ATRR\(": ".ATTR(",
    r"ListInt, \[(\d*)\]": r"ListInt, {\1}",
    r"String, '(\w*)'": r'String, "\1"',
    r"\.ATTR(\(\w+, \w+\))": r".REQUIRED_ATTR\1",
    r"(\.REQUIRED_ATTR\(\w+, \w+), \w+\)": r"\1)",
    r"(TensorType\(\{\w+\}\))\n": r"\1)\n",
    r"balanced_expert_ids(, TensorType\(\{DT_BOOL)": r"balanced_active_mask\1",
}


def prototypes_header():
    """One header with the REG_OP of each of the 1,733 operators that torchair wraps, typos mended."""
    path, text = _unpacked() / "torch_npu_ops.h", verbatim_header().read_text(encoding="utf-8")
    for typo, mended in _TYPOS.items():
        text = re.sub(typo, mended, text)
    if not path.exists() or path.read_bytes() != text.encode():
        write_atomically(path, text.encode())
    return path


def verbatim_header():
    """The same as the docstrings have it, which a compiler would refuse."""
    return _unpacked() / "verbatim.h"


def include_dir():
    """The folder that holds acl/, ge/ and graph/."""
    return _unpacked() / _HEADERS


def generator_dir():
    """The folder that holds op-plugin's generator, the package torchnpugen."""
    return _unpacked()


@functools.cache
def ge_ir():
    """GE's protobuf module, with ModelDef, GraphDef, OpDef, AttrDef and the rest."""
    spec = importlib.util.spec_from_file_location("ge_ir_pb2", _unpacked() / _SCHEMA)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@functools.cache
def _unpacked():
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "esgen-tests"
    cache.mkdir(parents=True, exist_ok=True)
    folder = cache / f"torch_npu-{VERSION}"
    with (cache / "torch-npu.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.is_dir():
            with tempfile.TemporaryDirectory(dir=cache) as scratch:
                _unpack(_download(Path(scratch)), Path(scratch, "files"))
                Path(scratch, "files").rename(folder)
    return folder


def _download(folder):
    # Always the same wheel, whatever this machine is: only its text files are used.
    platform = ["--python-version=3.11", "--platform=manylinux_2_28_x86_64", "--only-binary=:all:"]
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"]
    subprocess.run([*pip, *platform, f"--dest={folder}", f"torch-npu=={VERSION}"], check=True)
    (wheel,) = folder.glob("*.whl")
    assert hashlib.sha256(wheel.read_bytes()).hexdigest() == _SHA256, f"{wheel.name} is not the pinned file"
    return wheel


def _unpack(wheel, folder):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder, [name for name in archive.namelist() if name.startswith(_WANTED)])
        functions = [node for node in ast.parse(archive.read(_RAW_OPS)).body if isinstance(node, ast.FunctionDef)]
    chains = [_complete_chain(doc) for doc in map(ast.get_docstring, functions) if doc and "REG_OP(" in doc]
    (folder / "verbatim.h").write_text("\n".join(["namespace ge {", *chains, "}\n"]), encoding="utf-8")


def _complete_chain(docstring):
    lines = [line.strip() for line in docstring[docstring.index("REG_OP(") :].splitlines() if line.strip()]
    if "OP_END_FACTORY_REG" not in docstring:
        lines.append(f".OP_END_FACTORY_REG({re.match(r'REG_OP.([^)]*)', lines[0])[1]})")
    return "\n    ".join(lines) + "\n"
