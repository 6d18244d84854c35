"""Choosing a rule's operating point (Le Capitaine 2014, sections 2 and 5.2)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from setrules.base.arrays import Bools, Floats
from setrules.base.errors import InputError
from setrules.curves.exact import Curve, normalised
from setrules.curves.scored_rows import ScoredRows
from setrules.rules.rule import Rule


@dataclass(frozen=True)
class Cut:
    """Keeps the scores above `threshold`, and those equal to it in a share `ties_kept` of the rows.

    A share of 0 is the strict form of eq. (24), and 1 is the form that a guarantee needs. Both
    fields are numbers, or arrays with one entry per class.
    """

    threshold: float | Floats
    ties_kept: float | Floats = 0.0

    def keeps(self, scores: Floats, tie_draws: Floats | None = None) -> Bools:
        """Mark the selected scores (n, c). A share between 0 and 1 needs one draw per row."""
        return scores >= self.lowest(tie_draws)

    def lowest(self, tie_draws: Floats | None = None) -> Floats:
        """The lowest score that is kept, or NaN for none, in a table that broadcasts to (n, c)."""
        t = np.atleast_2d(np.float64(self.threshold))
        above = np.where(t < np.inf, np.nextafter(t, np.inf), np.nan)
        draws = 1.0 if tie_draws is None else tie_draws[:, None]
        return np.where(draws <= self.ties_kept, t, above)

    def for_rows(self, by: NDArray[np.str_] | None) -> "Cut":
        return self

    @property
    def strict_threshold(self) -> float:
        """For one threshold and no random ties, the t at which `scores > t` gives the same sets."""
        return float(np.nextafter(self.threshold, -np.inf) if self.ties_kept else self.threshold)


@dataclass(frozen=True)
class SubgroupCuts:
    """A cut for each subgroup (Vovk 2012). Any other subgroup gets every class."""

    cuts: Mapping[str, Cut]

    def for_rows(self, by: NDArray[np.str_] | None) -> Cut:
        """One cut whose fields have a row for each row."""
        assert by is not None
        names, name_of = np.unique(by, return_inverse=True)
        cuts = [self.cuts.get(name, EVERY_CLASS) for name in names.tolist()]
        fields = np.broadcast_arrays(
            *(np.atleast_1d(x) for cut in cuts for x in vars(cut).values())
        )
        return Cut(np.array(fields[::2])[name_of], np.array(fields[1::2])[name_of])


EVERY_CLASS = Cut(-np.inf, 1.0)


def as_fraction(number: float) -> Fraction:
    """The fraction that a user meant: 9/10 for 0.9, and 3/10 for 1 - 0.7."""
    return Fraction(str(number)).limit_denominator(10**12)


def cost_threshold(rule: Rule, error: float, selection: float, correct: float = 0.0) -> float:
    """The threshold for the costs of an error, of each selected class, and of a correct answer.

    For `chow`, `selection` is the cost of a rejection. For true posteriors, the cost is then the
    least for `chow` (Prop. 1), for `ha` among non-empty sets (Prop. 2) and for `lac` among all.
    """
    if not np.isfinite([error, selection, correct]).all():
        raise InputError(f"Costs must be finite numbers, not {error}, {selection}, {correct}.")
    if error <= correct:
        raise InputError(
            f"An error ({error:g}) must cost more than a correct answer ({correct:g})."
        )
    if rule.minimises == "rejections":
        if selection < correct:
            raise InputError(
                f"A rejection ({selection:g}) cannot cost less than a correct answer ({correct:g})."
            )
        return (selection - correct) / (error - correct)  # Prop. 1
    if selection < 0:
        raise InputError(f"The cost of a selected class cannot be negative, as {selection:g} is.")
    return selection / (error - correct)  # eq. (12)


def mean_size_cut(scores: Floats, mean_size: float, break_ties: bool = False) -> Cut:
    """The cut for the largest sets whose mean size, over scores (n, c), is at most `mean_size`.

    With `break_ties`, a share of the ties at the cut makes up what is missing, on average.
    """
    n, c = scores.shape
    least = np.count_nonzero(scores == np.inf) / n
    if not (least <= mean_size <= c and mean_size > 0):
        start = "1, as this rule always keeps the top class," if least else "above 0"
        raise InputError(f"The mean size must be from {start} to {c}, not {mean_size:g}.")
    budget = math.floor(as_fraction(mean_size) * n)
    if budget == scores.size:
        return Cut(-np.inf)
    first_left_out = scores.size - budget - 1
    threshold = float(np.partition(scores, first_left_out, axis=None)[first_left_out])
    if not break_ties:
        return Cut(threshold)
    missing = budget - np.count_nonzero(scores > threshold)
    return Cut(threshold, float(missing / np.count_nonzero(scores == threshold)))


def best_tradeoff_cut(rows: ScoredRows) -> Cut:
    """The point of the curve that lies highest above the chord from (1, C0) to (c, 1).

    Section 5.2 refers to the operating points of ROC curves; this is Youden's index on the
    normalised curve. Of equally good points it takes the one with the smallest sets.
    """
    curve = Curve(rows)
    if curve.accuracy == 1:  # nothing to trade: the smallest sets that cover every row
        return Cut(float(rows.true_scores.min()), 1.0)
    levels = np.unique(np.r_[rows.true_scores, np.inf])[::-1]
    just_below = np.nextafter(levels, -np.inf)
    sizes = curve.mean_size_at(just_below)
    gain = normalised(curve.coverage_at(just_below), curve.accuracy)
    height = gain - (sizes - 1) / (curve.n_classes - 1)
    if not (sizes >= 1).any():
        return mean_size_cut(rows.scores, 1.0)
    return Cut(float(levels[np.argmax(np.where(sizes >= 1, height, -np.inf))]), 1.0)
