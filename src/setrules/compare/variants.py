"""From the rules and parameters that a user lists to rules that each have a name of their own."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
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
    listed = [
        resolve_rule(rule, keep_top=keep_top, seed=seed, name=name)
        for name, rule in _with_given_names(rules)
    ]
    if not listed:
        raise InputError("Name at least one rule to compare.")
    known = dict.fromkeys(name for rule in listed for name in rule.signature)
    for name in parameters:
        if name not in known:
            raise unknown_name("parameter of these rules", name, known)
    variants: list[Rule] = []
    for rule in listed:
        for variant in _variants(rule, parameters):
            variants.append(variant)
            if len(variants) > MOST_VARIANTS:
                raise InputError(f"At most {MOST_VARIANTS} rules and variants can be compared.")
    named = [replace(rule, name=_distinct_name(rule, variants)) for rule in variants]
    for name, count in Counter(rule.name for rule in named).items():
        if count > 1:
            raise InputError(f"Two rules are named {name}. Give each its own name.")
    return named


def _with_given_names(rules: Any) -> list[tuple[str | None, RuleLike]]:
    """Each rule once, with the name that the user gave it, if any."""
    if rules is None:
        built_in = built_in_rules().values()
        rules = [rule.name for rule in built_in if rule.by_default and not rule.needs_features]
    if isinstance(rules, Mapping):
        return [(str(name), rule) for name, rule in rules.items()]
    if isinstance(rules, str) or not isinstance(rules, Iterable):
        rules = [rules]
    distinct: dict[str | int, RuleLike] = {}
    for rule in rules:
        key = rule if isinstance(rule, str) else id(rule)  # a user's object may not be hashable
        distinct[key] = rule
    return [(None, rule) for rule in distinct.values()]


def _variants(rule: Rule, parameters: Mapping[str, Any]) -> Iterator[Rule]:
    """The rule at each combination of the values of the parameters that it takes."""
    names = [name for name in parameters if name in rule.signature]
    choices = [_values(name, parameters[name]) for name in names]
    for combination in product(*choices):
        yield rule.with_parameters(**dict(zip(names, combination, strict=True)))


def _values(name: str, given: Any) -> list[Any]:
    if not isinstance(given, list | tuple | np.ndarray | range):
        return [given]
    if len(given) == 0:
        raise InputError(f"The parameter {name} has an empty list of values.")
    return list(given)


def _distinct_name(rule: Rule, variants: list[Rule]) -> str:
    """The rule's name, with the parameters in which it differs from others of that name."""
    namesakes = [other for other in variants if other.name == rule.name]
    differing = []
    for name, value in rule.parameters.items():
        values = {str(other.parameters.get(name)) for other in namesakes}
        if len(values) > 1:
            differing.append(f"{name}={value}")
    if not differing:
        return rule.name
    return f"{rule.name}({', '.join(differing)})"
