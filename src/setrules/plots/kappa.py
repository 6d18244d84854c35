"""Kappa against the kernel width, as in Figures 2 to 4 of Jrad et al. (2008)."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from setrules.base.arrays import first_least
from setrules.base.wording import in_symbols


def draw_kappa(axes: Axes, sigmas: ArrayLike, kappas: ArrayLike, *form: str, **line: Any) -> None:
    """Draw one curve, with a ring at its minimum. `form` and `line` go to `Axes.plot`."""
    x, y = np.asarray(sigmas), np.asarray(kappas)
    (drawn,) = axes.plot(x, y, *form, **line)
    axes.plot(x[first_least(y)], y.min(), "o", ms=9, mfc="none", mec=drawn.get_color(), zorder=3)
    axes.set_xlabel(in_symbols("kernel width sigma"))
    axes.grid(visible=True)
