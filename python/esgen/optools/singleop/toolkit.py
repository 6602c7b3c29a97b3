"""An installed CANN toolkit: its atc and the SoCs that it describes."""

from __future__ import annotations

import os
import re
import shutil
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from esgen.optools.specs.field import suggest
from gen_esb.diagnostics import InputError, Location
from gen_esb.files import read_text

_USUAL_MEMBERS = {"310p": "310p3"}  # A family whose name, in common use, means one of its chips.


@dataclass(frozen=True, slots=True)
class Soc:
    """A chip, with its numbers of cores."""

    name: str
    family: str
    ai_cores: int
    vector_cores: int


@dataclass(frozen=True, slots=True)
class Toolkit:
    """An installed CANN."""

    atc: Path
    platform_config: Path

    @classmethod
    def find(cls, atc: str | PathLike[str] | None = None) -> Toolkit:
        """Takes the given atc, else the one in ASCEND_HOME_PATH, else the one on PATH."""
        if atc is None and (home := os.environ.get("ASCEND_HOME_PATH")):
            atc = Path(home, "bin", "atc")
        found = shutil.which(os.fspath(atc or "atc"))
        if found is None:
            cause = f"{atc} is not a program" if atc else "ASCEND_HOME_PATH is not set, and atc is not on PATH"
            raise InputError(f"{cause}; source CANN's set_env.sh, or give --atc")
        program = Path(found).absolute()
        for root in [*program.parents[1:2], *program.resolve().parents[1:3]]:
            for folder in [root / "data" / "platform_config", *sorted(root.glob("*-linux/data/platform_config"))]:
                if any(folder.glob("*.ini")):
                    return cls(program, folder)
        raise InputError("found no data/platform_config/*.ini in the toolkit of this atc", Location(str(program)))

    def socs(self) -> list[Soc]:
        """The chips that it can compile for."""
        return [_read_soc(path) for path in sorted(self.platform_config.glob("*.ini"))]

    def soc(self, name: str) -> Soc:
        """Takes a full name such as Ascend910B3, or a short one such as 910B3 or 310P, in any letter case."""
        socs = self.socs()
        by_short_name = {_short(soc.name): soc for soc in socs}
        short = _short(name)
        chip = by_short_name.get(short) or by_short_name.get(_USUAL_MEMBERS.get(short, ""))
        family = [soc for soc in socs if _short(soc.family) == short]
        # Ascend910B is an older chip, and also the family of Ascend910B1 to B4.
        if chip and (not family or chip in family or name.lower() == chip.name.lower()):
            return chip
        if chip is None and len(family) == 1:
            return family[0]
        if family:
            choices = ", ".join(soc.name for soc in [*family, *filter(None, [chip])])
            raise InputError(f"the SoC '{name}' could be any of {choices}; `npu-smi info` shows yours")
        names = [soc.name for soc in socs]
        raise InputError(f"unknown SoC '{name}'{suggest(f'Ascend{short}', names)}", Location(str(self.platform_config)))

    def fingerprint(self) -> list[tuple[str, int, int]]:
        """Changes when the toolkit, its operators or a custom operator package is replaced."""
        files = [self.atc.resolve(), *self.platform_config.resolve().parent.parent.glob("*.info")]
        packages = [Path(entry) for entry in os.environ.get("ASCEND_CUSTOM_OPP_PATH", "").split(os.pathsep) if entry]
        if opp := os.environ.get("ASCEND_OPP_PATH"):
            files.append(Path(opp, "version.info"))
            packages.append(Path(opp, "vendors"))
        for package in packages:  # Compiling leaves .pyc files there.
            files += sorted(path for path in package.rglob("*") if path.suffix != ".pyc")
        return [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files if path.is_file()]


def _short(name: str) -> str:
    return name.lower().removeprefix("ascend")


def _read_soc(path: Path) -> Soc:
    text = read_text(path)

    def value(key: str, pattern: str) -> str:
        match = re.search(rf"^{key} *= *({pattern})", text, re.MULTILINE)
        return match[1] if match else ""

    ai_cores, vector_cores = (int(value(key, "[0-9]{1,9}") or 0) for key in ("ai_core_cnt", "vector_core_cnt"))
    return Soc(path.stem, value("Short_SoC_version", r"\S+"), ai_cores, vector_cores)
