"""Numbers and lists as they read in a sentence or a table."""

import math
import re
from collections.abc import Iterable
from unicodedata import lookup

UNDEFINED = "n/a"


def number(value: float, decimals: int = 2, signed: bool = False) -> str:
    if math.isnan(value):
        return UNDEFINED
    rounded = round(value, decimals) + 0.0
    text = f"{rounded:{'+' if signed and rounded else ''}.{decimals}f}"
    return text.replace("inf", "∞").replace("-", "\N{MINUS SIGN}")


def percent(fraction: float, decimals: int = 1, signed: bool = False) -> str:
    """A fraction in percent, without the sign %."""
    return number(100 * fraction, decimals, signed)


def p_value(p: float) -> str:
    if math.isnan(p):
        return UNDEFINED
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def p_is(p: float) -> str:
    text = p_value(p)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def in_symbols(text: str) -> str:
    """With Greek letters and minus signs, as the tables have them."""
    letters = re.sub(r"\b(kappa|mu|sigma)\b", lambda m: lookup(f"GREEK SMALL LETTER {m[0]}"), text)
    return re.sub(r"(?<!\w)-(?=\d)", "\N{MINUS SIGN}", letters)


def listed(items: Iterable[object]) -> str:
    """a, b and c."""
    *most, last = [str(item) for item in items] or ["none"]
    return f"{', '.join(most)} and {last}" if most else last


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
