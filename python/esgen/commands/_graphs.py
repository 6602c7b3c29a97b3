"""What the commands that read a graph share."""

from __future__ import annotations

import argparse
import re
import runpy
from collections.abc import Iterator
from contextlib import contextmanager

from esgen.commands import _protos
from esgen.graph.graph import Graph
from esgen.graph.onnx_files import is_onnx_file
from esgen.prototypes.installed import installed_prototypes
from gen_esb.diagnostics import InputError, Location

FILE_HELP = "an ONNX model, an .air file, a ge_proto dump or an .om"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading a graph (each option may be repeated)")
    group.add_argument(
        "--input_shape", "--input-shape", action="append", metavar="NAME:1,8", help="an input's shape; -1 is open"
    )
    group.add_argument("--importer", action="append", metavar="FILE", help="a Python file with ONNX importers")


def add_option_argument(parser: argparse.ArgumentParser, purpose: str) -> None:
    def option(text: str) -> tuple[str, str]:
        key, equals, value = text.partition("=")
        if not equals:
            raise argparse.ArgumentTypeError(f"{text!r} is not KEY=VALUE")
        return key, value

    parser.add_argument("--option", action="append", default=[], type=option, metavar="KEY=VALUE", help=purpose)


def input_shapes(args: argparse.Namespace) -> dict[str, list[int]]:
    """As for `atc`, one option may hold several shapes, with semicolons between them."""
    shapes = {}
    for text in filter(str.strip, ";".join(args.input_shape or ()).split(";")):
        name, _, sizes = text.rpartition(":")
        if not name or not re.fullmatch(r"((-1|\d{1,18})(,(-1|\d{1,18}))*)?", sizes.replace(" ", "")):
            raise InputError(f"--input_shape {text!r} is not of the form NAME:1,8")
        shapes[name.strip()] = [int(size) for size in sizes.replace(" ", "").split(",") if size]
    return shapes


@contextmanager
def loaded(path: str, args: argparse.Namespace | None = None) -> Iterator[Graph]:
    """`args` has the options of `add_arguments`. In the block, a refusal or a missing extra becomes an InputError."""
    installed_prototypes()
    try:
        graph = Graph.load(path) if args is None else _load(path, args)
    except (ValueError, ModuleNotFoundError) as error:
        raise InputError(str(error)) from None
    try:
        yield graph
    except ModuleNotFoundError as error:
        raise InputError(str(error)) from None
    except (ValueError, RuntimeError) as error:
        raise InputError(str(error), Location(path)) from None


def _load(path: str, args: argparse.Namespace) -> Graph:
    shapes = input_shapes(args)
    if not is_onnx_file(path):
        graph = Graph.load(path)
        for node, shape in graph._by_input(shapes).items():
            desc = node.get_output_desc(0).set_shape(shape).set_origin_shape(shape)
            node.update_output_desc(0, desc)
            if node.get_inputs_size():
                node.update_input_desc(0, desc)
        return graph

    from esgen.convert.from_onnx.model import from_onnx

    _protos.declare_named(args)  # A node whose type has a prototype needs no importer.
    for source in args.importer or ():
        runpy.run_path(source)
    return from_onnx(path, shapes)
