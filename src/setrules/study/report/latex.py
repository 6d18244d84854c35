"""The report's tables as LaTeX."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from setrules.base.text import latex_safe
from setrules.base.text_table import TextTable

_PACKAGES = r"% Needs \usepackage{booktabs,graphicx}"
_POINTS_PER_INCH = 72.27
_WIDEST_COLUMN = 4.0  # inches, of a page with two columns
_BETWEEN_COLUMNS = 0.25
_LINES_OF_PAGE = 70
_PADDING = 2.5  # points on each side of a cell
_CHARACTER_POINTS = (
    dict.fromkeys(".,:;il", 2.4)
    | dict.fromkeys(" ()-_fjrst", 3.3)
    | dict.fromkeys("+±<%mw\N{MINUS SIGN}ABCDEFGHKLMNOPQRSTUVWXYZ", 6.7)
)


def latex(name: str, tables: Mapping[Any, TextTable], display_names: Mapping[str, str]) -> str:
    """Each table has the label tab:NAME, followed by its key if it has one: tab:cells-dna-svm."""
    text = _PACKAGES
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

    return replace(
        table,
        caption=shown(table.caption),
        headings=list(map(shown, table.headings)),
        rows=[[names.get(text, text) for text in row] for row in table.rows],
    )


def _latex_table(table: TextTable, label: str) -> str:
    lines = [
        r"\begin{table}[htbp]",
        r"\centering\small",
        rf"\caption{{{latex_safe(table.caption)}}}",
        rf"\label{{{label}}}",
        *_within_line(_tabular(table)),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def fitted_float(name: str, table: TextTable, inches: float, emphasised: Collection[str]) -> str:
    """One float in 8-point type that is at most so many inches wide.

    Columns that do not fit continue in a block below. If the blocks would overflow a page, the
    float spans both columns, and only if that fails too is it scaled down.
    """
    spans_columns = inches > _WIDEST_COLUMN
    blocks = _blocks(table, inches, emphasised)
    if _lines(blocks) > _LINES_OF_PAGE and not spans_columns:
        spans_columns = True
        inches = 2 * inches + _BETWEEN_COLUMNS
        blocks = _blocks(table, inches, emphasised)
    if len(blocks) == 1 or _lines(blocks) > _LINES_OF_PAGE:
        blocks = [table]
        body = _within_line(_tabular(table, emphasised))
    else:
        body = []
        for block in blocks:
            body += [*_tabular(block, emphasised, inches), r"\par\smallskip"]
    environment = "table*" if spans_columns else "table"
    leading = 8 if _lines(blocks) > 0.8 * _LINES_OF_PAGE else 9.5
    lines = [
        _PACKAGES,
        rf"\begin{{{environment}}}[tp]",
        rf"\caption{{{latex_safe(table.caption)}}}",
        rf"\label{{tab:{name.replace('_', '-')}}}",
        rf"\smallskip\centering\fontsize{{8}}{{{leading}}}\selectfont",
        rf"\setlength{{\tabcolsep}}{{{_PADDING}pt}}",
        *body,
        rf"\end{{{environment}}}",
    ]
    return "\n".join(lines) + "\n"


def _blocks(table: TextTable, inches: float, emphasised: Collection[str]) -> list[TextTable]:
    """Tables with the same first column, each with as many of the others as fit."""
    widths = [_points(name, name in emphasised) for name in table.names]
    for i, row in enumerate(table.rows):
        for j, text in enumerate([] if is_heading(row) else row):
            widths[j] = max(widths[j], _points(text, (i, j) in table.bold))
    room = inches * _POINTS_PER_INCH - widths[0]
    parts: list[list[int]] = [[]]
    for column in range(1, len(widths)):
        if parts[-1] and sum(widths[j] for j in [*parts[-1], column]) > room:
            parts.append([])
        parts[-1].append(column)
    return [_with_columns(table, [0, *part]) for part in parts]


def _with_columns(table: TextTable, columns: list[int]) -> TextTable:
    return replace(
        table,
        headings=[table.headings[j] for j in columns],
        rows=[[row[j] for j in columns] for row in table.rows],
        bold=[(i, columns.index(j)) for i, j in table.bold if j in columns],
    )


def _lines(blocks: list[TextTable]) -> int:
    return sum(len(block.rows) + 3 for block in blocks)


def _points(text: str, is_bold: bool) -> float:
    """About how wide a cell is in 8-point Computer Modern, which is wider than Times."""
    width = sum(_CHARACTER_POINTS.get(character, 4.35) for character in text)
    return 2 * _PADDING + (1.15 * width if is_bold else width)


def is_heading(row: list[str]) -> bool:
    """Whether a row only heads the rows below it."""
    return len(row) > 1 and bool(row[0]) and not any(row[1:])


def _within_line(lines: list[str]) -> list[str]:
    return [r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%", *lines, "}"]


def _tabular(
    table: TextTable, emphasised: Collection[str] = (), inches: float | None = None
) -> list[str]:
    """`emphasised` headings are bold. With `inches`, the table is stretched to that width."""

    def cell(text: str, is_bold: bool) -> str:
        return rf"\textbf{{{latex_safe(text)}}}" if is_bold else latex_safe(text)

    labels = "l" * table.labels
    values = "r" * (len(table.headings) - table.labels)
    if inches:
        begin = rf"\begin{{tabular*}}{{{inches:g}in}}{{{labels}@{{\extracolsep{{\fill}}}}{values}}}"
        end = r"\end{tabular*}"
    else:
        begin = rf"\begin{{tabular}}{{{labels}{values}}}"
        end = r"\end{tabular}%"
    lines = [begin, r"\toprule", *_group_headings(table)]
    lines.append(" & ".join(cell(name, name in emphasised) for name in table.names) + r" \\")
    lines.append(r"\midrule")
    for i, row in enumerate(table.rows):
        if is_heading(row):
            heading = rf"\textit{{{latex_safe(row[0])}}}"
            lines.append(rf"\midrule\multicolumn{{{len(row)}}}{{l}}{{{heading}}} \\")
        else:
            cells = [cell(text, (i, j) in table.bold) for j, text in enumerate(row)]
            lines.append(" & ".join(cells) + r" \\")
    return [*lines, r"\bottomrule", end]


def _group_headings(table: TextTable) -> list[str]:
    headings = []
    rules = ""
    start = 1
    for name, width in table.groups:
        headings.append(rf"\multicolumn{{{width}}}{{c}}{{{latex_safe(name)}}}")
        if name:
            rules += rf"\cmidrule(lr){{{start}-{start + width - 1}}}"
        start += width
    return [" & ".join(headings) + rf" \\ {rules}"] if rules else []
