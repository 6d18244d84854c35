"""Numbers and lists as they read in a sentence or a table."""

import math
import re
from collections.abc import Iterable
from unicodedata import lookup

UNDEFINED = "n/a"


def number(value: float | None, decimals: int = 2, signed: bool = False) -> str:
    if value is None or math.isnan(value):
        return UNDEFINED
    rounded = round(value, decimals) + 0.0  # adding 0 turns -0.0 into 0.0
    text = f"{rounded:{'+' if signed and rounded else ''}.{decimals}f}"
    return text.replace("inf", "∞").replace("-", "\N{MINUS SIGN}")


def percent(fraction: float | None, decimals: int = 1, signed: bool = False) -> str:
    """A measured fraction in percent, without the sign %."""
    return UNDEFINED if fraction is None else number(100 * fraction, decimals, signed)


def stated_percent(level: float) -> str:
    """A level or limit that someone chose, with all its digits and the sign: 95%, 99.95%."""
    return f"{100 * level:.12g}%"


def with_interval(value: float, low: float, high: float, decimals: int = 1) -> str:
    """A fraction and its interval, in percent."""
    text, ends = percent(value, decimals), (percent(low, decimals), percent(high, decimals))
    return text if UNDEFINED in (text, *ends) else f"{text} ({ends[0]}, {ends[1]})"


def p_value(p: float, decimals: int = 3) -> str:
    least = 10**-decimals
    return f"< {least:.{decimals}f}" if p < least else number(p, decimals)


def p_is(p: float, decimals: int = 3) -> str:
    text = p_value(p, decimals)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def in_symbols(text: str) -> str:
    """With Greek letters and minus signs, as the tables have them."""
    letters = re.sub(r"\b(kappa|mu|sigma)\b", lambda m: lookup(f"GREEK SMALL LETTER {m[0]}"), text)
    return re.sub(r"(?<!\w)-(?=\d)", "\N{MINUS SIGN}", letters)


def printable(text: str) -> str:
    """With control characters escaped: names from a file must not steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


def listed(items: Iterable[object]) -> str:
    """a, b and c."""
    *most, last = [str(item) for item in items] or ["none"]
    return f"{', '.join(most)} and {last}" if most else last


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
