"""Keeping users' names as text in formats that would otherwise interpret them."""

import re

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


def latex_safe(text: str) -> str:
    return text.translate(_LATEX)
