"""For MkDocs: the README is the site's first page, operators are listed, and links to source files become text."""

import re
import runpy
from collections import defaultdict
from pathlib import Path

import onnx
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

from gen_esb.rules.declarations import built_in_declarations
from gen_esb.rules.library import built_in_files

_ROOT = Path(__file__).parents[1]
_OUTER_PAGES = {
    "README.md": "index.md",
    "README.zh.md": "zh.md",
    "CHANGELOG.md": "changelog.md",
    "CONTRIBUTING.md": "contributing.md",
}
_LINK = re.compile(r"\[((?:[^][]|\[[^]]*\])*)\]\((?!https?:|#)([^)#\s]+)(#[^)]*)?\)")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for source, name in _OUTER_PAGES.items():
        files.append(File.generated(config, name, abs_src_path=str(_ROOT / source)))
    return files


def _operator_table() -> str:
    cases = dict(line.split() for line in (_ROOT / "tests/cpu/golden_cases.tsv").read_text().splitlines())
    declared = built_in_declarations()
    rows = ["| Family | On the CPU | With a rule only |", "|---|---|---|"]
    for file in built_in_files()[1:]:
        names = sorted(name for name in declared if declared[name].family == file.path.stem)
        running = ", ".join(f"{name} ({cases[name]})" if name in cases else name for name in names)
        rows.append(f"| {file.path.stem} | {running} | {', '.join(sorted(file.rules.keys() - declared.keys()))} |")
    return "\n".join(rows)


def _onnx_table() -> str:
    # By its path, since importing the esgen package needs a build.
    plugins = runpy.run_path(str(_ROOT / "python/esgen/convert/from_onnx/parser.py"))["PLUGIN_OPSETS"]
    groups = defaultdict(list)
    for name in sorted(schema.name for schema in onnx.defs.get_all_schemas() if not schema.domain):
        groups["any" if name == "Constant" else plugins.get(("", name), "none").replace("-", " to ")].append(name)
    rows = [f"| {opsets} | {', '.join(names)} |" for opsets, names in groups.items()]
    return "\n".join(["| Opsets | Operators |", "|---|---|", *sorted(rows, key=len, reverse=True)])


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    folder = Path(str(page.file.abs_src_path)).parent
    to_top = "../" * page.file.src_uri.count("/")

    def relink(link: re.Match[str]) -> str:
        target = (folder / link[2]).resolve()
        if not target.exists():
            return link[0]  # Code that looks like a link, or a broken one for MkDocs to report.
        if target.is_relative_to(_ROOT / "docs"):
            return f"[{link[1]}]({to_top}{target.relative_to(_ROOT / 'docs')}{link[3] or ''})"
        name = _OUTER_PAGES.get(str(target.relative_to(_ROOT)))
        return f"[{link[1]}]({to_top}{name}{link[3] or ''})" if name else link[1]

    if "<!-- operators -->" in markdown:
        markdown = markdown.replace("<!-- operators -->", _operator_table())
    if "<!-- ONNX operators -->" in markdown:
        markdown = markdown.replace("<!-- ONNX operators -->", _onnx_table())
    return _LINK.sub(relink, markdown)
