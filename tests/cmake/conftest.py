import re
import shutil
import sys

import pytest

from support import ROOT
from support.cmake import CMAKE_DIR, Project, Tools, run
from support.shared import shared_folder

OLDEST_CMAKE = re.search(r"CMAKE_VERSION VERSION_LESS ([\d.]+)", (CMAKE_DIR / "ESGenConfig.cmake").read_text())[1]


@pytest.fixture(scope="session")
def oldest_cmake(tmp_path_factory):
    def install(folder):
        run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", folder, f"cmake=={OLDEST_CMAKE}.*")

    return shared_folder(tmp_path_factory, "oldest-cmake", install) / "cmake/data/bin/cmake"


@pytest.fixture(
    params=[
        "ninja",
        pytest.param("make-clang", marks=pytest.mark.slow),
        pytest.param("ninja-oldest-cmake", marks=pytest.mark.slow),
        pytest.param("make-oldest-cmake", marks=pytest.mark.slow),
    ]
)
def tools(request):
    generator, _, variant = request.param.partition("-")
    return Tools(
        generator={"ninja": "Ninja", "make": "Unix Makefiles"}[generator],
        cmake=request.getfixturevalue("oldest_cmake") if variant == "oldest-cmake" else "cmake",
        settings={"CMAKE_C_COMPILER": "clang", "CMAKE_CXX_COMPILER": "clang++"} if variant == "clang" else {},
    )


@pytest.fixture
def project(tmp_path, tools):
    """A project for each build tool. Its source and build folders have spaces in their names."""
    return Project(tmp_path / "my project", tools)


@pytest.fixture
def ninja_project(tmp_path):
    """For what the build tool has no part in."""
    return Project(tmp_path / "my project")


@pytest.fixture(scope="session")
def esgen_prefix(tmp_path_factory):
    """ESGen after `cmake --install`, moved to a path with a space, and its build folder deleted."""

    def install(folder):
        run("cmake", "-S", ROOT, "-B", folder / "build", "-DESGEN_BACKEND=portable")
        run("cmake", "--install", folder / "build", "--prefix", folder / "first")
        (folder / "first").rename(folder / "moved prefix")
        shutil.rmtree(folder / "build")

    return shared_folder(tmp_path_factory, "esgen-prefix", install) / "moved prefix"
