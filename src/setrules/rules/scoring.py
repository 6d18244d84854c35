"""Applying a rule to many rows, block by block."""

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.curves.ranking import class_order, row_blocks, sort_rows, true_ranks
from setrules.curves.scored_rows import ScoredRows
from setrules.rules import conformal, phi
from setrules.rules.registry import Rule


def score_rows(
    rule: Rule, probabilities: Floats, labels: Ints, draws: Floats | None = None
) -> ScoredRows:
    """Apply a rule to posteriors (n, c) whose true classes are the columns `labels`."""
    scores = np.empty(probabilities.shape)
    ranks = np.empty(len(labels), dtype=np.intp)
    for rows in row_blocks(probabilities):
        block = probabilities[rows]
        ranks[rows] = true_ranks(block, labels[rows])
        scores[rows] = rule.scores(sort_rows(block), None if draws is None else draws[rows])
    return ScoredRows.from_ranks(scores, ranks)


def score_rows_unranked(
    rule: Rule, probabilities: Floats, labels: Ints, draws: Floats | None = None
) -> ScoredRows:
    """As `score_rows`, but a row's scores come in any order, which will do for a curve or a cut.

    `lac` and `ha` score a class by its own posterior, so their rows need no sorting.
    """
    if rule.function not in (conformal.lac, phi.ha):
        return score_rows(rule, probabilities, labels, draws)
    scores = probabilities.astype(np.float64, order="C")
    rows, top = np.arange(len(labels)), scores.argmax(axis=1)
    if rule.kind == "phi":
        scores[rows, top] = np.inf
    return ScoredRows(scores, scores[rows, labels], top == labels)


def class_scores(rule: Rule, probabilities: Floats, draws: Floats | None = None) -> Floats:
    """A rule's scores (n, c) in the order of the columns: `scores > t` marks the set at t."""
    scores = np.empty(probabilities.shape)
    for rows in row_blocks(probabilities):
        block = probabilities[rows]
        by_rank = rule.scores(sort_rows(block), None if draws is None else draws[rows])
        np.put_along_axis(scores[rows], class_order(block), by_rank, axis=1)
    return scores
