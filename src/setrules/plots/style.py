"""The look that all figures share."""

import re
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib.figure import Figure

from setrules.base.errors import warn
from setrules.base.storage import replacing

# Okabe and Ito's palette, and Paul Tol's muted one: both are safe for colour-blind readers.
BLUE, ORANGE, GREEN = "#0072B2", "#E69F00", "#009E73"
RED, PINK, SKY = "#D55E00", "#CC79A7", "#56B4E9"
INDIGO, WINE, OLIVE, TEAL, PURPLE = "#332288", "#882255", "#999933", "#44AA99", "#AA4499"
INK, GREY, LIGHT_GREY = "#1A1A1A", "#777777", "#DDDDDD"
PALETTE = (BLUE, ORANGE, GREEN, RED, PINK, SKY, INDIGO, WINE, OLIVE, TEAL, PURPLE)

# There are more rules than safe colours, so the line's pattern tells them apart as well.
_RULE_LOOKS = {
    "chow": (GREY, ":"),
    "topk": (GREY, "--"),
    "cr": (ORANGE, "-"),
    "aps": (ORANGE, "-"),
    "ha": (BLUE, "-"),
    "horiuchi": (PINK, "-"),
    "lc": (GREEN, "-"),
    "entropy": (SKY, "-"),
    "pe": (INK, "--"),
    "pe_star": (RED, "-"),
    "lac": (INDIGO, ":"),
    "aps_random": (OLIVE, "-"),
    "raps": (TEAL, "--"),
    "saps": (PURPLE, "-."),
    "local": (WINE, "-"),
    "knn": (WINE, ":"),
}

_SETTINGS: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "grid.color": LIGHT_GREY,
    "grid.linewidth": 0.5,
    "legend.fontsize": 8.5,
    "legend.frameon": False,
    "lines.linewidth": 1.5,
    "pdf.fonttype": 42,
    "savefig.dpi": 150,
    "text.parse_math": False,  # a "$" in a user's class name is a dollar sign
}


@contextmanager
def styled() -> Iterator[None]:
    """Draw in the shared style. As `@styled()`, it decorates a function that makes a figure."""
    with mpl.rc_context(_SETTINGS), _one_font_warning():
        yield


def rule_look(rule: str) -> dict[str, Any]:
    """Colour and line pattern of a rule, the same in every figure."""
    fallback = (PALETTE[zlib.crc32(rule.encode()) % len(PALETTE)], (0, (4, 1, 1, 1, 1, 1)))
    colour, pattern = _RULE_LOOKS.get(rule, fallback)
    return {"color": colour, "linestyle": pattern}


@contextmanager
def _one_font_warning() -> Iterator[None]:
    """Matplotlib warns of each character that the font lacks, whenever it measures or draws it."""
    lacking = r"Glyph \d+ .* missing from|Matplotlib currently does not support \w+ natively"
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", lacking)
        yield
    others = [warning for warning in caught if not re.match(lacking, str(warning.message))]
    for warning in others:
        warnings.warn_explicit(warning.message, warning.category, warning.filename, warning.lineno)
    if len(others) < len(caught):
        note = "The figures' font lacks some characters of the names, and draws boxes for them."
        warn(f"{note} The tables have the names in full.")


@styled()
def save_figure(figure: Figure, path: Path) -> None:
    """Write `path` (a .png) and the PDF beside it. Neither holds a date: the bytes are stable."""
    with replacing(path) as partial:
        figure.savefig(partial, format="png")
    # The layout is done. "none" would leave a stand-in, for which the figure is drawn twice.
    with mpl.rc_context({"figure.constrained_layout.use": False, "figure.autolayout": False}):
        figure.set_layout_engine(None)
    with replacing(path.with_suffix(".pdf")) as partial:
        figure.savefig(partial, format="pdf", metadata={"CreationDate": None})
