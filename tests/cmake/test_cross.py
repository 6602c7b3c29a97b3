"""Cross builds for aarch64, run under qemu."""

import platform
import re
import shutil
import sys
import zipfile

import pytest

from esgen.commands import main
from esgen.project.cross.build import check_wheel, toolchain_file
from esgen.project.cross.sysroot import find_python
from gen_esb.diagnostics import InputError
from support import ROOT
from support.cmake import run
from support.wheels import UNOPTIMISED, copy_checkout, members, native_install

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="cross-compiles from x86-64")

AARCH64_ELF = b"\x7fELF" + bytes(14) + b"\xb7\0"
X86_64_ELF = b"\x7fELF" + bytes(14) + b"\x3e\0"
SAVE_TRANSFORMER = """
import numpy, transformer
weights = transformer.random_weights(numpy.random.default_rng(0))
transformer.transformer_block(weights).save_to_air("transformer.air")
"""


@pytest.fixture(scope="module")
def sysroot(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sysroot")
    run(sys.executable, "-m", "esgen", "cross", "sysroot", folder)
    return folder


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    return native_install(tmp_path_factory)[1]


@pytest.fixture
def example(tmp_path):
    return shutil.copytree(ROOT / "examples/custom_op", tmp_path / "example")


def machine(path):
    return re.search(r"Machine: +(.*)", run("readelf", "--file-header", path))[1]


def saved_graphs(folder, *commands, runner, **variables):
    folder.mkdir()
    for command in commands:
        runner(*command, cwd=folder, **variables)
    return {path.name: path.read_bytes() for path in folder.glob("*.air")}


def under_qemu(sysroot):
    return lambda *command, **options: run("qemu-aarch64", "-L", sysroot, *command, **options)


@pytest.mark.slow
def test_c_and_cpp_programs_save_the_native_graphs(host, sysroot, example, tmp_path):
    arm, x86 = example / "build-aarch64", example / "build"
    host.run("esgen", "cross", "build", ".", "--sysroot", sysroot, "-DCMAKE_BUILD_TYPE=None", cwd=example)
    host.run("cmake", "-S", example, "-B", x86, f"-DESGen_DIR={host.run('esgen', '--cmakedir').strip()}")
    host.run("cmake", "--build", x86, "--parallel", 2)

    assert {machine(arm / name) for name in ("from_c", "from_cpp", "python/es_custom/_ops.abi3.so")} == {"AArch64"}
    native = saved_graphs(tmp_path / "x86", [x86 / "from_c"], [x86 / "from_cpp"], runner=run)
    assert len(native) == 2
    assert saved_graphs(tmp_path / "arm", [arm / "from_c"], [arm / "from_cpp"], runner=under_qemu(sysroot)) == native

    assert "configured for another processor" in host.run("esgen", "cross", "build", example, "-B", x86, fails=True)


@pytest.mark.slow
def test_wheels_save_the_native_graphs(host, sysroot, example, tmp_path):
    dist, version = tmp_path / "dist", "{}{}".format(*find_python(sysroot).version)
    mixed = shutil.copytree(ROOT / "examples/mixed", tmp_path / "mixed")
    for project in (copy_checkout(tmp_path / "checkout"), example, mixed):
        host.run("esgen", "cross", "wheel", project, "--sysroot", sysroot, "-w", dist, **UNOPTIMISED)
    users_wheel, own_wheel, mixed_wheel = sorted(dist.iterdir())
    assert own_wheel.name.endswith(f"-cp{version}-cp{version}-linux_aarch64.whl")
    assert users_wheel.name.endswith("-linux_aarch64.whl")
    assert f"esgen/_core.cpython-{version}-aarch64-linux-gnu.so" in members(own_wheel)

    platforms = [f"--platform={name}_aarch64" for name in ("linux", "manylinux2014", "manylinux_2_28")]
    target = [f"--python-version={version}", *platforms, "--only-binary=:all:", "--no-compile"]
    host.pip("install", *target, "--target", tmp_path / "arm-site", own_wheel, users_wheel, mixed_wheel)
    packages = [tmp_path / "arm-site" / package for package in ("esgen", "es_custom", "gated")]
    assert [machine(path) for package in packages for path in package.rglob("*.so")] == ["AArch64"] * 4
    host.pip("install", "--no-deps", "--target", tmp_path / "x86-site", example, mixed)

    def save_with(python, runner, site):
        commands = [python, example / "main.py"], [python, mixed / "main.py"], [python, "-B", "-c", SAVE_TRANSFORMER]
        search_path = f"{tmp_path / site}:{ROOT / 'examples'}"
        return saved_graphs(tmp_path / f"{site} graphs", *commands, runner=runner, PYTHONPATH=search_path)

    native = save_with("python", host.run, "x86-site")
    assert len(native) == 3
    assert save_with(sysroot / "usr/bin/python3", under_qemu(sysroot), "arm-site") == native


@pytest.mark.slow
@pytest.mark.parametrize(
    ("project", "given", "cause"),
    [
        ("example", "toolchain", "the code is for aarch64, but the wheel would be tagged linux-x86_64"),
        ("example", "compiler", "the code is for aarch64, but the wheel would be tagged linux-x86_64"),
        ("example", "tag", "the code is for x86_64, but the wheel would be tagged linux-aarch64"),
        ("example", "toolchain tag", "the code is for aarch64, but the Python headers in"),
        ("example", "compiler tag", "the code is for aarch64, but the Python headers in"),
        ("esgen", "toolchain tag headers", "but the extension suffix would be .cpython-"),
        ("esgen", "toolchain other_python headers suffix", "but the wheel would be tagged cp39-"),
    ],
)
def test_a_half_configured_build_stops_with_the_cause(sysroot, example, tmp_path, project, given, cause):
    python = find_python(sysroot)
    settings = {
        "toolchain": {"CMAKE_TOOLCHAIN_FILE": toolchain_file()},
        "compiler": {"CC": "aarch64-linux-gnu-gcc", "CXX": "aarch64-linux-gnu-g++"},
        "tag": {"_PYTHON_HOST_PLATFORM": "linux-aarch64"},
        "headers": {"CMAKE_ARGS": f"-DPython_INCLUDE_DIR={python.include_dir}"},
        "suffix": {"SETUPTOOLS_EXT_SUFFIX": ".cpython-{}{}-aarch64-linux-gnu.so".format(*python.version)},
        "other_python": {"SKBUILD_WHEEL_TAGS": "cp39-cp39-linux_aarch64"},
    }
    variables = {name: value for key in given.split() for name, value in settings[key].items()}
    source = example if project == "example" else ROOT
    pip = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path / "dist", source]
    assert cause in " ".join(run(*pip, fails=True, **variables).split())
    assert list(tmp_path.glob("dist/*")) == []


