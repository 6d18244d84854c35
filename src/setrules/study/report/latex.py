"""The report's tables as LaTeX."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from setrules.base.text import latex_safe
from setrules.base.text_table import TextTable


def latex(name: str, tables: Mapping[Any, TextTable], display_names: Mapping[str, str]) -> str:
    """Each table has the label tab:NAME, followed by its key if it has one: tab:cells-dna-svm."""
    text = "% Needs \\usepackage{booktabs,graphicx}"
    labels: set[str] = set()
    for key, table in tables.items():
        words = re.findall("[a-z0-9]+", f"{name} {key or ''}".lower())
        label = "-".join(["tab:" + words[0], *words[1:]])
        if label in labels:  # users' names may differ only in what a label cannot hold
            label += f"-{len(labels)}"
        labels.add(label)
        text += "\n" + _latex_table(_with_names(table, display_names), label)
    return text


def _with_names(table: TextTable, names: Mapping[str, str]) -> TextTable:
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w-])({longest_first})(?![\w-])")

    def shown(text: str) -> str:
        return pattern.sub(lambda found: names.get(found[0], found[0]), text)

    def cell(text: str) -> str:
        """A method of the benchmark is a rule's name with suffixes, such as ha+auto."""
        name, *suffixes = text.partition("+")
        return names.get(text, names.get(name, name) + "".join(suffixes))

    return replace(
        table,
        caption=shown(table.caption),
        headings=list(map(shown, table.headings)),
        rows=[list(map(cell, row)) for row in table.rows],
    )


def _latex_table(table: TextTable, label: str) -> str:
    head, rules, start = [], "", 1
    for name, width in table.groups:
        head.append(rf"\multicolumn{{{width}}}{{c}}{{{latex_safe(name)}}}")
        rules += rf"\cmidrule(lr){{{start}-{start + width - 1}}}" if name else ""
        start += width
    cells = [list(map(latex_safe, row)) for row in table.rows]
    for i, j in table.bold:
        cells[i][j] = rf"\textbf{{{cells[i][j]}}}"
    alignment = "l" * table.labels + "r" * (len(table.headings) - table.labels)
    lines = [
        r"\begin{table}[htbp]",
        r"\centering\small",
        rf"\caption{{{latex_safe(table.caption)}}}",
        rf"\label{{{label}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        *([" & ".join(head) + rf" \\ {rules}"] if head else []),
        " & ".join(map(latex_safe, table.names)) + r" \\",
        r"\midrule",
        *(" & ".join(row) + r" \\" for row in cells),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
