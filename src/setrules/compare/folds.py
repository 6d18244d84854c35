"""What a rule gives on labelled rows if each fold is scored by a fit on other rows."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from setrules.base.arrays import Bools, Floats
from setrules.curves.outcomes import Nested, NotNested, Outcome
from setrules.curves.pooling import pooled_scores
from setrules.curves.ranking import true_ranks
from setrules.curves.scored_rows import ScoredRows
from setrules.inputs.reader import with_map
from setrules.rules.learned import ClassRule
from setrules.rules.recalibration.choice import Recalibrator
from setrules.rules.rows import Fold, LabelledRows
from setrules.rules.rule import Rule
from setrules.rules.scorer import scorer


def by_folds(rule: Rule, rows: LabelledRows, folds: Iterable[Fold], grid: Floats | None) -> Outcome:
    """The outcome of any rule. One that does not learn ignores the folds.

    Sets that are not nested are taken at the thresholds of `grid`. Without a grid they are made
    nested, as a guarantee needs.
    """
    if not rule.learns:
        return scorer(rule).outcome(rows)
    if rule.fallback:
        return _tuned(rule, rows, folds)
    if not rule.nested and grid is not None:
        return _not_nested(rule, rows, folds, grid)
    scores = np.empty(rows.probabilities.shape)
    for fold in folds:
        scores[fold.mask] = rule.fit(fold.training).scores(fold.scored)
    return Nested.from_columns(scores, rows.labels, rows.correct)


def behind_maps(
    rule: Rule,
    rows: LabelledRows,
    folds: Iterable[Fold],
    grid: Floats | None,
    recalibrator: Recalibrator,
) -> Outcome:
    """`by_folds`, where each fold's training rows also teach it a map."""
    enough = rule.enough_rows(len(rows.classes))
    maps = []
    mapped_folds = []
    for training, scored, mask in folds:
        map_ = recalibrator.fit(training, rule.aim)
        if rule.learns:
            training = with_map(training.at_most(enough), map_)
        maps.append(map_)
        mapped_folds.append(Fold(training, with_map(scored, map_), mask))
    names = [map_.name for map_ in maps]
    maps_differ = len(set(names)) > 1
    outcome: Outcome
    if maps_differ and rule.nested and rule.has_threshold:
        # Different maps put the scores on different scales.
        tables = (
            (_scores_of_fit(rule, fold, with_map(rows, map_)), fold.mask)
            for map_, fold in zip(maps, mapped_folds, strict=True)
        )
        outcome = pooled(rows, tables)
    else:
        mapped = np.empty(rows.probabilities.shape)
        for fold in mapped_folds:
            mapped[fold.mask] = fold.scored.probabilities
        outcome = by_folds(rule, replace(rows, probabilities=mapped), mapped_folds, grid)
        outcome = outcome.starting_from(rows.correct)
    return replace(outcome, tuned={**outcome.tuned, "recalibration": names})


def pooled(rows: LabelledRows, tables: Iterable[tuple[Floats, Bools]]) -> Nested:
    """The outcome of several tables of all rows' scores, each for the rows of its mask."""
    raw, aligned = pooled_scores(tables, rows.probabilities.shape)
    correct = rows.correct
    unaligned = Nested.from_columns(raw, rows.labels, correct).rows
    return replace(Nested.from_columns(aligned, rows.labels, correct), unaligned=unaligned)


def _scores_of_fit(rule: Rule, fold: Fold, rows: LabelledRows) -> Floats:
    """All rows' scores under the fold's fit, as a copy, since pooling overwrites them."""
    if rule.learns:
        rule = rule.fit(fold.training)
    return np.array(scorer(rule).scores(rows))


def _tuned(rule: Rule, rows: LabelledRows, folds: Iterable[Fold]) -> Nested:
    """The outcome of a rule that only tunes parameters.

    A threshold means something else under each value of a parameter, so the folds are pooled.
    Those that chose the same values share one table of scores.
    """
    fits: dict[str, Rule] = {}
    masks: dict[str, Bools] = defaultdict(lambda: np.zeros(len(rows), dtype=bool))
    lambdas = []
    for fold in folds:
        fit = rule.fit(fold.training)
        key = repr(fit.parameters)
        fits[key] = fit
        masks[key] |= fold.mask
        lambdas.append(fit.given.get("lam"))
    tuned = {}
    if None not in lambdas:
        tuned["lambdas"] = lambdas
    if len(fits) == 1:
        return replace(scorer(fit).outcome(rows), tuned=tuned)
    tables = ((scorer(fits[key]).outcome(rows).rows.scores, masks[key]) for key in fits)
    raw, aligned = pooled_scores(tables, rows.probabilities.shape)
    ranks = true_ranks(rows.probabilities, rows.labels)
    return Nested(
        rows=ScoredRows.from_ranks(aligned, ranks),
        order_by=rows.probabilities,
        unaligned=ScoredRows.from_ranks(raw, ranks),
        tuned=tuned,
    )


def _not_nested(rule: Rule, rows: LabelledRows, folds: Iterable[Fold], grid: Floats) -> NotNested:
    n_classes = len(rows.classes)
    sizes = np.empty((len(grid), len(rows)), np.min_scalar_type(n_classes))
    for fold in folds:
        fit = rule.fit(fold.training)
        assert isinstance(fit, ClassRule)
        sizes[:, fold.mask] = fit.call("sizes", fold.scored, grid)
    ranks = true_ranks(rows.probabilities, rows.labels)
    return NotNested(thresholds=grid, sizes=sizes, ranks=ranks, n_classes=n_classes)
