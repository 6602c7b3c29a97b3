"""The manual's samples run, and its links lead somewhere."""

import re
import sys

import pytest

from support import ROOT
from support.native import build_program, compile_objects, generate, run

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def samples(page, language):
    blocks = re.findall(rf"(<!-- not run -->\s*)?^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [code for exempt, code in blocks if not exempt]


def programs(page):
    return [(suffix, code) for suffix in ("c", "cpp") for code in samples(page, suffix) if "int main(" in code]


@pytest.mark.parametrize("page", [page for page in PAGES if samples(page, "python")], ids=lambda page: page.name)
def test_python_samples(page, tmp_path):
    script = tmp_path / "samples.py"
    script.write_text("\n".join(samples(page, "python")))
    run(sys.executable, script, cwd=tmp_path)


def test_c_and_cpp_samples(tmp_path):
    includes = [tmp_path / "ops"]
    operators = compile_objects(generate(tmp_path / "ops", ROOT / "ops"), tmp_path / "objects", includes=includes)
    for number, (suffix, code) in enumerate(program for page in PAGES for program in programs(page)):
        source = tmp_path / f"sample_{number}.{suffix}"
        source.write_text(code)
        run(build_program(source.with_suffix(""), [source, *operators], includes=includes), cwd=tmp_path)
    assert {"dense.air", "relu.air"} <= {path.name for path in tmp_path.iterdir()}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
