"""The measured figures of the README and the manual.

A page marks each as `<!--=name-->figure<!--/-->`. Every module here but `markdown` has a function
`values(tables)`, which gives the text for some of those names.
"""

import pkgutil
import re
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

from setrules.study.report.verdicts import Tables

CHECKOUT = Path(__file__).parents[2]
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
MARK = re.compile(r"<!--=(\w+)-->.*?<!--/-->", re.DOTALL)


def all_values(tables: Tables) -> dict[str, str]:
    values: dict[str, str] = {}
    for module in pkgutil.iter_modules(__path__):
        if module.name != "markdown":
            values |= import_module(f"{__name__}.{module.name}").values(tables)
    return values


def renewed(page: str, values: Mapping[str, str]) -> str:
    """The page with the current text between each pair of marks."""

    def marked(match: re.Match[str]) -> str:
        text = str(values[match[1]])
        if "\n" in text:  # Markdown needs blank lines around a table
            text = f"\n\n{text.strip()}\n\n"
        return f"<!--={match[1]}-->{text}<!--/-->"

    return MARK.sub(marked, page)
