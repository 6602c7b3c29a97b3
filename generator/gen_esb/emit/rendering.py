"""Renders the generator's templates."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from jinja2 import Template

from gen_esb import templating
from gen_esb.output import NOTICE

_ENVIRONMENT = templating.environment(Path(__file__).parents[1] / "templates")
_ENVIRONMENT.globals["notice"] = NOTICE


@cache
def _template(name: str) -> Template:
    template = _ENVIRONMENT.get_template(name)
    template.globals = dict(template.globals)  # Each rendering copies them, which is slow for Jinja's ChainMap.
    return template


def render(template: str, /, **values: object) -> str:
    """Renders `templates/<template>`, which can also use `notice`, the line that marks a file as generated."""
    return _template(template).render(values)
