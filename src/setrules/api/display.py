"""A display class in the manner of scikit-learn's."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from setrules.api.functions import curve
from setrules.plots.display import draw_curve
from setrules.plots.style import styled
from setrules.rules.registry import RuleLike, resolve_rule


class CurveDisplay:
    """A curve of coverage against mean set size (Le Capitaine 2014, Fig. 6).

    Parameters
    ----------
    mean_sizes, coverages : arrays of shape (k,)
        The curve's corners, as in `Curve.points`.
    name : str
        The rule's name, which also sets its colour.
    nauc : float, optional
        The area, for the legend.

    Attributes
    ----------
    line_, ax_, figure_
        Matplotlib's objects, after `plot`.

    Examples
    --------
    >>> import setrules
    >>> p = [[0.7, 0.2, 0.1], [0.5, 0.4, 0.1], [0.45, 0.3, 0.25], [0.6, 0.25, 0.15]]
    >>> ha = setrules.CurveDisplay.from_predictions(p, [0, 1, 2, 1], "ha")
    >>> topk = setrules.CurveDisplay.from_predictions(p, [0, 1, 2, 1], "topk", ax=ha.ax_)
    >>> topk.line_.get_label()
    'topk (nAUC 58.3%)'
    """

    def __init__(
        self, mean_sizes: ArrayLike, coverages: ArrayLike, *, name: str, nauc: float | None = None
    ) -> None:
        self.mean_sizes, self.coverages = np.asarray(mean_sizes), np.asarray(coverages)
        self.name, self.nauc = name, nauc

    @classmethod
    def from_predictions(
        cls,
        probabilities: ArrayLike,
        labels: ArrayLike,
        rule: RuleLike = "ha",
        *,
        classes: Iterable[Hashable] | None = None,
        parameters: Mapping[str, float] | None = None,
        seed: int = 0,
        name: str | None = None,
        ax: Axes | None = None,
        **line: Any,
    ) -> Self:
        """Draw a rule's curve for posteriors (n, c) and labels (n,). See `curve` and `plot`."""
        found = curve(
            probabilities, labels, rule, classes=classes, parameters=parameters, seed=seed
        )
        display = cls(*found.points, name=name or resolve_rule(rule).name, nauc=found.nauc)
        return display.plot(ax, **line)

    @classmethod
    def from_estimator(
        cls, estimator: Any, X: Any, y: ArrayLike, rule: RuleLike = "ha", **options: Any
    ) -> Self:
        """Draw a rule's curve for a fitted classifier. Options are those of `from_predictions`."""
        probabilities = estimator.predict_proba(X)
        return cls.from_predictions(probabilities, y, rule, classes=estimator.classes_, **options)

    @styled()
    def plot(self, ax: Axes | None = None, **line: Any) -> Self:
        """Draw on `ax`, or on a new pyplot figure. `line` goes to `Axes.plot`."""
        if ax is None:
            import matplotlib.pyplot as plt  # only here: it picks a backend

            ax = plt.subplots(figsize=(5, 3.6))[1]
        defined = self.nauc is not None and np.isfinite(self.nauc)
        label = f"{self.name} (nAUC {self.nauc:.1%})" if defined else self.name
        self.line_ = draw_curve(ax, self.name, self.mean_sizes, self.coverages, label, **line)
        ax.legend(loc="lower right")
        self.ax_, self.figure_ = ax, ax.figure
        return self
