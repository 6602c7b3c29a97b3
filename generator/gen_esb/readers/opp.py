"""Finds the prototypes of an installed CANN, in the order in which the engine loads them."""

from __future__ import annotations

import os
from pathlib import Path

from gen_esb.files import read_text


def installed_sources() -> list[Path]:
    """The header folders that ASCEND_CUSTOM_OPP_PATH and ASCEND_OPP_PATH lead to, highest priority first."""
    packages = [Path(entry) for entry in os.environ.get("ASCEND_CUSTOM_OPP_PATH", "").split(os.pathsep) if entry]
    folders = [folder for package in packages for folder in _proto_folders(package)]
    if os.environ.get("ASCEND_OPP_PATH"):
        folders += _opp_folders(Path(os.environ["ASCEND_OPP_PATH"]))
    # A folder without `inc` may still hold headers beside its libraries.
    headers = [folder / "inc" if (folder / "inc").is_dir() else folder for folder in folders if folder.is_dir()]
    return list(dict.fromkeys(headers))


def _proto_folders(package: Path) -> list[Path]:
    return [package / "op_graph", package / "op_proto"]


def _opp_folders(opp: Path) -> list[Path]:
    if not (opp / "built-in").is_dir():
        return [opp / "op_proto" / "custom", opp / "op_proto" / "built-in"]
    vendors = [folder for vendor in _vendors(opp) for folder in _proto_folders(opp / "vendors" / vendor)]
    return [*(vendors or [opp / "op_proto" / "custom"]), *_proto_folders(opp / "built-in")]


def _vendors(opp: Path) -> list[str]:
    """The engine reads one line, `load_priority=a,b`, and does not check its key."""
    config = opp / "vendors" / "config.ini"
    parts = read_text(config).partition("\n")[0].split("=") if config.is_file() else []
    return [name.strip() for name in parts[1].split(",") if name.strip()] if len(parts) == 2 else []
