"""The methods that compete: each rule, with and without its top class and a recalibration."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from setrules.base.errors import InputError
from setrules.rules.ranked import PhiRule
from setrules.rules.registry import resolve_rule
from setrules.rules.rule import Rule
from setrules.study.benchmark.names import RECALIBRATED, TOP

_UNTUNED = {"raps": "raps_tuned", "saps": "saps_tuned"}


class Method(NamedTuple):
    """`arguments` are those of `fit_rule`. `variant` is the name without the recalibration."""

    variant: str
    arguments: Mapping[str, Any]
    never_empty: bool
    recalibrated: bool

    @property
    def name(self) -> str:
        return self.variant + RECALIBRATED * self.recalibrated


def takes_part(rule: Rule) -> bool:
    """A rule must have a cut to set, and stored posteriors come without features."""
    return rule.has_threshold and not rule.needs_features


def methods_of(choices: Iterable[Mapping[str, Any]]) -> list[Method]:
    """`choices` hold the arguments of `resolve_rule`.

    A rule whose tuned version takes part runs only as it is, to show what the tuning gains.
    """
    entered, methods = {choice["name"]: choice for choice in choices}, []
    for name, choice in entered.items():
        plain = list(_variants(**choice))
        recalibrated = [method._replace(recalibrated=True) for method in plain]
        methods += (
            plain[:1] if name in _UNTUNED and _UNTUNED[name] in entered else plain + recalibrated
        )
    names = [method.name for method in methods]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"custom_rules: The benchmark uses the name {twice!r}. Choose another.")
    return methods


def _variants(name: str, **arguments: Any) -> Iterator[Method]:
    rule = resolve_rule(**arguments)
    never_empty = rule.keep_top or isinstance(rule, PhiRule)
    yield Method(name, arguments, never_empty, recalibrated=False)
    if not never_empty and arguments["rule"] != "lac":  # lac with its top class is the reference
        yield Method(name + TOP, arguments | {"keep_top": True}, True, recalibrated=False)
