"""The report's tables as LaTeX."""

from collections.abc import Iterable

from setrules.base.text import latex_safe
from setrules.base.text_table import TextTable


def latex(tables: Iterable[TextTable]) -> str:
    return "% Needs \\usepackage{booktabs,graphicx}\n" + "\n".join(map(_latex_table, tables))


def _latex_table(table: TextTable) -> str:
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
