"""Self-contained pages, whose templates extend the frame `page.html.j2`."""

import base64
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

import setrules


def render(template: str, **content: Any) -> str:
    """The frame needs `classes` and `sections`, which are text tables. All text is escaped."""
    loader = PackageLoader("setrules.cli", ".")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    page = environment.get_template(template).render(version=setrules.__version__, **content)
    return page.encode(errors="replace").decode()  # a file's name need not be Unicode


def embedded(png: bytes) -> str:
    return base64.b64encode(png).decode()
