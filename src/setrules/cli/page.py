"""Self-contained pages, whose templates extend the frame `page.html.j2`."""

from typing import Any

from jinja2 import PackageLoader

import setrules
from setrules.base.pages import page_environment


def render(template: str, **content: Any) -> str:
    """The frame needs `classes` and `sections`, which are text tables."""
    environment = page_environment(PackageLoader("setrules.cli", "."))
    page = environment.get_template(template).render(version=setrules.__version__, **content)
    return page.encode(errors="replace").decode()  # a file's name need not be Unicode
