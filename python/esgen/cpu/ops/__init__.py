"""The CPU functions of the built-in operators, a module for each family. Importing this package registers them."""

from importlib import import_module
from pkgutil import iter_modules

import esgen.cpu.dependencies  # noqa: F401
from esgen.cpu.implementations import as_defaults

with as_defaults():
    for _module in iter_modules(__path__):
        import_module(f"{__name__}.{_module.name}")
