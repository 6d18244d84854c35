"""Comparing rules on one table of posteriors, or on several models' tables for the same rows."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from setrules.base.errors import InputError
from setrules.base.storage import plain
from setrules.compare.comparison import MARGIN, Comparison
from setrules.compare.measurer import Measurer
from setrules.compare.model_tables import checked_models
from setrules.compare.models import compare_models
from setrules.compare.variants import chosen_rules
from setrules.fitting.fit import recalibrator_for
from setrules.fitting.threshold.goal import ThresholdGoal
from setrules.fitting.threshold.target import Target
from setrules.inputs.arguments import (
    check_flags,
    checked_labelled_rows,
    checked_seed,
    refuse_other_row_order,
    with_features,
)
from setrules.inputs.keys import Keys, with_useful_ids
from setrules.inputs.reader import with_single_features, with_single_precision
from setrules.rules.aim import Aim
from setrules.rules.draws import Draws
from setrules.rules.precision import has_ties, tied_columns
from setrules.rules.registry import RuleLike, resolve_rule
from setrules.rules.rows import LabelledRows
from setrules.rules.rule import Rule

_FEWEST_REPLICATES = 100
_MOST_REPLICATES = 100_000
_MODELS_COVERAGE = 0.95  # areas start from each model's own accuracy, so they cannot rank models


def compare_rules(
    probabilities: ArrayLike | Mapping[str, ArrayLike],
    labels: ArrayLike,
    rules: Iterable[RuleLike] | Mapping[str, RuleLike] | None = None,
    *,
    classes: Iterable[Hashable] | None = None,
    parameters: Mapping[str, Any] | None = None,
    mean_size: float = 1.25,
    coverages: float | Sequence[float] = (),
    margin: float = MARGIN,
    confidence: float | None = None,
    per_class: bool = False,
    keep_top: bool = False,
    break_ties: bool | None = None,
    recalibrate: str | None = None,
    cross_fit: bool = False,
    ids: Iterable[object] | None = None,
    groups: Keys = None,
    by: Keys = None,
    features: Any = None,
    softmax: bool = False,
    rescale: bool = False,
    curves: bool = False,
    replicates: int = 1000,
    seed: int = 0,
) -> dict[str, Any]:
    """Rank rules by their mean size at a coverage, or else by `nauc`, and test the best.

    Parameters
    ----------
    probabilities, labels, classes
        Shapes (n, c), (n,) and (c,), as for `curve`. A dict from names to several models'
        probabilities for the same rows also tests which model gives the smallest sets.
    rules : list, or dict from names to rules, optional
        Each as for `fit_rule`. By default every built-in rule that needs only posteriors. A rule
        that learns scores each fifth of the rows with a fit on the others.
    parameters : dict, optional
        Each goes to the rules that take it. With a list of values, a rule takes part once for each,
        under a name such as "raps(penalty=0.1)".
    mean_size : float
        The common mean set size at which the rules' sets are described.
    coverages : floats
        Levels at which to rank the rules by mean size; the first decides "best". Each rule is also
        calibrated as `fit_rule` does, and scored on other rows. For models it is 0.95 by default.
    margin : float
        Rules are equivalent if their sizes, or their areas above the curve, differ by no more
        than this share.
    confidence, per_class, keep_top, break_ties, ids, groups, by, features, softmax, rescale, seed
        As for `fit_rule`. No fold or resample divides a group.
    recalibrate : str, optional
        As for `fit_rule`, before every rule. Each fifth of the rows gets a map from the others.
    cross_fit : bool
        As for `fit_rule`, at each of the `coverages`.
    curves : bool
        Also return the corners of each rule's curve, under "curve".
    replicates : int
        Bootstrap replicates, which all rules share. Above 50,000 probabilities they are drawn
        from the bootstrap's normal limit.

    Returns
    -------
    dict
        What `setrules compare --json` prints.

    References
    ----------
    Hsu (1984), Constrained simultaneous confidence intervals for multiple comparisons with the
    best.

    Examples
    --------
    >>> import setrules
    >>> p = [[0.7, 0.2, 0.1], [0.5, 0.4, 0.1], [0.45, 0.3, 0.25], [0.6, 0.25, 0.15]]
    >>> result = setrules.compare_rules(p, [0, 1, 2, 1], ["ha", "topk"])
    >>> result["best"]["rule"], round(result["rules"]["topk"]["nauc"], 3)
    ('ha', 0.583)
    """
    check_flags(
        per_class=per_class,
        keep_top=keep_top,
        break_ties=break_ties,
        cross_fit=cross_fit,
        curves=curves,
    )
    has_models = isinstance(probabilities, Mapping)
    levels = list(np.ravel(coverages))
    if has_models and not levels:
        levels = [_MODELS_COVERAGE]
    targets = [
        Target(coverage=level, confidence=confidence, per_class=per_class) for level in levels
    ]
    if not targets:
        _refuse_options_of_a_cut(by, confidence, per_class, break_ties, cross_fit)
    for target in targets:
        ThresholdGoal(rule=resolve_rule("ha"), target=target, cross_fit=cross_fit)  # checks them
    if cross_fit and recalibrate is None:
        recalibrate = "auto"
    if cross_fit:
        break_ties = break_ties is not False
    _check_test_settings(replicates, margin)
    seed = checked_seed(seed)
    recalibrator = recalibrator_for(recalibrate)  # shared by all rules
    chosen = chosen_rules(rules, parameters or {}, keep_top=keep_top, seed=seed)
    refuse_other_row_order(probabilities, features)

    reading: dict[str, Any] = {"softmax": softmax, "rescale": rescale}
    keys: dict[str, Any] = {"ids": ids, "groups": groups, "by": by}
    if isinstance(probabilities, Mapping):
        shared, tables = checked_models(probabilities, labels, classes, keys, reading)
    else:
        shared = checked_labelled_rows(probabilities, labels, classes, **keys, **reading)
        tables = {"": shared.probabilities}
    _check_mean_size(mean_size, n_classes=len(shared.classes))
    may_break_ties = bool(targets) and break_ties is not False
    shared = _with_what_rules_need(shared, chosen, features, may_break_ties)

    aim = targets[0].aim if targets else Aim()
    comparisons = {}
    for name, table in tables.items():
        rows = replace(shared, probabilities=table)
        if has_ties(table):
            rows = with_single_precision(rows)
        draws = Draws(seed).salted(rows.probabilities, rows.ids)
        measurer = Measurer(
            rows=rows,
            targets=targets,
            mean_size=mean_size,
            break_ties=break_ties,
            recalibrator=recalibrator,
            cross_fit=cross_fit,
            seed=seed,
        )
        comparisons[name] = Comparison(
            rules=[replace(rule, draws=draws, aim=aim) for rule in chosen],
            measurer=measurer,
            replicates=replicates,
            margin=margin,
        )
    if has_models:
        result = compare_models(comparisons)
    else:
        result, _ = comparisons[""].run()
    if cross_fit:
        result["cross_fit"] = True
    if not curves:
        _drop_curves(result)
    return plain(result)


def _refuse_options_of_a_cut(
    by: Keys, confidence: float | None, per_class: bool, break_ties: bool | None, cross_fit: bool
) -> None:
    """Without a coverage there is no cut, and these options would be ignored."""
    if by is not None:
        raise InputError("`by` gives each subgroup a guarantee, so it needs a coverage.")
    if confidence is not None or per_class or break_ties:
        raise InputError("A confidence, a guarantee per class or breaking ties needs a coverage.")
    if cross_fit:
        raise InputError("Cross-fitting is a way to set the cut, so it needs a coverage.")


def _check_test_settings(replicates: int, margin: float) -> None:
    is_whole = isinstance(replicates, Integral)
    if not (is_whole and _FEWEST_REPLICATES <= replicates <= _MOST_REPLICATES):
        raise InputError(
            f"Use {_FEWEST_REPLICATES} replicates or more, up to {_MOST_REPLICATES:,}, "
            f"not {replicates!r}."
        )
    if not (isinstance(margin, Real) and 0 <= margin < 1):
        raise InputError(
            f"The margin must be a share from 0 to below 1, such as 0.01, not {margin!r}."
        )


def _check_mean_size(mean_size: float, n_classes: int) -> None:
    if not (isinstance(mean_size, Real) and 1 <= mean_size <= n_classes):
        raise InputError(f"The mean size must be from 1 to {n_classes}, not {mean_size!r}.")


def _with_what_rules_need(
    rows: LabelledRows, rules: list[Rule], features: Any, may_break_ties: bool
) -> LabelledRows:
    """The rows with features if a rule takes them, and with ids only if a draw may use them."""
    taking_features = [rule.name for rule in rules if rule.needs_features]
    if taking_features:
        rows = with_features(rows, features, rule=taking_features[0])
        rows = with_single_features(rows, tied_columns(rows.features))
    some_rule_draws = any("draws" in rule.needs for rule in rules)
    return with_useful_ids(rows, may_break_ties or some_rule_draws)


def _drop_curves(result: dict[str, Any]) -> None:
    for of_model in result.get("models", {}).values():
        _drop_curves(of_model)
    for figures in result.get("rules", {}).values():
        figures.pop("curve", None)
