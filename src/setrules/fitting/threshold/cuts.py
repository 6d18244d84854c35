"""Choosing a rule's operating point (Le Capitaine 2014, sections 2 and 5.2)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np

from setrules.base.arrays import Bools, Floats, Texts, numbered
from setrules.base.errors import InputError
from setrules.curves.exact import Curve, normalised
from setrules.curves.metrics import Sets
from setrules.curves.scored_rows import ScoredRows
from setrules.rules.rule import Rule

_STRIDE = 1009  # the fractional part of a whole multiple of a uniform draw is uniform again


@dataclass(frozen=True)
class Cut:
    """Keeps the scores above `threshold`, and those equal to it in a share `ties_kept` of the rows.

    A share of 0 is the strict form of eq. (24), and 1 is the form that a guarantee needs.
    An exact cut lies between two ranks: a share `higher_share` of the rows use `higher_threshold`
    and `higher_ties_kept` instead. `offset` turns a row's draw into the one that decides this.
    Each field is a number, or an array with one entry per class.
    """

    threshold: float | Floats
    ties_kept: float | Floats = 0.0
    higher_threshold: float | Floats = np.inf
    higher_ties_kept: float | Floats = 1.0
    higher_share: float | Floats = 0.0
    offset: float | Floats = 0.0

    @classmethod
    def above(cls, threshold: float | Floats) -> "Cut":
        """Keeps the scores above the threshold. No threshold drops a forced top class."""
        ties_kept = np.where(np.isinf(threshold), 1.0, 0.0)
        return cls(threshold, ties_kept if np.ndim(threshold) else float(ties_kept))

    @classmethod
    def stacked(cls, cuts: Sequence["Cut"], shape: tuple[int, ...] = ()) -> "Cut":
        """One cut whose fields have an entry of this shape for each of the cuts."""
        columns = {name: np.empty((len(cuts), *shape)) for name in vars(EVERY_CLASS)}
        for position, cut in enumerate(cuts):
            for name, value in vars(cut).items():
                columns[name][position] = value
        return cls(**columns)

    @property
    def mixes_ranks(self) -> bool:
        return bool(np.count_nonzero(self.higher_share))

    @property
    def is_random(self) -> bool:
        """Whether it needs a draw for each row."""
        return self.mixes_ranks or bool(np.count_nonzero(self.ties_kept % 1))

    def keeps(self, scores: Floats, draws: Floats | None = None) -> Bools:
        """Mark the selected scores (n, c). A random cut needs one draw per row."""
        return scores >= self.lowest(draws)

    def lowest(self, draws: Floats | None = None) -> Floats:
        """The lowest score that is kept, or NaN for none, in a table that broadcasts to (n, c)."""
        if draws is None:
            return _lowest_kept(self.threshold, self.ties_kept, 1.0)
        column = draws[:, None]
        lowest = _lowest_kept(self.threshold, self.ties_kept, column)
        if not self.mixes_ranks:
            return lowest
        higher = _lowest_kept(self.higher_threshold, self.higher_ties_kept, column)
        second_draws = (_STRIDE * column + self.offset) % 1
        return np.where(second_draws < self.higher_share, higher, lowest)

    def for_rows(self, by: Texts | None) -> "Cut":
        """As `SubgroupCuts.for_rows`. One cut serves every row."""
        return self

    @property
    def strictest(self) -> "Cut":
        """The cut that keeps only what this one keeps at every draw."""
        mixes = np.greater(self.higher_share, 0)
        highest = np.where(mixes, self.higher_threshold, self.threshold)
        return Cut.above(highest)

    @property
    def strict_threshold(self) -> Any:
        """The t for which `scores > t` keeps every class that this cut may keep."""
        keeps_ties = np.greater(self.ties_kept, 0)
        strict = np.where(keeps_ties, np.nextafter(self.threshold, -np.inf), self.threshold)
        return strict if strict.ndim else float(strict)

    @property
    def public_threshold(self) -> Any:
        """`strict_threshold`, except that infinity stays: `above` keeps its ties in any case."""
        shown = np.where(np.isinf(self.threshold), self.threshold, self.strict_threshold)
        return shown if shown.ndim else float(shown)


def _lowest_kept(
    threshold: float | Floats, ties_kept: float | Floats, draws: float | Floats
) -> Floats:
    """The threshold where the draw keeps ties, and else the next number up: NaN above infinity."""
    with_ties = np.atleast_2d(np.float64(threshold))
    with np.errstate(over="ignore"):
        without_ties = np.where(with_ties < np.inf, np.nextafter(with_ties, np.inf), np.nan)
    return np.where(draws <= ties_kept, with_ties, without_ties)


EVERY_CLASS = Cut(-np.inf, ties_kept=1.0)


@dataclass(frozen=True)
class SubgroupCuts:
    """A cut for each subgroup (Vovk 2012). Any other subgroup gets every class."""

    cuts: Mapping[str, Cut]

    @property
    def mixes_ranks(self) -> bool:
        return any(cut.mixes_ranks for cut in self.cuts.values())

    @property
    def is_random(self) -> bool:
        return any(cut.is_random for cut in self.cuts.values())

    @property
    def public_threshold(self) -> dict[str, Any]:
        return {name: cut.public_threshold for name, cut in self.cuts.items()}

    def for_rows(self, by: Texts | None) -> Cut:
        """One cut whose fields have a row for each row."""
        assert by is not None
        names, name_of_row = numbered(by)
        cuts = [self.cuts.get(name, EVERY_CLASS) for name in names]
        if len(cuts) == 1:
            return cuts[0]
        width = max(np.size(cut.threshold) for cut in cuts)
        stacked = Cut.stacked(cuts, (width,))
        # Without a higher rank its fields are never read, and need not be spread over the rows.
        used = vars(stacked) if stacked.mixes_ranks else ("threshold", "ties_kept")
        return Cut(**{name: getattr(stacked, name)[name_of_row] for name in used})


@lru_cache(typed=True)
def as_fraction(number: float) -> Fraction:
    """The fraction that a user meant: 9/10 for 0.9, and 3/10 for 1 - 0.7."""
    return Fraction(str(number)).limit_denominator(10**12)


def cost_threshold(rule: Rule, error: float, selection: float, correct: float = 0.0) -> float:
    """The threshold for the costs of an error, of each selected class, and of a correct answer.

    For `chow`, `selection` is the cost of a rejection. For true posteriors, the cost is then the
    least for `chow` (Prop. 1), for `ha` among non-empty sets (Prop. 2) and for `lac` among all.
    """
    if not rule.minimises:
        raise InputError(
            f"Costs set the threshold of ha, lac and chow. The scores of {rule.name} are on "
            "another scale, where that formula means nothing. Use one of those rules, or give a "
            "mean size or a coverage."
        )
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


def costs_of_rows(
    sets: Sets, n_classes: int, rule: Rule, error: float, selection: float, correct: float = 0.0
) -> Floats:
    """What each row's set costs, with the costs of `cost_threshold`."""
    outcomes = np.where(sets.covered, correct, error)
    if rule.minimises == "rejections":
        return np.where(sets.sizes == n_classes, selection, outcomes)
    return outcomes + selection * sets.sizes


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
    tied = np.count_nonzero(scores == threshold)
    return Cut(threshold, ties_kept=float(missing / tied))


def best_tradeoff_cut(rows: ScoredRows) -> Cut:
    """The point of the curve that lies highest above the chord from (1, C0) to (c, 1).

    Section 5.2 refers to the operating points of ROC curves; this is Youden's index on the
    normalised curve. Of equally good points it takes the one with the smallest sets.
    """
    curve = Curve(rows)
    if curve.accuracy == 1:  # nothing to trade: the smallest sets that cover every row
        return Cut(float(rows.true_scores.min()), ties_kept=1.0)
    levels = np.unique(np.r_[rows.true_scores, np.inf])[::-1]
    thresholds = np.nextafter(levels, -np.inf)  # each keeps the scores at its level
    sizes = curve.mean_size_at(thresholds)
    if not (sizes >= 1).any():
        return mean_size_cut(rows.scores, 1.0)
    # With both axes scaled to run from 0 to 1, the chord is the diagonal.
    scaled_coverages = normalised(curve.coverage_at(thresholds), curve.accuracy)
    scaled_sizes = (sizes - 1) / (curve.n_classes - 1)
    heights = np.where(sizes >= 1, scaled_coverages - scaled_sizes, -np.inf)
    return Cut(float(levels[heights.argmax()]), ties_kept=1.0)
