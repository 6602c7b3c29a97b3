"""pytest loads this, so that a test can import a pass that is written for CANN's `ge` where CANN is not installed."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType


class _GeOnDemand(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name == "ge" else None

    def exec_module(self, module: ModuleType) -> None:
        from esgen.ge import importer

        del sys.modules["ge"]  # The import gives what `install` puts there.
        importer.install()


sys.meta_path.append(_GeOnDemand())  # Last, so that CANN's own package wins.
