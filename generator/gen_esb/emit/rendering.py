"""Renders the generator's templates."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from jinja2 import Template

from gen_esb import templating
from gen_esb.output import NOTICE

_ENVIRONMENT = templating.environment(Path(__file__).parents[1] / "templates")


@cache
def _template(name: str) -> Template:
    template = _ENVIRONMENT.get_template(name)
    template.globals = {}  # Each rendering lists them, which is slow for Jinja's ChainMap.
    return template


def render(template: str, /, **values: object) -> str:
    """Renders `templates/<template>`, which can also use `notice`, the line that marks a file as generated."""
    compiled = _template(template)
    values["notice"] = NOTICE
    # `Template.render` copies the values twice, which counts over thousands of small files.
    return "".join(compiled.root_render_func(compiled.new_context(values, shared=True)))
