"""For MkDocs: the README is the site's first page, and links to source files become plain text."""

import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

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

    return _LINK.sub(relink, markdown)
