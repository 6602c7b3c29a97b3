"""Reads the kernel tables that CANN has for one chip: which operators each unit runs, and for which data types."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path

from esgen.checking.engine import COLLECTIVE_PREFIX, HANDLED_BY_GE, REPLACED_BY_PASSES
from esgen.graph.enums import DataType
from gen_esb.diagnostics import InputError, Location, nearest_hint
from gen_esb.files import read_json, read_text
from gen_esb.readers.opp import installed_opp, vendor_packages
from gen_esb.schema.dtypes import data_type_named

AI_CORE, AI_CPU = "AI Core", "AI CPU"

# Below a package of operators, in the order in which GE tries the units.
_TABLES = (
    (AI_CORE, "op_impl/ai_core/tbe/config/{family}/*.json"),
    ("DSA", "op_impl/dsa_core/config/{family}/*.json"),
    (AI_CPU, "op_impl/cpu/config/cust_aicpu_kernel.json"),
    (AI_CPU, "op_impl/aicpu/config/aicpu_*.json"),
    (AI_CPU, "op_impl/aicpu/aicpu_kernel/config/aicpu_kernel.json"),
    (AI_CPU, "op_impl/aicpu/tf_kernel/config/tf_kernel.json"),
    ("DVPP", "op_impl/dvpp/dvpp_kernel/config/dvpp_ops_info_{dvpp_family}.json"),
)
_UNITS = [unit for unit, _ in _TABLES]
_DVPP_FAMILIES = {"ascend910_93": "ascend910b"}
_WITHOUT_BFLOAT16 = ("ascend310", "ascend310p", "ascend910")
_VERSION = re.compile(r"(V\d+|Ext\d+|D)*$")
_PORT = re.compile(r"(?:dynamic_|optional_)?(input|output)(\d+)")
_SHORT_NAME = re.compile(r"^Short_SoC_version\s*=\s*(\w+)", re.MULTILINE)
# For an opp folder with no toolkit around it. Plain 910B is a chip of the first generation, unlike 910B1 to 910B4.
_FAMILY = re.compile(r"ascend(?:310[bp](?=\d)|910b(?=\d)|910_9\d|950|910(?=[ab]$|pro|premium))")

# Operator, then chip family (or "aicpu"), then port, then its type in each variant of the kernel.
DeclaredKernels = Mapping[str, Mapping[str, Mapping[str, Sequence[str]]]]
Chips = dict[str, list[str]]  # By unit.


@dataclass(frozen=True, slots=True)
class KernelPort:
    """`types` is empty where the table gives none. A type that ESGen does not know is None."""

    name: str
    types: tuple[DataType | None, ...]


@dataclass(frozen=True, slots=True)
class Kernel:
    """An entry of a table. On the AI Core, the nth types of all ports make one variant; elsewhere they mix freely."""

    unit: str
    inputs: tuple[KernelPort, ...]
    outputs: tuple[KernelPort, ...]
    picks_types_late: bool = False  # Its own code lists the types while the graph compiles.
    may_decline: bool = False  # Its own code can refuse a node.
    takes_open_sizes: bool = True
    file_name: str = ""  # Of its source and its prebuilt binaries, if the table gives one.


class KernelTables:
    """The kernels of one chip, from an opp folder, its vendors' packages and Ascend C classes."""

    def __init__(self, soc: str, opp: Path | None, declared: DeclaredKernels) -> None:
        packages = _packages(opp)
        self.family = _family(soc, opp)
        self._declared, self._opp = declared, opp
        self.has_bfloat16 = self.family not in _WITHOUT_BFLOAT16
        self._tables = [
            (unit, path, _read_table(path)) for package in packages for unit, path in _files(package, self.family)
        ]
        self.is_complete = opp is not None
        if opp is None:
            if not self._tables and not any(self.family in chips for chips in declared.values()):
                raise InputError(f"no kernel tables for {soc}: source CANN's set_env.sh, or name its opp folder")
        elif not any(unit == AI_CORE and path.is_relative_to(opp / "built-in") for unit, path, _ in self._tables):
            families = sorted(path.name for path in opp.glob("built-in/op_impl/ai_core/tbe/config/*/"))
            present = f"; it has those of {', '.join(families)}" if families else ""
            raise InputError(f"no AI Core kernel table for {soc}{present}", Location(str(opp)))
        self._found: dict[str, list[Kernel]] = {}

    def kernels(self, op_type: str) -> list[Kernel]:
        """The operator's kernels, in the order in which GE tries them."""
        if op_type not in self._found:
            entries = {  # Of the AI Core's files in one folder, only the last one that has the operator counts.
                path.parent if unit == AI_CORE else path: (unit, table[op_type], path)
                for unit, path, table in self._tables
                if op_type in table
            }
            kernels = [*self._from_classes(op_type), *(_kernel(*entry) for entry in entries.values())]
            self._found[op_type] = sorted(kernels, key=lambda kernel: _UNITS.index(kernel.unit))
        return self._found[op_type]

    def on_core(self, op_type: str) -> list[Kernel]:
        return [kernel for kernel in self.kernels(op_type) if kernel.unit == AI_CORE]

    def prebuilt_variants(self, op_type: str, kernel: Kernel) -> list[dict[str, DataType | None]]:
        """The type of each port in each binary that CANN's package of kernels has. It may compile others too."""
        name = Path(kernel.file_name or re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", op_type).lower()).name
        folder = f"built-in/op_impl/ai_core/tbe/kernel/config/{self.family}"
        paths = [path for path in self._opp.glob(f"{folder}/**/*.json") if path.stem == name] if self._opp else []
        variants = []
        for path in sorted(paths):
            binaries = _read_table(path).get("binList")
            for binary in binaries if isinstance(binaries, list) else ():
                slots = [*binary.get("inputs", ()), *binary.get("outputs", ())]
                ports = [each[0] if isinstance(each, list) else each for each in slots if each]  # A list if dynamic.
                variants.append({port.get("name", ""): _types([port.get("dtype", "")])[0] for port in ports})
        return variants

    def siblings(self, op_type: str) -> list[str]:
        """The other versions of the operator that have an AI Core kernel, such as TopKV2 for TopK."""
        stem = _VERSION.sub("", op_type)
        names = {name for unit, _, table in self._tables if unit == AI_CORE for name in table if name.startswith(stem)}
        return sorted(name for name in names - {op_type} if _VERSION.sub("", name) == stem)

    def why_no_kernel(self, op_type: str) -> str:
        """A sentence about an operator that has no AI Core kernel."""
        if op_type in HANDLED_BY_GE:
            return "GE handles it itself, so it needs no kernel."
        if op_type.startswith(COLLECTIVE_PREFIX):
            return "HCCL runs it."
        if op_type in REPLACED_BY_PASSES:
            return f"It has no AI Core kernel. A pass of CANN's replaces it by {REPLACED_BY_PASSES[op_type]}."
        return "It has no AI Core kernel." if self.is_complete else "CANN's own tables were not read."

    def _from_classes(self, op_type: str) -> Iterator[Kernel]:
        for chip, unit in ((self.family, AI_CORE), ("aicpu", AI_CPU)):
            if (ports := self._declared.get(op_type, {}).get(chip)) is not None:
                named = tuple(KernelPort(name, _types(types)) for name, types in ports.items())
                yield Kernel(unit, named, named, picks_types_late=not named)


def opp_folder(path: str | os.PathLike[str] | None, *, required: bool) -> Path | None:
    """The named opp folder, or else the installed one. A wrong installed one is an error only if it is `required`."""
    opp = Path(path) if path else installed_opp()
    if opp and not (opp / "built-in").is_dir() and (path or required):
        raise InputError("not an opp folder of CANN, which holds `built-in`", Location(str(opp)))
    return opp


def chips_with_kernel(op_type: str, opp: Path | None, declared: DeclaredKernels) -> Chips | None:
    """For each unit, the chip families whose tables list the operator. None if there is no table to ask."""
    found: dict[str, set[str]] = {}
    for chip in declared.get(op_type, {}):
        found.setdefault(AI_CPU if chip == "aicpu" else AI_CORE, set()).add("every chip" if chip == "aicpu" else chip)
    packages = _packages(opp)
    families = {path.name for package in packages for path in package.glob("op_impl/ai_core/tbe/config/*/")}
    key = re.compile(rf'"{re.escape(op_type)}"\s*:\s*\{{')  # Parsing the tables of all chips would take seconds.
    lists_it = cache(lambda path: key.search(read_text(path)))
    for family, package in product(families, packages):
        for unit, path in _files(package, family):
            if lists_it(path):
                found.setdefault(unit, set()).add("every chip" if unit == AI_CPU else family)
    return {unit: sorted(found[unit]) for unit in _UNITS if unit in found} if found or families else None


def type_name(data_type: DataType | None) -> str:
    return "unknown" if data_type is None else data_type.name


def _packages(opp: Path | None) -> list[Path]:
    return vendor_packages(opp) + ([opp / "built-in"] if opp else [])


def _files(package: Path, family: str) -> Iterator[tuple[str, Path]]:
    """Each table with its unit. GE reads the files of a folder in this order: the legacy one, then shorter names."""
    for unit, pattern in _TABLES:
        paths = package.glob(pattern.format(family=family, dvpp_family=_DVPP_FAMILIES.get(family, family)))
        for path in sorted(paths, key=lambda path: ("legacy" not in path.name, len(path.name), path.name)):
            yield unit, path


def _family(soc: str, opp: Path | None) -> str:
    """The name under which the tables of a chip are filed: "ascend910b" for "910B3" or "Ascend910B3"."""
    name = soc.strip().lower()
    name = f"ascend{name}" if name[:1].isdigit() else name
    if not re.fullmatch(r"[\w-]+", name):
        raise InputError(f"{soc!r} is not the name of a chip, such as 910B3")
    toolkit = opp.resolve().parent if opp else None
    files = (
        [*toolkit.glob("data/platform_config/*.ini"), *toolkit.glob("*/data/platform_config/*.ini")] if toolkit else []
    )
    descriptions = {path.stem.lower(): path for path in files}
    if name in descriptions and (short := _SHORT_NAME.search(read_text(descriptions[name], lenient=True))):
        return short[1].lower()
    if opp and descriptions and not (opp / "built-in/op_impl/ai_core/tbe/config" / name).is_dir():
        hint = nearest_hint(name, (path.stem for path in files))
        raise InputError(f"this CANN knows no chip {soc}{hint}", Location(str(files[0].parent)))
    return family[0] if (family := _FAMILY.match(name)) else name


def _read_table(path: Path) -> dict[str, object]:
    table = read_json(path)
    if not isinstance(table, dict):
        raise InputError("a kernel table is an object with an entry for each operator", Location(str(path)))
    return table


def _kernel(unit: str, entry: object, path: Path) -> Kernel:
    if not isinstance(entry, dict) or not all(isinstance(part, dict) for part in entry.values()):
        raise InputError("an entry of a kernel table is an object of objects", Location(str(path)))

    def ports(side: str) -> tuple[KernelPort, ...]:
        numbered = {int(key[2]): entry[key[0]] for key in map(_PORT.fullmatch, entry) if key and key[1] == side}
        return tuple(_port(numbered[number]) for number in sorted(numbered))

    def flag(name: str) -> bool:
        return str(entry.get(name, {}).get("flag")).lower() == "true"

    return Kernel(
        unit,
        ports("input"),
        ports("output"),
        picks_types_late=flag("dynamicFormat") or str(entry.get("op", {}).get("pattern")).lower() == "dynamic",
        may_decline=flag("needCheckSupport"),
        takes_open_sizes=unit != AI_CORE or flag("dynamicShapeSupport"),
        file_name=str(entry.get("opFile", {}).get("value", "")),
    )


def _port(description: dict[str, object]) -> KernelPort:
    types = str(description.get("dtype") or description.get("type") or "")
    return KernelPort(str(description.get("name", "")), _types(types.split(",") if types else ()))


def _types(spellings: Sequence[str]) -> tuple[DataType | None, ...]:
    return tuple(DataType[name] if name else None for name in map(data_type_named, spellings))
