"""Running against an installed CANN, 8.5 or later. Whatever needs one is skipped without ASCEND_HOME_PATH."""

import os
import sys
from pathlib import Path

import pytest

from support.cmake import CMAKE_DIR, Project, Tools, run
from support.shared import shared_folder

FIND_MODULE = "find_package(GenerateEsPackage MODULE REQUIRED)"
_SET_BY_CANN = ("ASCEND", "LD_LIBRARY_PATH", "PYTHONPATH")


def folder_from(variable):
    return Path(os.environ.get(variable) or pytest.skip(f"{variable} is not set"))


def home():
    path = folder_from("ASCEND_HOME_PATH")
    if not (path / "include/ge/es_graph_builder.h").exists():
        pytest.skip(f"the CANN at {path} is older than 8.5")
    return path


def installed_package():
    """The name of an operator library that the original generated and CANN ships; it holds Add and Mul."""
    for name in ("es_all", "es_math"):
        if (home() / "lib64" / f"lib{name}.so").exists():
            return name
    return pytest.skip("CANN's operator package is not installed")


def run_on_cann(*command, libraries=(), packages=(), **options):
    """Runs with CANN's environment, in which `libraries` and `packages` come first."""
    home()
    variables = {name: value for name, value in os.environ.items() if name.startswith(_SET_BY_CANN)}
    for name, folders in (("LD_LIBRARY_PATH", libraries), ("PYTHONPATH", packages)):
        variables[name] = os.pathsep.join(filter(None, [*map(str, folders), variables.get(name)]))
    return run(*command, **variables, **options)


def project(source, generator="Ninja"):
    settings = {"ESGEN_BACKEND": "cann", "CANN_ROOT": home(), "CMAKE_MODULE_PATH": CMAKE_DIR}
    return Project(source, Tools(generator, settings=settings))


def build(cmake_project, *targets):
    return run_on_cann("cmake", "--build", cmake_project.binary, "-j2", *(["--target", *targets] if targets else []))


def compile_flags():
    roots = [f"-isystem{home() / root}" for root in ("include", "include/ge", "include/external")]
    return ["-std=c++17", "-D_GLIBCXX_USE_CXX11_ABI=0", *roots]


def link_flags():
    names = ("eager_style_graph_builder_base", "graph", "graph_base", "metadef", "c_sec")
    return [f"-L{home() / 'lib64'}", *(f"-l{name}" for name in names)]


def install_wheel(folder, target):
    (wheel,) = folder.glob("*.whl")
    run(sys.executable, "-m", "pip", "install", "--no-index", "--quiet", "--target", target, wheel)


def built_in_package(tmp_path_factory):
    """ESGen's package `es_ours` of CANN's operators: OUTPUT_PATH, with the plugin installed in `site/`."""

    def fill(folder):
        package = project(folder / "source")
        package.define(
            f"""
            add_library(built_in INTERFACE)
            set_property(TARGET built_in PROPERTY INTERFACE_LIBRARY_OUTPUT_DIRECTORY "{home()}/opp/built-in/op_proto")
            add_es_library_and_whl(ES_LINKABLE_AND_ALL_TARGET es_ours OPP_PROTO_TARGET built_in OUTPUT_PATH "{folder}")
            """,
            find=FIND_MODULE,
        )
        package.configure()
        build(package)
        install_wheel(folder / "whl", folder / "site")

    home()
    return shared_folder(tmp_path_factory, "cann_built_in", fill)
