"""Cross-compiling for aarch64 Linux: a sysroot with the target's Python, CMake projects and wheels."""

from esgen.project.cross.build import build_project, build_wheel
from esgen.project.cross.sysroot import make_sysroot

__all__ = ["build_project", "build_wheel", "make_sysroot"]
