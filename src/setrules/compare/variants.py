"""From the rules and parameters that a user lists to rules that each have a name of their own."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from setrules.base.errors import InputError
from setrules.base.names import unknown_name
from setrules.rules.registry import RuleLike, built_in_rules, resolve_rule
from setrules.rules.rule import Rule

MOST_VARIANTS = 200


def chosen_rules(
    rules: Any, parameters: Mapping[str, Any], keep_top: bool, seed: int
) -> list[Rule]:
    """Each rule with the parameters that it takes, and once for each value of a list."""
    listed = [resolve_rule(rule, None, keep_top, seed, name) for name, rule in _listed(rules)]
    if not listed:
        raise InputError("Name at least one rule to compare.")
    known = [name for rule in listed for name in rule.signature]
    for name in parameters.keys() - known:
        raise unknown_name("parameter of these rules", name, dict.fromkeys(known))
    chosen: list[Rule] = []
    for rule in listed:
        values = {
            name: _values(name, x) for name, x in parameters.items() if name in rule.signature
        }
        for combination in product(*values.values()):
            chosen.append(rule.with_parameters(**dict(zip(values, combination, strict=True))))
            if len(chosen) > MOST_VARIANTS:
                raise InputError(f"At most {MOST_VARIANTS} rules and variants can be compared.")
    named = [replace(rule, name=_own_name(rule, chosen)) for rule in chosen]
    for name, count in Counter(rule.name for rule in named).items():
        if count > 1:
            raise InputError(f"Two rules are named {name}. Give each its own name.")
    return named


def _listed(rules: Any) -> Iterable[tuple[str | None, RuleLike]]:
    if rules is None:
        rules = [x.name for x in built_in_rules().values() if x.by_default and not x.needs_features]
    if isinstance(rules, Mapping):
        return [(str(name), rule) for name, rule in rules.items()]
    alone = isinstance(rules, str) or not isinstance(rules, Iterable)
    once = {x if isinstance(x, str) else id(x): x for x in ([rules] if alone else list(rules))}
    return [(None, rule) for rule in once.values()]


def _values(name: str, given: Any) -> list[Any]:
    values = list(given) if isinstance(given, list | tuple | np.ndarray | range) else [given]
    if not values:
        raise InputError(f"The parameter {name} has an empty list of values.")
    return values


def _own_name(rule: Rule, chosen: list[Rule]) -> str:
    """Rules of one name are told apart by the parameters in which they differ."""
    namesakes = [other.parameters for other in chosen if other.name == rule.name]
    differing = [
        f"{name}={value}"
        for name, value in rule.parameters.items()
        if len({str(other.get(name)) for other in namesakes}) > 1
    ]
    return f"{rule.name}({', '.join(differing)})" if differing else rule.name
