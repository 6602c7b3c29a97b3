"""Decides which files are a command's inputs, so that no output replaces one."""

from __future__ import annotations

import mmap
import os
import re
from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path

from gen_esb.output import check_named


def protect(args: Namespace, also_read: Iterable[str | os.PathLike[str]] = ()) -> None:
    """Refuses an output that is an input: a file that an argument names, one that it leads to, or one of `also_read`.

    `args.outputs` lists the arguments that name outputs. Every other argument that names a file names an input.
    """
    outputs = [Path(value) for name in getattr(args, "outputs", ()) if (value := getattr(args, name, None))]
    inputs = [Path(each) for each in also_read]
    for output in filter(Path.is_file, outputs):
        check_named(output, inputs)
        for name, path in _paths(args):
            check_named(output, [path, *_read_with(path, output, is_pass=name == "sources")])


def _paths(args: Namespace) -> Iterator[tuple[str, Path]]:
    for name, value in vars(args).items():
        for each in value if isinstance(value, list) else [value]:
            # Unlike Path.exists, this is also false for text that is too long to be a path.
            if name not in args.outputs and isinstance(each, str | Path) and os.path.exists(each):  # noqa: PTH110
                yield name, Path(each)


def _read_with(path: Path, output: Path, *, is_pass: bool) -> list[Path]:
    """Which other files `path` leads to. It looks only for those that could be `output`."""
    output, folder = output.resolve(), path if path.is_dir() else path.resolve().parent
    suffix = output.suffix.lower()
    if (is_pass and suffix in (".py", ".so")) or (path.is_dir() and suffix == ".rules"):
        beside = [*folder.iterdir(), *folder.glob("*/__init__.py")]  # These may be links to other folders.
        return [output] if output.is_relative_to(folder.resolve()) else beside
    if path.is_file() and output.is_relative_to(folder) and _keeps_weights_in(path, output.relative_to(folder)):
        return [output]
    return []


def _keeps_weights_in(model: Path, weights: Path) -> bool:
    """In ONNX and .air files, the key "location" is followed by the length and the name of such a file."""
    if model.stat().st_size == 0:
        return False
    names = [prefix + os.fsencode(weights) for prefix in (b"", b"./")]
    # A length above 127 takes two bytes, of which the second holds the upper bits.
    fields = b"|".join(re.escape(bytes([len(name) >> 7 or len(name)]) + name) for name in names)
    with model.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return re.search(rb"location\x12.{0,4}(?:%s)" % fields, content, re.DOTALL) is not None
