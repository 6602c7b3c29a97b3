"""Finds the prototypes of an installed CANN, in the order in which the engine loads them."""

from __future__ import annotations

import os
import re
from pathlib import Path

from gen_esb.diagnostics import Location, warn_on_stderr
from gen_esb.files import read_text


def installed_opp() -> Path | None:
    """The folder that ASCEND_OPP_PATH names."""
    return Path(os.environ["ASCEND_OPP_PATH"]) if os.environ.get("ASCEND_OPP_PATH") else None


def vendor_packages(opp: Path | None) -> list[Path]:
    """The packages of ASCEND_CUSTOM_OPP_PATH and of the folder's vendors, highest priority first."""
    named = [Path(entry) for entry in os.environ.get("ASCEND_CUSTOM_OPP_PATH", "").split(os.pathsep) if entry]
    packages = named + ([opp / "vendors" / vendor for vendor in _vendors(opp)] if opp else [])
    return [package for package in packages if opp is None or _engine_loads(package, opp.parent)]


def installed_sources(opp: Path | None = None) -> list[Path]:
    """The prototype folders of the vendors' packages and of `opp` or the installed one, highest priority first."""
    opp = opp or installed_opp()
    has_built_in = opp is not None and (opp / "built-in").is_dir()
    folders = [
        folder for package in vendor_packages(opp if has_built_in else None) for folder in _proto_folders(package)
    ]
    if opp and not (has_built_in and _vendors(opp)):
        folders.append(opp / "op_proto" / "custom")
    if opp:
        folders += _proto_folders(opp / "built-in") if has_built_in else [opp / "op_proto" / "built-in"]
    # A folder with nothing in `inc` may still hold headers elsewhere, or else libraries.
    headers = [folder / "inc" if any(folder.glob("inc/*")) else folder for folder in folders if folder.is_dir()]
    return list(dict.fromkeys(headers))


def _proto_folders(package: Path) -> list[Path]:
    return [package / "op_graph", package / "op_proto"]


def _engine_loads(package: Path, cann: Path) -> bool:
    """The engine passes over a package that was built by a compiler whose ABI it does not have."""
    component = cann / "compiler" if (cann / "compiler").is_dir() else cann / "runtime"
    accepted = _setting(component / "version.info", "required_opp_abi_version")
    built_with = _setting(package / "version.info", "compiler_version")
    ranges = re.findall(r">=([\d.]+)\s*,\s*<=([\d.]+)|([\d.]+)", accepted)
    if not ranges or not built_with:
        return True
    bounds = [(_abi(low or only), _abi(high or only)) for low, high, only in ranges]
    if all(any(low <= _abi(version) <= high for low, high in bounds) for version in built_with.split(",")):
        return True
    cause = f"this package is left out, as by the engine: it was built with {built_with}, and CANN takes {accepted}"
    warn_on_stderr(cause, Location(str(package)))
    return False


def _setting(file: Path, key: str) -> str:
    found = re.search(rf"{key}=(.*)", read_text(file, lenient=True)) if file.is_file() else None
    return found[1].strip() if found else ""


def _abi(version: str) -> float:
    """The engine reads the first two parts as a decimal fraction, so 7.10 is 7.1."""
    match = re.match(r"\s*(\d+\.\d+)(?:\.|\s*$)", version)
    return float(match[1]) if match else -1


def _vendors(opp: Path) -> list[str]:
    """The engine reads one line, `load_priority=a,b`, and does not check its key."""
    config = opp / "vendors" / "config.ini"
    parts = read_text(config).partition("\n")[0].split("=") if config.is_file() else []
    return [name.strip() for name in parts[1].split(",") if name.strip()] if len(parts) == 2 else []
