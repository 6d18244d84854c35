"""Mean ranks and Friedman's test, as in section 5.3 of Le Capitaine 2014.

A table of scores has one row per dataset and one column per method. Higher is better.
"""

import math
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special, stats

from setrules.base.arrays import Floats, Ints
from setrules.base.errors import InputError

FLOAT_NOISE = 1e-12
# For each number of methods, the most datasets whose shuffles can be counted in about a second.
EXACT_UP_TO = {2: 1000, 3: 50, 4: 15, 5: 7, 6: 4, 7: 3, 8: 2}


@dataclass(frozen=True)
class Friedman:
    """Friedman's test that all methods rank alike, and the critical differences at level `alpha`.

    `ranks` holds each method's mean rank over the `n` datasets; 1 is best. `p` is that of Iman
    and Davenport's `f`, unless it is `exact`. It always is if every dataset ranks the methods
    alike, which makes `f` infinite.
    """

    ranks: pd.Series
    n: int
    chi2: float
    f: float
    p: float
    exact: bool
    critical_f: float
    cd_bonferroni_dunn: float
    cd_nemenyi: float
    alpha: float

    @property
    def significant(self) -> bool:
        return self.p < self.alpha

    @property
    def note(self) -> str | None:
        """What a reader must be told beside an infinite F."""
        if math.isfinite(self.f):
            return None
        return (
            "Every dataset ranks the methods in the same order, so F is infinite and p is the "
            "exact chance of such agreement."
        )


def mean_ranks(scores: pd.DataFrame) -> pd.Series:
    """Each method's mean rank, in the order of the columns. One dataset is enough."""
    return pd.Series(row_ranks(checked_values(scores)).mean(axis=0), index=scores.columns)


def best_first(ranks: pd.Series) -> pd.Series:
    """Sort mean ranks. Ties go by name, so that the order of a table's columns plays no part."""
    return ranks.sort_index(key=lambda names: names.astype(str)).sort_values(kind="stable")


def rank_groups(ranks: pd.Series, cd: float) -> list[list[str]]:
    """The largest groups whose mean ranks all differ by less than `cd`, best first.

    Groups may overlap. A method that differs from all others is a group of its own.
    """
    ordered = best_first(ranks)
    groups = []
    reached = 0
    for start, rank in enumerate(ordered):
        end = int((ordered - rank < cd).sum())
        if end > reached:
            groups.append(ordered.index[start:end].tolist())
            reached = end
    return groups


def friedman(scores: pd.DataFrame, alpha: float = 0.05, exact_if_small: bool = False) -> Friedman:
    """Eqs. (44) to (46), with the correction for ties that (44) leaves out.

    The paper's p, from the F distribution, is too small on small tables: `exact_if_small` replaces
    it there.
    """
    if not 0 < alpha < 1:
        raise InputError(f"The level alpha must lie between 0 and 1, not {alpha}.")
    ranks = row_ranks(checked_values(scores, at_least=2))
    n, k = ranks.shape
    exact = exact_if_small and n <= EXACT_UP_TO.get(k, 0)
    degrees = (k - 1, (k - 1) * (n - 1))

    # (44) and (45) are an analysis of variance of the ranks. In that form they allow for ties,
    # and perfect agreement leaves a residual of exactly 0.
    means = ranks.mean(axis=0)
    between = n * math.fsum((means - (k + 1) / 2) ** 2)
    residual = math.fsum(((ranks - means) ** 2).ravel())
    chi2 = n * (k - 1) * between / (between + residual) if between else 0.0
    if not between:
        f = 0.0
        p = 1.0
    elif not residual:
        f = math.inf
        p = _chance_of_one_order(ranks[0], n)
    else:
        f = (n - 1) * between / residual
        p = _exact_p(ranks) if exact else float(stats.f.sf(f, *degrees))

    standard_error = math.sqrt(k * (k + 1) / (6 * n))
    q_bonferroni_dunn = float(stats.norm.isf(alpha / (2 * (k - 1))))
    q_nemenyi = float(stats.studentized_range.isf(alpha, k, np.inf)) / math.sqrt(2)
    return Friedman(
        ranks=pd.Series(means, index=scores.columns),
        n=n,
        chi2=chi2,
        f=f,
        p=p,
        exact=exact or not between or not residual,
        critical_f=float(stats.f.isf(alpha, *degrees)),
        cd_bonferroni_dunn=q_bonferroni_dunn * standard_error,
        cd_nemenyi=q_nemenyi * standard_error,
        alpha=alpha,
    )


