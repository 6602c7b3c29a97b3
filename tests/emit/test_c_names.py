"""Names in C and C++: any may be a macro of a system header, and two libraries may hold one operator."""

import re
import subprocess

import pytest

from gen_esb import cli
from gen_esb.resources import share_dir
from support.prototypes import reg_op, write_tree

HEADERS = ["errno", "fcntl", "limits", "math", "netdb", "signal", "stdint", "stdio", "sys/stat", "sys/wait", "termios"]
PRELUDE = "".join(f"#include <{name}.h>\n" for name in HEADERS)


def compiler(language, text, *flags):
    include = [f"-I{path}" for path in (share_dir() / "csrc/portable/include", share_dir() / "csrc/portable")]
    command = ["c++", f"-x{language}", "-D_GNU_SOURCE", *include, *flags, "-"]
    result = subprocess.run(command, input=text, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[:2000]
    return result.stdout


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("macros")
    names = sorted({*re.findall(r"#define (\w+)", compiler("c++", PRELUDE, "-dM", "-E")), "ESGEN_API", "defined"})
    assert {"WNOHANG", "SIGINT", "O_RDONLY", "st_mtime"} <= set(names)
    chunks = [names[start : start + 250] for start in range(0, len(names), 250)]
    clauses = {"In": "INPUT({}, T)", "Out": "OUTPUT({}, T)", "Attr": "ATTR({}, Int, -9223372036854775807 - 1)"}
    text = reg_op("SIGKILL", "INPUT(x, T)", "DYNAMIC_OUTPUT(st_atime, T)", "GRAPH(SIGTERM)")
    for kind, clause in clauses.items():
        text += "".join(reg_op(f"{kind}{n}", *map(clause.format, chunk)) for n, chunk in enumerate(chunks))
    write_tree(folder, {"ops.h": text})
    assert cli.main([f"--protos={folder}/ops.h", f"--output_dir={folder}/out", "--shards=1", "--no_ge_plugin"]) == 0
    return folder / "out"


@pytest.mark.parametrize(
    ("language", "file"), [("c", "es_all_ops_c.h"), ("c++", "es_all_ops.h"), ("c++", "shards/all_0.cpp")]
)
def test_every_macro_of_the_system_can_be_a_name_and_stays_a_macro(generated, language, file):
    afterwards = "int after(struct stat *s) { return SIGINT + SIGKILL + WNOHANG + (int)s->st_mtime + errno; }"
    compiler(
        language, f'{PRELUDE}#include "{file}"\n{afterwards}', f"-I{generated}", "-fsyntax-only", "-Wall", "-Werror"
    )


def test_only_versions_with_the_same_parameters_and_defaults_share_a_symbol(tmp_path):
    def symbols(folder, *clauses):
        write_tree(tmp_path / folder, {"ops.h": reg_op("Clip", "INPUT(x, T)", *clauses)})
        assert cli.main([f"--protos={tmp_path / folder}/ops.h", f"--output_dir={tmp_path / folder}/out"]) == 0
        assembly = compiler("c++", '#include "es_Clip.cpp"', f"-I{tmp_path / folder}/out", "-S", "-o-")
        return set(re.findall(r"esgen_EsClip[\w.]*", assembly))

    first = symbols("first", "ATTR(k, Int, 1)")
    assert (len(first), symbols("same", "ATTR(k, Int, 1)")) == (1, first)
    assert first.isdisjoint(symbols("other default", "ATTR(k, Int, 2)"))
    assert first.isdisjoint(symbols("longer", "OPTIONAL_INPUT(bias, T)", "ATTR(k, Int, 1)"))
