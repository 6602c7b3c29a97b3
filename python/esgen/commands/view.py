"""`esgen view`: a graph in Netron."""

from __future__ import annotations

import argparse
import threading
import webbrowser
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from esgen.commands import _graphs
from esgen.convert.pictures.viewer import NetronServer
from gen_esb.diagnostics import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=_graphs.FILE_HELP)
    parser.add_argument("--port", type=int, default=0, help="the port on 127.0.0.1 (default: any free one)")
    parser.add_argument("--no_browser", "--no-browser", action="store_true", help="only print the address")
    _graphs.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    if not 0 <= args.port <= 65535:
        raise InputError(f"--port must be from 0 to 65535, not {args.port}")
    if not (find_spec("netron") and find_spec("onnx")):
        raise InputError("viewing a graph needs netron and onnx: pip install 'esgen[view]'")
    from esgen.convert.pictures.netron_model import netron_model

    with _graphs.loaded(args.model, args) as graph:
        model = netron_model(graph).SerializeToString()
    with NetronServer(model, Path(args.model).name, args.port) as server, suppress(KeyboardInterrupt):
        print(f"Serving {server.url} until Ctrl+C", flush=True)
        if not args.no_browser:  # Opening a text browser returns only when that ends.
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.serve_forever()
    return 0
