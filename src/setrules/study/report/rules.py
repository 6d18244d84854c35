"""What the report says of a run's rules. The workflow puts it into the recipes of their jobs."""

from collections.abc import Iterable, Mapping
from typing import Any

from setrules.rules.registry import are_same, built_in_rules, resolve_rule

Described = Mapping[str, Mapping[str, Any]]


def described_rules(choices: Iterable[Mapping[str, Any]]) -> Described:
    """JSON values for each of `Settings.all_rules`, by its name."""
    rules = {choice["name"]: (choice, resolve_rule(**choice)) for choice in choices}
    built_in = [rules[name][1] for name in built_in_rules() if name in rules]
    return {
        name: {
            "definition": choice["rule"],
            "summary": rule.summary,
            "reference": rule.reference,
            "parameters": choice["parameters"] | ({"keep_top": True} if rule.keep_top else {}),
            "needs_features": rule.needs_features,
            "is_own": rule not in built_in,
            "same_as": next((other.name for other in built_in if are_same(rule, other)), name),
        }
        for name, (choice, rule) in rules.items()
    }


def aliases(rules: Described) -> list[str]:
    """The built-in rules that are another name for one in the run. Each rule is ranked once."""
    return [name for name, rule in rules.items() if rule["same_as"] != name and not rule["is_own"]]