@pytest.mark.slow
def test_links_stay_inside_the_sysroot(sysroot):
    links = [path for path in sysroot.rglob("*") if path.is_symlink()]
    assert links
    assert [link for link in links if not link.resolve().is_relative_to(sysroot)] == []


@pytest.mark.parametrize(
    ("wheel", "member", "content", "cause"),
    [
        ("a-1-cp310-abi3-linux_x86_64.whl", "a/_ops.abi3.so", AARCH64_ELF, "not tagged aarch64"),
        ("a-1-cp310-abi3-linux_aarch64.whl", "a/libhelper.so.1", X86_64_ELF, "not aarch64 code"),
        ("a-1-cp311-cp311-linux_aarch64.whl", "a/b.cpython-311-x86_64-linux-gnu.so", AARCH64_ELF, "suffix"),
    ],
)
def test_a_finished_wheel_is_checked(tmp_path, wheel, member, content, cause):
    with zipfile.ZipFile(tmp_path / wheel, "w") as archive:
        archive.writestr(member, content)
    with pytest.raises(InputError, match=cause):
        check_wheel(tmp_path / wheel)


def test_a_sysroot_holds_one_python(tmp_path):
    def add_python(folder):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "Python.h").touch()

    with pytest.raises(InputError, match="esgen cross sysroot"):
        find_python(tmp_path)
    add_python("include/python3.12")
    assert find_python(tmp_path).version == (3, 12)
    add_python("usr/include/python3.11")
    with pytest.raises(InputError, match="several Pythons"):
        find_python(tmp_path)


def test_a_folder_in_use_does_not_become_a_sysroot(tmp_path, capsys):
    (tmp_path / "mine").touch()
    assert main(["cross", "sysroot", str(tmp_path)]) == 1
    assert "not an empty folder" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]
