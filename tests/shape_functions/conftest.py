import shutil
from pathlib import Path

import pytest

from support.cmake import Project
from support.shared import shared_folder


@pytest.fixture(scope="session")
def vendor(tmp_path_factory):
    """A project with the sources in vendor/, and its Python package built. The build's output is in `log`."""

    def build(folder):
        project = Project(folder / "my project")
        shutil.copytree(Path(__file__).parent / "vendor", project.source / "vendor")
        project.define("esgen_add_library(es_vendor PROTOS vendor SHAPE_FUNCTIONS vendor DEFINES PADDING=4 PYTHON)")
        project.configure()
        project.write("log", project.build("es_vendor_python"))

    return Project(shared_folder(tmp_path_factory, "shape-functions", build) / "my project")
