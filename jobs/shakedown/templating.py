"""Jinja, set up for configuration files and scripts."""

import shlex
from functools import cache
from pathlib import Path
from typing import Any

import jinja2


@cache
def _environment(directory: Path) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(directory),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["quote"] = lambda value: shlex.quote(str(value))
    return environment


def render(template: Path, **values: Any) -> str:
    return _environment(template.parent).get_template(template.name).render(values)
