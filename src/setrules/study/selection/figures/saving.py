"""Drawing a figure only if its data or its code has changed."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from setrules.plots.style import save_figure
from setrules.study.runner.kept import Kept


def save_drawing(kept: Kept, path: Path, draw: Callable[..., Figure], *data: Any) -> None:
    """Save `draw(*data)`. A local function is refused, since it could hold further data."""
    files = [path, path.with_suffix(".pdf")]
    kept.files(lambda: save_figure(draw(*data), path), files, draw, data)
