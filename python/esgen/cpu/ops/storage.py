"""Where tensors lie: in files, in the caller's memory, in the NPU's blocks."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from esgen import _core
from esgen.cpu.blocks import from_blocks
from esgen.cpu.lowering import Op
from esgen.cpu.ops.operands import transposed
from esgen.cpu.table import lowering
from esgen.cpu.values import TILINGS, Declared, Value, check_format, covered_dtype
from esgen.cpu.variables import Declaration, Variable
from esgen.graph.arrays import read_from
from esgen.graph.enums import DataType, Format


@lowering("FileConstant")
def file_constant(
    op: Op,
    *,
    file_path: str,
    file_id: str,
    shape: Sequence[int],
    dtype: DataType,
    location: str = "",  # The prototype lacks these two, which GE sets when it moves a Const to a file.
    offset: int = 0,
) -> Value:
    if not location and not file_path:
        raise ValueError("a file that only file_id names is not covered; set file_path")
    path, offset = (Path(location), offset) if location else (Path(file_path), 0)
    if not op.staged and not path.resolve().is_relative_to(Path.cwd()):
        # Else a graph from someone else could carry off any file in the exported model.
        raise ValueError(f"an export takes weights only from under the working directory, not from {path}")
    covered_dtype(dtype)
    size = _core.byte_size(dtype, shape)
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    if not 0 <= offset <= (length := path.stat().st_size) - size:
        raise ValueError(f"{path} has {length} bytes, but {size} are needed from byte {offset} on")
    content = np.memmap(path, np.uint8, "r", offset, size) if size else np.empty(0, np.uint8)
    return op.constant(np.require(read_from(content.data, dtype, shape), requirements="A"))


@lowering("RefData")
def ref_data(op: Op, x: Value, *, index: int = 0) -> Variable:
    """A variable for the length of one run."""
    return op.variables.declare(Declaration(f"{op.origin.name}#input", Declared(x.dtype, x.shape))).write(x)


@lowering("TransData")
def trans_data(op: Op, src: Value, *, src_format: str, dst_format: str) -> Value:
    source, target = _format(src_format), _format(dst_format)
    shape = op.step.form.output_shapes.get(0)
    if source == target:
        return src
    if source in TILINGS and target in TILINGS:
        raise ValueError("a change from one blocked format to another is not covered")
    if source in TILINGS:
        [given] = op.step.sources
        if given and (plain := op.held_by(src, given)) and plain.format == target:
            shape = plain.shape
        if shape is None:
            raise ValueError("blocks do not tell how much of them is padding: set the shape of the result")
        return from_blocks(op, src, source, target, shape)
    if target in TILINGS:
        return op.into_blocks(src, source, target)
    if Format.FORMAT_ND in (source, target):
        return src
    if sorted(src_format) != sorted(dst_format):
        raise ValueError(f"{src_format} has other axes than {dst_format}")
    return transposed(op, src, src_format, dst_format)


def _format(name: str) -> Format:
    if f"FORMAT_{name}" not in Format.__members__:
        raise ValueError(f"{name!r} is no format")
    check_format(format := Format[f"FORMAT_{name}"])
    return format


@lowering("Cmo")
def prefetch(op: Op, src: Value, *, max_size: int, type: int, offset: int) -> list[Value]:
    return []
