"""From a rule as a user names it to one that can score rows."""

import inspect
import sys
from collections.abc import Mapping
from dataclasses import replace
from functools import update_wrapper
from numbers import Real
from typing import Any

import numpy as np

from setrules.api.rows import LabelledRows, Rows
from setrules.base.arrays import Floats
from setrules.base.errors import InputError
from setrules.curves.scored_rows import ScoredRows
from setrules.rules import phi
from setrules.rules.registry import RULES, Rule, RuleLike, get_rule
from setrules.rules.scoring import class_scores, score_rows, score_rows_unranked

LIMITS = "limits"
RULES_THAT_NEED_FEATURES = ("pe_star", "local", "knn")


def resolve_rule(
    rule: RuleLike, parameters: Mapping[str, float] | None = None, keep_top: bool = False
) -> Rule:
    if isinstance(rule, str) and rule in RULES_THAT_NEED_FEATURES:
        raise InputError(
            f"The rule {rule} looks at a row's nearest training rows, so posteriors alone do not "
            "suffice. The pipeline (`setrules run`) has it, for your own features too: see the "
            "setting custom_datasets."
            + (' So has SetClassifier(classifier, "local") in Python.' if rule == "local" else "")
        )
    if isinstance(rule, str) and rule == LIMITS:
        raise InputError(
            "The rule for limits has no threshold. Use `setrules fit --rule limits`, fit_limits "
            "or LimitClassifier."
        )
    found = get_rule(rule)
    found = found.with_parameters(**_checked_parameters(found, parameters or {}))
    if keep_top and found.kind == "score":
        return replace(found, function=_KeepingTop(found))
    return found


def importable_name(rule: Rule) -> str:
    """The name by which another process can find the rule."""
    function = inspect.unwrap(rule.function) if rule.kind == "score" else rule.function
    if "." in rule.name or (rule.name in RULES and RULES[rule.name].function is function):
        return rule.name
    module, name = getattr(function, "__module__", ""), getattr(function, "__name__", "")
    if module == "__main__" or getattr(sys.modules.get(module), name, None) is not function:
        raise InputError(
            f"The rule {rule.name} cannot be saved, since it cannot be imported. Define it at the "
            "top level of a module, and import it from there."
        )
    return f"{module}.{name}"


def lacks_lambda(rule: Rule) -> bool:
    return rule.function is phi.pe and "lam" not in rule.parameters


def scored(rule: Rule, rows: LabelledRows, seed: int) -> ScoredRows:
    """The rule's scores by rank."""
    return score_rows(rule, rows.probabilities, rows.labels, _draws(rule, rows, seed))


def scored_unranked(rule: Rule, rows: LabelledRows, seed: int) -> ScoredRows:
    return score_rows_unranked(rule, rows.probabilities, rows.labels, _draws(rule, rows, seed))


def scores_by_column(rule: Rule, rows: Rows, seed: int) -> Floats:
    return class_scores(rule, rows.probabilities, _draws(rule, rows, seed))


def _draws(rule: Rule, rows: Rows, seed: int) -> Floats | None:
    return rows.draws(seed, "rule") if rule.randomised else None


def _checked_parameters(rule: Rule, parameters: Mapping[str, float]) -> dict[str, float]:
    for name, value in parameters.items():
        what = f"The parameter {name} of {rule.name}"
        if not isinstance(value, Real) or np.isnan(value):
            raise InputError(f"{what} must be a number, not {value!r}.")
        built_in = rule.name in RULES and rule.kind != "phi" and name in rule.defaults
        if built_in and not 0 <= value < np.inf:
            raise InputError(f"{what} must be finite and not negative, and {value:g} is not.")
    return {name: np.asarray(value).item() for name, value in parameters.items()}


class _KeepingTop:
    """A score function whose top class is in every set. A class, so that it can be pickled."""

    def __init__(self, rule: Rule) -> None:
        self._function = rule.function
        update_wrapper(self, rule.function)  # the rule's defaults are read from the signature

    def __call__(self, *arrays: Floats, **parameters: Any) -> Floats:
        scores = np.array(self._function(*arrays, **parameters))
        scores[:, 0] = np.inf
        return scores
