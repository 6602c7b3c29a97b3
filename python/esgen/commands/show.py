"""`esgen show`: one operator's prototype, signatures and documentation, and what ESGen and the chips have for it."""

from __future__ import annotations

import argparse
import json
import textwrap
from collections.abc import Iterable, Iterator
from typing import Any

from esgen.checking.kernels import AI_CORE, Chips, Kernel, KernelTables, chips_with_kernel, opp_folder, type_name
from esgen.commands import _protos
from esgen.prototypes.installed import installed_prototypes
from gen_esb.reference import page, to_json
from gen_esb.schema.dtypes import allowed_types
from gen_esb.schema.model import Operator


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("operator", metavar="OP")
    parser.add_argument("--soc", metavar="CHIP", help="print only the data types that its kernels take on this chip")
    parser.add_argument("--opp_path", "--opp-path", metavar="DIR", help="CANN's opp folder (default: $ASCEND_OPP_PATH)")
    parser.add_argument("--json", action="store_true", help="print it as JSON")
    _protos.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    opp = opp_folder(args.opp_path, required=bool(args.soc))
    sources = _protos.default_sources(opp) if args.opp_path and not args.protos else None
    catalog = _protos.read_catalog(args, sources, only=[args.operator], tolerant=True, with_packages=True)
    operator = _protos.find_operator(catalog, args.operator)
    declared = {operator.name: catalog.kernels(operator.name)}
    if args.soc:
        tables = KernelTables(args.soc, opp, declared)
        fields: dict[str, Any] = {"tables": tables.family}
        fields["kernels"] = [_kernel_json(kernel) for kernel in tables.kernels(operator.name)]
        text = "\n".join(_kernels(operator, tables))
    else:
        installed = installed_prototypes().get(operator.name)
        fields = {
            "has_rule": bool(operator.rule),
            "shape_function": (installed and installed._entry.op.shape_file) or None,
            "runs_on_cpu": _runs_on_cpu(operator),
            "chips": chips_with_kernel(operator.name, opp, declared),
        }
        text = f"{page(operator, catalog.names)}\n\n{_support(**fields)}"
    print(json.dumps(to_json(operator) | fields, indent=2) if args.json else text)
    return 0


def _runs_on_cpu(operator: Operator) -> bool | None:
    """None without the `cpu` extra."""
    try:
        import esgen.cpu.ops  # noqa: F401
    except ModuleNotFoundError:
        return None
    from esgen.cpu.implementations import find_implementation

    return find_implementation(operator.name) is not None


def _support(has_rule: bool, shape_function: str | None, runs_on_cpu: bool | None, chips: Chips | None) -> str:
    rows = {"Rule": "yes" if has_rule else "no, so its types and shapes are neither inferred nor checked"}
    if shape_function:
        rows = {"Rule": "yes" if has_rule else "no", "Shape function": shape_function}
    rows["Runs on the CPU"] = {True: "yes", False: "no", None: "not known without the `cpu` extra"}[runs_on_cpu]
    if chips is None:
        rows["Kernels"] = "not known without CANN's tables; name its opp folder with --opp_path"
    else:
        rows |= {f"{unit} kernels": ", ".join(names) for unit, names in chips.items()} or {"Kernels": "none listed"}
    return "\n  ".join(["Support", *_table(rows.items())])


def _kernels(operator: Operator, tables: KernelTables) -> Iterator[str]:
    op_type = operator.name
    yield f"{op_type}, by the kernel tables of {tables.family}"
    kernels = tables.kernels(op_type)
    texts = ["\n".join(_types(operator, kernel, tables)) for kernel in kernels]
    for unit, text in dict.fromkeys(zip((kernel.unit for kernel in kernels), texts, strict=True)):
        yield f"\n{unit}\n{textwrap.indent(text, '  ')}"
    if not tables.on_core(op_type):
        yield f"\n{tables.why_no_kernel(op_type)}"
        if siblings := tables.siblings(op_type):
            yield f"The AI Core has kernels for {', '.join(siblings)}."


def _types(operator: Operator, kernel: Kernel, tables: KernelTables) -> Iterator[str]:
    ports = [port for port in dict.fromkeys((*kernel.inputs, *kernel.outputs)) if port.types]
    if kernel.picks_types_late:
        yield "It chooses its types while the graph compiles."
    if ports and kernel.unit == AI_CORE:
        variants = zip(*(port.types for port in ports), strict=False)
        yield from _table([[port.name for port in ports], *(map(type_name, variant) for variant in variants)])
    elif ports:
        yield from _table([port.name, ", ".join(map(type_name, dict.fromkeys(port.types)))] for port in ports)
    elif kernel.unit != AI_CORE:
        yield "The table lists no types."
    elif prebuilt := tables.prebuilt_variants(operator.name, kernel):
        yield "CANN has prebuilt binaries for these:"
        names = list(dict.fromkeys(name for variant in sorted(prebuilt, key=len, reverse=True) for name in variant))
        yield from _table(
            [names, *([type_name(row[name]) if name in row else "-" for name in names] for row in prebuilt)]
        )
    else:
        yield "The table lists no types. Those of the prototype, which need not all run on this chip, are:"
        lacking = set() if tables.has_bfloat16 else {"DT_BF16"}
        listed = [(port.name, allowed_types(operator, port)) for port in (*operator.inputs, *operator.outputs)]
        yield from _table(
            [name, ", ".join(sorted(types - lacking)) if types else "not known"] for name, types in listed
        )
    if kernel.may_decline:
        yield "It can decline some shapes or attributes."
    if not kernel.takes_open_sizes:
        yield "It needs fixed sizes."


def _table(rows: Iterable[Iterable[str]]) -> list[str]:
    """Equal rows are printed once."""
    distinct = list(dict.fromkeys(map(tuple, rows)))
    widths = [max(map(len, column)) for column in zip(*distinct, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in distinct]


def _kernel_json(kernel: Kernel) -> dict[str, object]:
    sides = {"inputs": kernel.inputs, "outputs": kernel.outputs}
    ports = {side: {port.name: list(map(type_name, port.types)) for port in each} for side, each in sides.items()}
    flags = {name: getattr(kernel, name) for name in ("picks_types_late", "may_decline", "takes_open_sizes")}
    return {"unit": kernel.unit, **ports, **flags}
