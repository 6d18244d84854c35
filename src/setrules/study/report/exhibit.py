"""A table of text, which the page shows as HTML and which is also saved as LaTeX."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby

from setrules.base.text import latex_safe
from setrules.base.wording import UNDEFINED, percent


@dataclass(frozen=True)
class Exhibit:
    """The first `labels` columns name a row. A heading "Group|name" stands under its group."""

    caption: str
    headings: list[str]
    rows: list[list[str]]
    labels: int = 1
    bold: set[tuple[int, int]] = field(default_factory=set)
    grouped: bool = False

    @property
    def groups(self) -> list[tuple[str, int]]:
        """Each group's name and number of columns; empty if the headings have no groups."""
        names = (heading.rpartition("|")[0] for heading in self.headings)
        return [(name, len(list(run))) for name, run in groupby(names)] if self.grouped else []

    @property
    def names(self) -> list[str]:
        return [text.rpartition("|")[2] if self.grouped else text for text in self.headings]


def with_interval(value: float, low: float, high: float, decimals: int = 1) -> str:
    """A fraction and its interval, in percent."""
    text, ends = percent(value, decimals), (percent(low, decimals), percent(high, decimals))
    return text if UNDEFINED in (text, *ends) else f"{text} ({ends[0]}, {ends[1]})"


def latex(exhibits: Iterable[Exhibit]) -> str:
    return "% Needs \\usepackage{booktabs,graphicx}\n" + "\n".join(map(_latex_table, exhibits))


def _latex_table(exhibit: Exhibit) -> str:
    head, rules, start = [], "", 1
    for name, width in exhibit.groups:
        head.append(rf"\multicolumn{{{width}}}{{c}}{{{latex_safe(name)}}}")
        rules += rf"\cmidrule(lr){{{start}-{start + width - 1}}}" if name else ""
        start += width
    body = [
        " & ".join(
            rf"\textbf{{{latex_safe(text)}}}" if (i, j) in exhibit.bold else latex_safe(text)
            for j, text in enumerate(row)
        )
        + r" \\"
        for i, row in enumerate(exhibit.rows)
    ]
    alignment = "l" * exhibit.labels + "r" * (len(exhibit.headings) - exhibit.labels)
    lines = [
        r"\begin{table}[htbp]",
        r"\centering\small",
        rf"\caption{{{latex_safe(exhibit.caption)}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        *([" & ".join(head) + rf" \\ {rules}"] if head else []),
        " & ".join(map(latex_safe, exhibit.names)) + r" \\",
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
