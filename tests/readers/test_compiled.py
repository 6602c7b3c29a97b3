"""Compiled prototype libraries, on a stand-in for libgraph and, where there is one, on a real CANN."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from gen_esb import cli
from gen_esb.diagnostics import InputError
from gen_esb.readers import compiled
from gen_esb.resources import share_dir
from support.cmake import run
from support.prototypes import read_with_warnings, reg_op, write_tree

FAKE = Path(__file__).parent / "fake_graph"
REAL_CANN = os.environ.get("ASCEND_HOME_PATH")
LIBRARY = f"op_proto/lib/linux/{os.uname().machine}/libcust_opsproto_rt2.0.so"
HEADER = (
    "namespace ge {\n"
    + reg_op(
        "Vendor",
        'INPUT(x, "T")',
        "OPTIONAL_INPUT(bias, TensorType({DT_FLOAT, DT_INT8}))",
        'DYNAMIC_INPUT(more, "U")',
        'OUTPUT(y, "P")',
        "DYNAMIC_OUTPUT(rest, TensorType::ALL())",
        "GRAPH(body)",
        "DYNAMIC_GRAPH(cases)",
        "DATATYPE(T, TensorType({DT_FLOAT16, DT_FLOAT}))",
        "DATATYPE(U, TensorType({DT_INT32}))",
        'DATATYPE(P, Promote({"T", "U"}))',
        "REQUIRED_ATTR(axes, ListInt)",
        "ATTR(i, Int, INT64_MIN)",
        "ATTR(f, Float, 1e-12f / 3)",
        "ATTR(b, Bool, true)",
        'ATTR(s, String, "a \\"1\\" \\\\ \\n文 DataType(1)")',
        "ATTR(t, Type, DT_INT8)",
        "ATTR(v, Tensor, Tensor())",
        "ATTR(li, ListInt, {1, -2})",
        "ATTR(lf, ListFloat, {-0.0f, INFINITY})",
        "ATTR(lb, ListBool, {true, false})",
        'ATTR(ls, ListString, {"a", "", "c"})',
        "ATTR(lt, ListType, {DT_INT32})",
        "ATTR(lli, ListListInt, {{1, 2}, {}})",
    )
    + reg_op("Raw", "ATTR(data, Bytes, {1, 2})")
    + "}\n"
)
MISCHIEF = """
#include <csignal>
#include <cstdio>
#include <unistd.h>
static const int mischief = [] {
  const std::string what = getenv("MISCHIEF") ? getenv("MISCHIEF") : "";
  fputs("hello from the vendor", stderr);
  if (what == "crash") raise(SIGSEGV);
  if (what == "exit") _exit(0);
  while (what == "hang") pause();
  return 0;
}();
"""


def build(library, text, *flags):
    library.parent.mkdir(parents=True, exist_ok=True)
    command = ["c++", "-std=c++17", "-w", "-shared", "-fPIC", "-xc++", "-", "-o", library, *flags]
    subprocess.run(command, input=text, text=True, check=True)
    return library


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    root = tmp_path_factory.mktemp("compiled")
    build(root / "cann/lib64/libgraph.so", (FAKE / "graph.cpp").read_text(), f"-I{FAKE}")
    build(root / "vendor" / LIBRARY, f'#include "operator_reg.h"\n{HEADER}{MISCHIEF}', f"-I{FAKE}")
    return write_tree(root, {"headers/vendor.h": HEADER, "other/plain.h": reg_op("Plain")})


@pytest.fixture
def root(built, monkeypatch):
    for name in ("ASCEND_OPP_PATH", "ASCEND_CUSTOM_OPP_PATH", "ASCEND_TOOLKIT_HOME", "LD_LIBRARY_PATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("ASCEND_HOME_PATH", str(built / "cann"))
    return built


def generated(folder, *flags):
    assert cli.main([f"--output_dir={folder}", "--python_package", *flags]) == 0
    files = {path.relative_to(folder): path.read_text() for path in folder.rglob("*.*") if path.is_file()}
    return {name: re.sub(r"(?s)/\*\*.*?\*/\n|    \"\"\".*?\"\"\"\n", "", text) for name, text in files.items()}


def test_a_package_of_libraries_gives_the_code_that_its_headers_give(root, tmp_path, monkeypatch, capsys):
    expected = generated(tmp_path / "text", f"--protos={root}/headers")
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", str(root / "vendor"))
    assert generated(tmp_path / "compiled") == expected
    assert Path("es_Vendor.h") in expected
    assert (
        f"{LIBRARY}: warning: Raw is skipped: attribute data has the unsupported type Bytes" in capsys.readouterr().err
    )


@pytest.mark.skipif(not REAL_CANN, reason="ASCEND_HOME_PATH is not set")
def test_the_same_on_a_real_cann(tmp_path):
    flags = ["-D_GLIBCXX_USE_CXX11_ABI=0", f"-I{REAL_CANN}/include", f"-L{REAL_CANN}/lib64", "-lgraph"]
    build(tmp_path / "vendor" / LIBRARY, f'#include <cmath>\n#include "graph/operator_reg.h"\n{HEADER}', *flags)
    write_tree(tmp_path, {"vendor.h": HEADER})
    expected = generated(tmp_path / "text", f"--protos={tmp_path}/vendor.h")
    assert generated(tmp_path / "compiled", f"--protos={tmp_path}/vendor") == expected


@pytest.mark.parametrize(
    ("mischief", "cause"),
    [
        ("crash", r"crashed \(Segmentation fault\) while it was loaded\n    hello from the vendor"),
        ("exit", "exited with status 0"),
        ("hang", "hangs"),
    ],
)
def test_a_library_that_misbehaves_is_named(root, monkeypatch, mischief, cause):
    monkeypatch.setenv("MISCHIEF", mischief)
    monkeypatch.setattr(compiled, "TIME_LIMIT", 0.3 if mischief == "hang" else 60)
    with pytest.raises(InputError, match=f"{re.escape(LIBRARY)}: error: this library {cause}"):
        read_with_warnings(root / "vendor", root / "other")


def test_a_package_with_headers_is_not_loaded(root, tmp_path, monkeypatch):
    monkeypatch.setenv("MISCHIEF", "crash")
    shutil.copytree(root / "vendor", tmp_path / "vendor")
    write_tree(tmp_path, {"vendor/op_proto/inc/plain.h": reg_op("Plain")})
    assert list(read_with_warnings(tmp_path, strict=True)[0].operators) == ["Plain"]


@pytest.mark.parametrize(
    ("obstacle", "why"),
    [
        ("no CANN", "source CANN's set_env.sh"),
        ("no compiler", "takes a C++ compiler"),
        ("processor", "it is built for another processor"),
        ("dependency", "the loader says: libstdc++.so.0"),
        ("release", "FutureInputRegister"),
    ],
)
def test_a_library_that_cannot_be_loaded_here_says_what_to_do(root, tmp_path, monkeypatch, obstacle, why):
    data = (root / "vendor" / LIBRARY).read_bytes()
    changed = {
        "processor": data[:18] + b"\x03\0" + data[20:],
        "dependency": data.replace(b"libstdc++.so.6", b"libstdc++.so.0"),
        "release": data + b"\0_ZN2ge8Operator19FutureInputRegisterEPKc\0",
    }
    library = write_tree(tmp_path, {LIBRARY: changed.get(obstacle, data)}) / LIBRARY
    if variable := {"no CANN": "ASCEND_HOME_PATH", "no compiler": "PATH"}.get(obstacle):
        monkeypatch.setenv(variable, str(tmp_path))
    catalog, (warning,) = read_with_warnings(tmp_path, root / "other")
    assert list(catalog.operators) == ["Plain"]
    assert [part for part in (str(library), why, "--es_mode=extract_history") if part not in warning] == []
    with pytest.raises(InputError, match=re.escape(why)):
        read_with_warnings(library)


def test_cmake_needs_no_manual_step(root, tmp_path):
    project = f"""
        cmake_minimum_required(VERSION 3.16)
        project(vendors CXX)
        list(APPEND CMAKE_MODULE_PATH "{share_dir()}/cmake")
        find_package(GenerateEsPackage MODULE REQUIRED)
        add_library(imported SHARED IMPORTED)
        set_property(TARGET imported PROPERTY IMPORTED_LOCATION "{root}/vendor/{LIBRARY}")
        add_library(folder INTERFACE)
        set_property(TARGET folder PROPERTY INTERFACE_LIBRARY_OUTPUT_DIRECTORY "{root}/vendor/op_proto")
        add_es_library(ES_LINKABLE_AND_ALL_TARGET es_a OPP_PROTO_TARGET imported)
        add_es_library(ES_LINKABLE_AND_ALL_TARGET es_b OPP_PROTO_TARGET folder)
        esgen_add_library(es_c PROTOS "{root}/vendor")
    """
    write_tree(tmp_path, {"CMakeLists.txt": project})
    cann = {"ASCEND_HOME_PATH": root / "cann"}
    run("cmake", "-GNinja", "-S", tmp_path, "-B", tmp_path / "build", "-DESGEN_BACKEND=portable", **cann)
    run("cmake", "--build", tmp_path / "build", "--target", "generate_es_a_code", "generate_es_b_code", **cann)
    assert len(list(tmp_path.glob("build/**/es_Vendor.cpp"))) == 3
