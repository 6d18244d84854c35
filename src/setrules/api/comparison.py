"""Comparing rules on one table of posteriors, or on several models' tables for the same rows."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from setrules.base.arrays import column_names
from setrules.base.errors import InputError
from setrules.base.probabilities import as_probabilities
from setrules.base.storage import plain
from setrules.compare.comparison import MARGIN, Comparison
from setrules.compare.models import check_same_classes, compare_models, naming
from setrules.compare.variants import chosen_rules
from setrules.fitting.fit import recalibrator_for
from setrules.fitting.threshold.goal import ThresholdGoal
from setrules.fitting.threshold.target import Target
from setrules.inputs.arguments import (
    check_flags,
    checked_labelled_rows,
    checked_seed,
    in_order,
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

_FEWEST_REPLICATES, _MOST_REPLICATES = 100, 100_000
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
    levels = list(np.ravel(coverages))
    if isinstance(probabilities, Mapping) and not levels:
        levels = [_MODELS_COVERAGE]
    targets = [Target(coverage=c, confidence=confidence, per_class=per_class) for c in levels]
    if not targets and by is not None:
        raise InputError("`by` gives each subgroup a guarantee, so it needs a coverage.")
    if not targets and (confidence is not None or per_class or break_ties):
        raise InputError("A confidence, a guarantee per class or breaking ties needs a coverage.")
    if cross_fit and not targets:
        raise InputError("Cross-fitting is a way to set the cut, so it needs a coverage.")
    for target in targets:
        ThresholdGoal(rule=resolve_rule("ha"), target=target, cross_fit=cross_fit)  # checks them
    if cross_fit:
        recalibrate = "auto" if recalibrate is None else recalibrate
        break_ties = break_ties is not False
    if not (
        isinstance(replicates, Integral) and _FEWEST_REPLICATES <= replicates <= _MOST_REPLICATES
    ):
        raise InputError(
            f"Use {_FEWEST_REPLICATES} replicates or more, up to {_MOST_REPLICATES:,}, "
            f"not {replicates!r}."
        )
    if not (isinstance(margin, Real) and 0 <= margin < 1):
        raise InputError(
            f"The margin must be a share from 0 to below 1, such as 0.01, not {margin!r}."
        )
    seed = checked_seed(seed)
    recalibrator = recalibrator_for(recalibrate)  # shared by all rules
    chosen = chosen_rules(rules, parameters or {}, keep_top, seed)
    aim = targets[0].aim if targets else Aim()
    refuse_other_row_order(probabilities, features)
    reading = {"softmax": softmax, "rescale": rescale}
    keys = {"ids": ids, "groups": groups, "by": by}
    tables = _tables(probabilities, labels, classes, keys, reading)
    first = next(iter(tables.values()))
    if not (isinstance(mean_size, Real) and 1 <= mean_size <= len(first.classes)):
        raise InputError(
            f"The mean size must be from 1 to {len(first.classes)}, not {mean_size!r}."
        )
    shared = first
    if needy := [rule.name for rule in chosen if rule.needs_features]:
        shared = with_features(shared, features, needy[0])
        shared = with_single_features(shared, tied_columns(shared.features))
    may_break_ties = bool(targets) and break_ties is not False
    shared = with_useful_ids(
        shared, may_break_ties or any("draws" in rule.needs for rule in chosen)
    )
    comparisons = {}
    for name, table in tables.items():
        rows = replace(shared, probabilities=table.probabilities)
        if has_ties(rows.probabilities):
            rows = with_single_precision(rows)
        draws = Draws(seed).salted(rows.probabilities, rows.ids)
        comparisons[name] = Comparison(
            rows=rows,
            rules=[replace(rule, draws=draws, aim=aim) for rule in chosen],
            mean_size=mean_size,
            targets=targets,
            break_ties=break_ties,
            replicates=replicates,
            seed=seed,
            margin=margin,
            recalibrator=recalibrator,
            cross_fit=cross_fit,
        )
    several = isinstance(probabilities, Mapping)
    result = compare_models(comparisons) if several else comparisons[""].run()[0]
    if cross_fit:
        result["cross_fit"] = True
    if not curves:
        for model in result["models"].values() if several else [result]:
            for measured in model["rules"].values():
                measured.pop("curve", None)
    return plain(result)


def _tables(
    probabilities: Any,
    labels: ArrayLike,
    classes: Any,
    keys: dict[str, Any],
    reading: dict[str, Any],
) -> dict[str, LabelledRows]:
    """Each model's rows, with the classes in one order. A single table has the name ""."""
    if not isinstance(probabilities, Mapping):
        return {"": checked_labelled_rows(probabilities, labels, classes, **keys, **reading)}
    models = {str(name): table for name, table in probabilities.items()}
    if not models or len(models) < len(probabilities):
        raise InputError("Give at least one model's probabilities, each under a name of its own.")
    frames = {name: table for name, table in models.items() if column_names(table)}
    check_same_classes({name: column_names(table) or [] for name, table in frames.items()})
    _refuse_reordered_rows(frames)
    order = next((tuple(column_names(table) or ()) for table in frames.values()), ())
    classes = (order or None) if classes is None else list(classes)
    tables: dict[str, LabelledRows] = {}
    for name, table in models.items():
        with naming(name):
            own = as_probabilities(in_order(table, order, "class"), **reading)
            if not tables:
                first = checked_labelled_rows(
                    in_order(table, order, "class"), labels, classes, **keys, **reading
                )
            elif own.shape != first.probabilities.shape:
                raise InputError(
                    f"its probabilities have shape {own.shape}, and those of {next(iter(tables))} "
                    f"{first.probabilities.shape}. Models need the same rows and classes."
                )
        tables[name] = replace(first, probabilities=own)
    return tables


def _refuse_reordered_rows(frames: Mapping[str, Any]) -> None:
    """Rows go by position, which pandas' indexes may show to be wrong."""
    indexes = [(name, list(x.index)) for name, x in frames.items() if hasattr(x, "iloc")]
    for (name, index), (other, others) in pairwise(indexes):
        if index != others and set(index) == set(others) and len(index) == len(others):
            raise InputError(
                f"The data frames of {name} and {other} have their rows in different orders, by "
                "their indexes. Put both in the order of the labels."
            )