def _exact_p(ranks: Floats) -> float:
    """The chance of rank sums at least as far apart, if each row's ranks are shuffled at random.

    The statistic grows with the sum of their squares, whatever their order. So it is enough to
    follow the chance of each sorted vector of sums from row to row.
    """
    doubled = (2 * ranks).astype(np.int64)  # tied ranks may end in a half
    n, k = doubled.shape
    digits = (2 * k * n + 1) ** np.arange(k)  # they turn a vector of sums into one number
    *shuffles, last = (np.array(sorted(set(permutations(row)))) for row in doubled.tolist())
    sums: Ints = np.zeros((1, k), dtype=np.int64)
    chances: NDArray[Any] = np.ones(1)
    for orders in shuffles:
        reached = np.sort(sums[:, None] + orders, axis=2).reshape(-1, k)
        _, first, same = np.unique(reached @ digits, return_index=True, return_inverse=True)
        sums = reached[first]
        chances = np.bincount(same, weights=chances.repeat(len(orders)) / len(orders))
    # The last row needs only each sum of squares: |s + r|^2 = |s|^2 + 2 s.r + |r|^2.
    squares = (sums**2).sum(axis=1, keepdims=True) + 2 * sums @ last.T + (last[0] ** 2).sum()
    as_far = squares >= (doubled.sum(axis=0) ** 2).sum()
    return min(1.0, float(chances @ as_far.mean(axis=1)))


def _chance_of_one_order(order: Floats, n: int) -> float:
    """The chance that n - 1 random shuffles of a row's ranks all give that row back."""
    _, tied = np.unique(order, return_counts=True)
    log_arrangements = special.gammaln(len(order) + 1) - special.gammaln(tied + 1).sum()
    return math.exp(-(n - 1) * log_arrangements)


def checked_values(scores: pd.DataFrame, at_least: int = 1) -> Floats:
    """The scores as an array. A gap is refused, as dropping its row would change every rank."""
    for count, kind in zip(scores.shape, ("dataset", "method"), strict=True):
        if count < at_least:
            needed = f"{at_least} {kind}s" if at_least > 1 else f"one {kind}"
            raise InputError(f"Comparing ranks needs at least {needed}; the table has {count}.")
    if scores.columns.has_duplicates:
        name = scores.columns[scores.columns.duplicated()][0]
        raise InputError(f"The table has more than one column for the method {name!r}.")
    values = scores.apply(pd.to_numeric, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        cell = scores.iat[row, column]
        fault = "missing" if pd.isna(cell) else f"{str(cell)!r}, not a finite number"
        raise InputError(
            f"The score of {str(scores.columns[column])!r} on {str(scores.index[row])!r} is "
            f"{fault}. Fill it in, or leave out that dataset or that method."
        )
    return values


def float_noise(values: Floats) -> Floats:
    """How far each score may be off by rounding: 1e-12, in proportion for other magnitudes."""
    sizes = np.abs(values)
    return FLOAT_NOISE * np.maximum(sizes, min(1.0, sizes.max()))


def row_ranks(values: Floats) -> Floats:
    """Ranks within each row, 1 for the highest score."""
    return tied_ranks(-values, float_noise(values))


def tied_ranks(values: Floats, noise: Floats) -> Floats:
    """Rising ranks along the last axis. Values within `noise` of the next share a mean rank."""
    order = np.argsort(values, axis=-1)
    rising = np.take_along_axis(values, order, axis=-1)
    slack = np.take_along_axis(noise, order, axis=-1)
    rises = np.diff(rising) > np.maximum(slack[..., 1:], slack[..., :-1])
    levels = np.zeros(values.shape, dtype=np.int64)
    np.put_along_axis(levels, order[..., 1:], rises.cumsum(axis=-1), axis=-1)
    return stats.rankdata(levels, axis=-1)
