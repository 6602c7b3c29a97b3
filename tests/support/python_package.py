"""Operator packages for esgen, built as a user's project builds them."""

import contextlib
import importlib
import sys

from esgen import GraphBuilder, _core
from support.cmake import Project
from support.shared import shared_folder


def build_package(tmp_path_factory, name, protos):
    """The folder that holds the package. `protos` is a path, or the text of a header."""

    def fill(folder):
        project = Project(folder / "project")
        source = project.write("ops.h", protos) if isinstance(protos, str) else protos
        project.define(f'esgen_add_library({name} PROTOS "{source}" PYTHON)', languages="CXX")
        project.configure()
        project.build(f"{name}_python")

    return Project(shared_folder(tmp_path_factory, name, fill) / "project").binary / "python"


@contextlib.contextmanager
def imported(folder, name):
    """Forgets the package afterwards, or `find_prototype` would prefer it to esgen.ops in later tests."""
    sys.path.insert(0, str(folder))
    try:
        yield importlib.import_module(name)
    finally:
        sys.path.remove(str(folder))
        sys.modules.pop(name, None)
        sys.modules.pop(f"{name}._ops", None)
        _core.forget_functions(name)


def branch(name, outputs=1):
    """A graph that can be any operator's subgraph, given its number of outputs."""
    builder = GraphBuilder(name)
    return builder.build_and_reset([builder.create_scalar_float(index) for index in range(outputs)])
