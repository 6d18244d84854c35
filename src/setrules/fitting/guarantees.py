"""Cuts with a guarantee of coverage, by split conformal calibration.

The calibration rows must be exchangeable with future rows, and unseen by the classifier and by
whatever tuned the rule. The scores may be those of any nested rule.
"""

import math
import warnings
from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
from scipy.special import betainc

from setrules.base.arrays import Floats, Ints
from setrules.base.errors import InputError, InputWarning, TooFewRows
from setrules.base.names import some_of
from setrules.base.wording import stated_percent
from setrules.fitting.cuts import Cut, as_fraction


def cut_rank(n: int, coverage: float, confidence: float | None = None) -> int:
    """The k for which the k-th largest of n true scores is the cut; n + 1 if n is too small.

    Without `confidence`, k = ceil((n + 1) coverage), in exact arithmetic. With it, k is the least
    for which the cut's coverage, which is at least Beta(k, n + 1 - k), reaches `coverage` with
    that probability. This is the binomial bound P(Binomial(n, coverage) < k) >= confidence.
    """
    check_levels(coverage, confidence)
    if confidence is None:
        return max(1, math.ceil((n + 1) * as_fraction(coverage)))
    miss = float(1 - as_fraction(coverage))
    return 1 + bisect_left(range(1, n + 1), confidence, key=lambda k: betainc(n + 1 - k, k, miss))


def rows_needed(coverage: float, confidence: float | None = None) -> int:
    """The fewest calibration rows that allow the guarantee."""
    return bisect_left(range(2**50), True, key=lambda n: cut_rank(n, coverage, confidence) <= n)


def check_levels(coverage: float, confidence: float | None = None) -> None:
    for name, level in (("coverage", coverage), ("confidence", confidence)):
        if level is not None and not 0 < level < 1:
            hint = f" For {level:g}%, write {level / 100:g}." if 1 < level < 100 else ""
            raise InputError(f"The {name} must be above 0 and below 1, not {level:g}.{hint}")


def describe_level(coverage: float, confidence: float | None = None) -> str:
    level = f"{stated_percent(coverage)} coverage"
    return level if confidence is None else f"{level} with {stated_percent(confidence)} confidence"


def conformal_cut(
    true_scores: Floats,
    coverage: float,
    confidence: float | None = None,
    tie_draws: Floats | None = None,
) -> Cut:
    """The cut that covers a new row with probability `coverage` or more.

    Scores equal to the cut are kept: dropping them loses the guarantee. With `tie_draws`, one per
    row, they are kept in the rows with the lowest draws only, which makes the coverage tight.
    """
    n = len(true_scores)
    k = cut_rank(n, coverage, confidence)
    if k > n:
        raise TooFewRows(
            f"Too few rows: {describe_level(coverage, confidence)} needs at least "
            f"{rows_needed(coverage, confidence)} calibration rows, and there are {n}."
        )
    threshold = float(np.partition(true_scores, n - k)[n - k])
    if tie_draws is None or threshold == np.inf:  # a forced top class is never dropped
        return Cut(threshold, 1.0)
    tied = np.sort(tie_draws[true_scores == threshold])
    return Cut(threshold, float(tied[k - 1 - np.count_nonzero(true_scores > threshold)]))


def conformal_thresholds(
    true_scores: Floats, coverages: Floats, confidence: float | None = None
) -> Floats:
    """The strict thresholds of `conformal_cut` for many levels, from one sort."""
    n = len(true_scores)
    for level in (coverages.min(), coverages.max()):  # raises for a level that cannot be had
        conformal_cut(true_scores, level, confidence)
    products = (n + 1) * coverages.astype(np.float64)
    ranks = np.ceil(products).astype(int)
    # Floating point decides wrongly only where the product is all but whole.
    slack = n * max(1e-9, float(np.finfo(coverages.dtype).resolution))
    delicate = (np.abs(products - np.rint(products)) < slack) | (confidence is not None)
    ranks[delicate] = [cut_rank(n, level, confidence) for level in coverages[delicate]]
    return np.nextafter(np.sort(true_scores)[n - ranks], -np.inf)


def per_class_cut(
    true_scores: Floats,
    labels: Ints,
    classes: Sequence[object],
    coverage: float,
    confidence: float | None = None,
    tie_draws: Floats | None = None,
) -> Cut:
    """One cut per class, each from that class's rows. A class with too few is in every set."""
    needed = rows_needed(coverage, confidence)
    counts = np.bincount(labels, minlength=len(classes))
    need = f"{describe_level(coverage, confidence)} needs at least {needed} rows of each class"
    if counts.max() < needed:
        raise TooFewRows(f"Too few rows: {need}, and the commonest class has {counts.max()}.")
    thresholds, ties_kept = np.full(len(classes), -np.inf), np.ones(len(classes))
    by_class = np.split(np.argsort(labels, kind="stable"), np.cumsum(counts)[:-1])
    for column in np.flatnonzero(counts >= needed):
        rows = by_class[column]
        draws = None if tie_draws is None else tie_draws[rows]
        cut = conformal_cut(true_scores[rows], coverage, confidence, draws)
        thresholds[column], ties_kept[column] = cut.threshold, cut.ties_kept
    if short := [
        f"{name!r} has {n}" for name, n in zip(classes, counts, strict=True) if n < needed
    ]:
        message = f"{need}, and {some_of(short)}. Such a class is put in every set."
        warnings.warn(message, InputWarning, stacklevel=2)
    return Cut(thresholds, ties_kept)
