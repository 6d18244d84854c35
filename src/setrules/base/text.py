"""Keeping users' names as text in formats that would otherwise interpret them."""

import csv
import io
import re
from collections.abc import Iterable

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_LATEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After a line break, LaTeX would read these as the break's options.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "\n": " ",
        "λ": r"$\lambda$",
        "κ": r"$\kappa$",
        "μ": r"$\mu$",
        "χ": r"$\chi$",
        "²": r"$^2$",
        "±": r"$\pm$",
        "∞": r"$\infty$",
        "\N{GREEK SMALL LETTER SIGMA}": r"$\sigma$",
        "\N{MINUS SIGN}": "$-$",
    }
)


def spreadsheet_safe(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if text.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text.strip()):
        return f"'{text}"
    return text


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """The rows as CSV, each ending in a line feed."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\r\n").writerows(rows)
    return with_line_feeds(text.getvalue())


def with_line_feeds(csv_with_crlf: str) -> str:
    """End the rows of CSV with LF instead of CR LF, and leave quoted cells as they are.

    CSV is first written with CR LF because, before Python 3.13, a cell with a carriage return is
    quoted only then. Unquoted, it would be read back as two rows.
    """
    parts = csv_with_crlf.split('"')
    parts[::2] = [unquoted.replace("\r\n", "\n") for unquoted in parts[::2]]
    return '"'.join(parts)


def latex_safe(text: str) -> str:
    return text.translate(_LATEX)
