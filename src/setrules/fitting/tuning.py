"""Tuning PE's lambda on other rows than those that calibrate or score the rule."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from setrules.api.rows import LabelledRows
from setrules.base.arrays import Bools, Ints
from setrules.base.seeds import derive_seed
from setrules.curves.ranking import sort_rows, true_ranks
from setrules.curves.scored_rows import ScoredRows
from setrules.rules.pe_tuning import best_lambda, pooled_pe_rows
from setrules.rules.registry import Rule

FOLDS = 5
# One number is being chosen: beyond both of these, more rows cost time and change little.
_ENOUGH_ROWS, _ENOUGH_CELLS = 1_000, 200_000


def shuffled(n: int, seed: int) -> Ints:
    """A random order of n rows. It ignores the labels, so any part stays exchangeable."""
    return np.random.default_rng(derive_seed(seed, "shuffle")).permutation(n)


def fold_masks(n: int, seed: int) -> Iterator[Bools]:
    """A mask of each fold's rows."""
    folds = shuffled(n, seed) % FOLDS
    return (folds == fold for fold in range(min(FOLDS, n)))


def tuning_limit(rows: LabelledRows) -> int:
    return max(_ENOUGH_ROWS, _ENOUGH_CELLS // len(rows.classes))


def tuned_on(rule: Rule, rows: LabelledRows, chosen: Ints) -> Rule:
    """PE with the best lambda for the chosen rows. No rows give -inf, which is Ha's rule."""
    if not len(chosen):
        return rule.with_parameters(lam=-np.inf)
    return rule.with_parameters(lam=best_lambda(rows.probabilities[chosen], rows.labels[chosen]))


@dataclass(frozen=True)
class CrossFitted:
    """PE with each fold's lambda tuned on the other folds. See `pooled_pe_rows`."""

    lambdas: list[float]
    raw: ScoredRows
    aligned: ScoredRows


def cross_fitted(rule: Rule, rows: LabelledRows, seed: int) -> CrossFitted:
    order = shuffled(len(rows), derive_seed(seed, "tuning"))
    lambdas, lambda_of_row = [], np.empty(len(rows))
    for held in fold_masks(len(rows), seed):
        tuned = tuned_on(rule, rows, order[~held[order]][: tuning_limit(rows)])
        lambdas.append(tuned.parameters["lam"])
        lambda_of_row[held] = lambdas[-1]
    ranks = true_ranks(rows.probabilities, rows.labels)
    return CrossFitted(
        lambdas, *pooled_pe_rows(sort_rows(rows.probabilities), ranks, lambda_of_row)
    )
