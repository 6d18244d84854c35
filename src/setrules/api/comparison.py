"""Comparing rules on one table of posteriors."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from setrules.base.errors import InputError
from setrules.base.storage import plain
from setrules.compare.comparison import Comparison
from setrules.compare.variants import chosen_rules
from setrules.fitting.checks import (
    check_flags,
    checked_labelled_rows,
    checked_seed,
    with_features,
    with_useful_ids,
)
from setrules.fitting.goals import Goal
from setrules.rules.aim import Aim
from setrules.rules.draws import Draws
from setrules.rules.recalibration.choice import Recalibrator
from setrules.rules.recalibration.rule import recalibrated
from setrules.rules.registry import RuleLike, resolve_rule

_FEWEST_REPLICATES, _MOST_REPLICATES = 100, 100_000


def compare_rules(
    probabilities: ArrayLike,
    labels: ArrayLike,
    rules: Iterable[RuleLike] | Mapping[str, RuleLike] | None = None,
    *,
    classes: Iterable[Hashable] | None = None,
    parameters: Mapping[str, Any] | None = None,
    mean_size: float = 1.25,
    coverages: float | Sequence[float] = (),
    confidence: float | None = None,
    per_class: bool = False,
    keep_top: bool = False,
    break_ties: bool = False,
    recalibrate: str | None = None,
    ids: Iterable[object] | None = None,
    features: Any = None,
    curves: bool = False,
    replicates: int = 1000,
    seed: int = 0,
) -> dict[str, Any]:
    """Rank rules by `nauc`, with intervals and a test of whether the best really is best.

    Parameters
    ----------
    probabilities, labels, classes
        Shapes (n, c), (n,) and (c,), as for `curve`.
    rules : list, or dict from names to rules, optional
        Each as for `fit_rule`. By default every built-in rule that needs only posteriors. A rule
        that learns scores each fifth of the rows with a fit on the others.
    parameters : dict, optional
        Each goes to the rules that take it. With a list of values, a rule takes part once for each,
        under a name such as "raps(penalty=0.1)".
    mean_size : float
        The common mean set size at which the rules' sets are described.
    coverages : floats
        Levels at which to calibrate each rule as `fit_rule` does, and to score it on other rows.
    confidence, per_class, keep_top, break_ties, ids, features, seed
        As for `fit_rule`.
    recalibrate : str, optional
        As for `fit_rule`, before every rule. Each fifth of the rows gets a map from the others.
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
    check_flags(per_class=per_class, keep_top=keep_top, break_ties=break_ties, curves=curves)
    goals = [
        Goal(coverage=c, confidence=confidence, per_class=per_class) for c in np.ravel(coverages)
    ]
    if not goals and (confidence is not None or per_class or break_ties):
        raise InputError("A confidence, a guarantee per class or breaking ties needs a coverage.")
    for goal in goals:
        goal.check(resolve_rule("ha"))
    if not (
        isinstance(replicates, Integral) and _FEWEST_REPLICATES <= replicates <= _MOST_REPLICATES
    ):
        raise InputError(
            f"Use {_FEWEST_REPLICATES} replicates or more, up to {_MOST_REPLICATES:,}, "
            f"not {replicates!r}."
        )
    seed = checked_seed(seed)
    maps = None if recalibrate is None else Recalibrator(recalibrate)  # shared by all rules
    chosen = chosen_rules(rules, parameters or {}, keep_top, seed)
    rows = checked_labelled_rows(probabilities, labels, classes, ids)
    if not (isinstance(mean_size, Real) and 1 <= mean_size <= len(rows.classes)):
        raise InputError(f"The mean size must be from 1 to {len(rows.classes)}, not {mean_size!r}.")
    if needy := [rule.name for rule in chosen if rule.needs_features]:
        rows = with_features(rows, features, needy[0])
    rows = with_useful_ids(rows, break_ties or any("draws" in rule.needs for rule in chosen))
    draws = Draws(seed).salted(rows.probabilities, rows.ids)
    aim = goals[0].aim if goals else Aim()
    chosen = [recalibrated(replace(rule, draws=draws, aim=aim), maps) for rule in chosen]
    result = Comparison(rows, chosen, mean_size, goals, break_ties, replicates, seed).run()
    if not curves:
        for measured in result["rules"].values():
            measured.pop("curve", None)
    return plain(result)
