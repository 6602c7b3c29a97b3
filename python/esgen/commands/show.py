"""`esgen show`: one operator's prototype, signatures and documentation."""

from __future__ import annotations

import argparse
import json

from esgen.commands import _protos
from gen_esb.reference import page, to_json


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("operator", metavar="OP")
    parser.add_argument("--json", action="store_true", help="print it as JSON")
    _protos.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    catalog = _protos.read_catalog(args, only=[args.operator], tolerant=True)
    operator = _protos.find_operator(catalog, args.operator)
    print(json.dumps(to_json(operator), indent=2) if args.json else page(operator, catalog.names))
    return 0
