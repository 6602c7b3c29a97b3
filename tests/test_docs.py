"""The manual's samples run, and its links lead somewhere."""

import inspect
import re
import sys

import pytest

import esgen.acl
import esgen.checking
import esgen.onnx
import esgen.passes
import esgen.pytorch
import esgen.singleop
import esgen.testing
from esgen import GraphError
from support import ROOT
from support.native import build_program, compile_objects, generate, run

MANUAL = sorted([*ROOT.glob("docs/*.md"), *ROOT.glob("docs/reference/*.md")])
PAGES = [*sorted(ROOT.glob("*.md")), *MANUAL, *sorted(ROOT.glob("docs/guide/*.md"))]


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


def test_python_samples_and_the_example_pass_satisfy_mypy(tmp_path):
    for number, page in enumerate(PAGES):
        (tmp_path / f"page_{number}.py").write_text("\n".join(samples(page, "python")))
    example = ROOT / "examples/fusion_pass/rms_norm.py"
    run(sys.executable, "-m", "mypy", "--check-untyped-defs", ".", example, cwd=tmp_path)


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
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in MANUAL if f"({page.relative_to(ROOT)})" not in readme] == []


def test_the_readme_s_mistake_is_reported_as_it_says():
    for page in ROOT.glob("README*.md"):
        [program], message = samples(page, "python"), samples(page, "text")[0]
        with pytest.raises(GraphError) as refusal:
            exec(program.replace("(4, 8)", "(5, 8)"), {})
        assert f"GraphError: {refusal.value}\n" == message


def test_the_chinese_readme_has_the_commands_that_ci_runs():
    assert samples(ROOT / "README.zh.md", "sh") == samples(ROOT / "README.md", "sh")


def public_members():
    for module in (
        esgen,
        esgen.acl,
        esgen.checking,
        esgen.onnx,
        esgen.passes,
        esgen.pytorch,
        esgen.singleop,
        esgen.testing,
    ):
        for name in module.__all__:
            owner = getattr(module, name)
            if inspect.isclass(owner) or inspect.isfunction(owner):
                yield f"{module.__name__}.{name}", owner
            for key, member in vars(owner).items() if inspect.isclass(owner) else ():
                member = getattr(member, "__func__", member)
                if not key.startswith("_") and (inspect.isfunction(member) or isinstance(member, property)):
                    yield f"{module.__name__}.{name}.{key}", member


def test_every_public_class_and_method_has_a_docstring():
    made_up = re.compile(r"(\w+\(.*\)|An enumeration\.)?")  # By dataclass, NamedTuple and Enum.
    assert [name for name, member in public_members() if made_up.fullmatch(member.__doc__ or "")] == []
