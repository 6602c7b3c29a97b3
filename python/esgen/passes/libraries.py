"""Passes that were compiled against `ESGen::passes`.

A library has its own copy of the runtime, perhaps from another compiler. So only C's types cross, as
csrc/portable/passes/library.cpp declares them, and the graph goes there and back as a file.
"""

from __future__ import annotations

import ctypes
import os
import tempfile
from collections.abc import Mapping
from ctypes import POINTER, c_char_p, c_size_t, c_void_p
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gen_esb
from esgen._core import rewrite
from esgen.graph.errors import GraphError
from esgen.graph.graph import Graph
from esgen.passes.base import PassStage
from esgen.passes.report import Entry

_Strings = POINTER(c_char_p)  # Ends with a null.
_Describe = ctypes.CFUNCTYPE(None, c_char_p, c_char_p, ctypes.c_bool)
_Record = ctypes.CFUNCTYPE(None, c_char_p, c_char_p, _Strings, _Strings, c_char_p)


class _Request(ctypes.Structure):
    _fields_ = (
        ("index", c_size_t),
        ("path", c_char_p),
        ("options", _Strings),
        ("limit", c_size_t),
        ("find_op", c_void_p),
        ("record", _Record),
    )


@dataclass(frozen=True)
class CompiledPass:
    """One pass of a library. `legacy` ones, of REGISTER_CUSTOM_PASS, run first in their stage, as registered."""

    name: str
    stage: PassStage
    legacy: bool
    _library: ctypes.CDLL = field(repr=False)
    _index: int = field(repr=False)

    def apply(self, graph: Graph, options: Mapping[str, str], limit: int, entries: list[Entry]) -> None:
        """For `run`. Adds what the pass did to `entries`, also if it fails."""
        own: list[Entry] = []

        def record(kind: bytes, place: bytes, nodes: Any, new_nodes: Any, text: bytes) -> None:
            own.append((_text(kind), _text(place), _texts(nodes), _texts(new_nodes), _text(text)))

        strings = [text.encode() for option in options.items() for text in option]
        with tempfile.TemporaryDirectory(prefix="esgen-") as folder:
            path = Path(folder, "graph.air")
            graph.save_to_air(path)
            option_array = (c_char_p * (len(strings) + 1))(*strings)
            request = _Request(self._index, os.fsencode(path), option_array, limit, rewrite.FIND_OP, _Record(record))
            self._library.esgen_passes_run(ctypes.byref(request))
            if any(entry[0] == "saved" for entry in own):
                rewrite.assign(graph, Graph.load(path))
        entries += [entry for entry in own if entry[0] not in ("saved", "failure")]
        for kind, *_, text in own:
            if kind == "failure":
                raise GraphError(text)


def load_library(path: str | os.PathLike[str]) -> list[CompiledPass]:
    """The passes that a shared library registers. Raises ImportError if this ESGen cannot run them."""
    file = str(Path(path).resolve(strict=True))
    try:
        library = ctypes.CDLL(file)
    except OSError as error:
        raise ImportError(f"cannot load the library: {error}", path=file) from None
    if not hasattr(library, "esgen_passes_version"):
        raise ImportError(
            "the library registers no pass with ESGen: link it to ESGen::passes, with ESGEN_BACKEND=portable", path=file
        )
    library.esgen_passes_version.restype = c_char_p
    version = _text(library.esgen_passes_version())
    if version != gen_esb.__version__:
        raise ImportError(
            f"the library was built with ESGen {version}, and this is {gen_esb.__version__}: build it again", path=file
        )
    found: list[CompiledPass] = []

    def describe(name: bytes, stage: bytes, legacy: bool) -> None:
        found.append(CompiledPass(_text(name), PassStage(_text(stage)), legacy, library, len(found)))

    library.esgen_passes_list(_Describe(describe))
    return found


def _text(raw: bytes) -> str:
    return raw.decode(errors="surrogateescape")


def _texts(strings: Any) -> tuple[str, ...]:
    return tuple(map(_text, iter(iter(strings).__next__, None)))
