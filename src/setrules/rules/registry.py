"""The built-in rules by name, and the way from what a user names to a `Rule`.

The modules of `builtin` are imported by a computed name. A job's fingerprint therefore holds only
the modules of the rules that it applies, and a new rule reruns nothing until it is listed.
"""

import importlib
import inspect
import pkgutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

from setrules.base.errors import InputError
from setrules.base.names import import_object, unknown_name
from setrules.rules import builtin
from setrules.rules.draws import Draws
from setrules.rules.learned import ClassRule
from setrules.rules.ranked import PhiRule, RankRule
from setrules.rules.rule import Rule

RuleLike = Any  # a name, a dotted path, a phi function, or a class with fit and scores
T = TypeVar("T")

# Rules are listed in this order, and those of any other module come last.
_FIRST_MODULES = ("papers", "pe", "pe_star", "conformal", "utility", "local")
_DEFINED: dict[str, Rule] = {}


def define(kind: type[Rule], reference: str, name: str = "", **traits: Any) -> Callable[[T], T]:
    """A decorator that makes a function or class a built-in rule. Its docstring is the summary."""

    def register(source: Any) -> Any:
        rule_name = name or source.__name__
        summary = (source.__doc__ or "").partition("\n")[0]
        _DEFINED[rule_name] = kind(
            rule_name, source, summary=summary, reference=reference, path=rule_name, **traits
        )
        return source

    return register


@cache
def built_in_rules() -> dict[str, Rule]:
    found = [module.name for module in pkgutil.iter_modules(builtin.__path__)]
    modules = [f"{builtin.__name__}.{name}" for name in dict.fromkeys([*_FIRST_MODULES, *found])]
    for module in modules:
        importlib.import_module(module)
    return dict(sorted(_DEFINED.items(), key=lambda item: modules.index(item[1].module)))


def distinct_rules() -> dict[str, Rule]:
    """The rules of a default study, without those that are another name for an earlier one."""
    distinct: dict[str, Rule] = {}
    for name, rule in built_in_rules().items():
        if rule.by_default and not any(are_same(rule, other) for other in distinct.values()):
            distinct[name] = rule
    return distinct


def are_same(rule: Rule, other: Rule) -> bool:
    """Whether these are one function of the posteriors, under two names."""
    return (
        isinstance(rule, RankRule)
        and type(rule) is type(other)
        and rule.source is other.source
        and rule.keep_top == other.keep_top
        and rule.parameters == other.parameters
    )


def resolve_rule(
    rule: RuleLike,
    parameters: Mapping[str, Any] | None = None,
    keep_top: bool = False,
    seed: int = 0,
    name: str | None = None,
) -> Rule:
    """The rule that a user means, with their choices."""
    if not isinstance(parameters or {}, Mapping):
        raise InputError(f"The parameters must be a dict by name, not {parameters!r}.")
    found = rule if isinstance(rule, Rule) else _find(rule)
    found = replace(found, name=name or found.name, keep_top=bool(keep_top), draws=Draws(seed))
    return found.with_parameters(**(parameters or {}))


def importable_path(rule: Rule) -> str:
    """The name by which another process can find the rule."""
    if rule.path:
        return rule.path
    source = rule.source if hasattr(rule.source, "__name__") else type(rule.source)
    module = source.__module__
    name = source.__name__
    is_whole = source is rule.source or hasattr(rule.source, "scores")  # unlike a partial function
    if not is_whole or module == "__main__" or getattr(sys.modules[module], name, 0) is not source:
        raise InputError(
            f"The rule {rule.name} cannot be saved, since it cannot be imported. Define it at the "
            "top level of a module, and import it from there."
        )
    return f"{module}.{name}"


def _find(rule: RuleLike) -> Rule:
    if not isinstance(rule, str):
        defined = (found for found in _DEFINED.values() if found.source is rule)
        return next(defined, None) or _own_rule(rule)
    if rule in built_in_rules():
        return built_in_rules()[rule]
    if rule in ("limits", "triage"):
        raise InputError(
            f"The rule for {rule} has no threshold. Use `setrules fit --rule {rule}` or fit_{rule}."
        )
    if "." not in rule:
        raise unknown_name("rule", rule, built_in_rules())
    return _own_rule(import_object(rule), rule)


def _own_rule(source: Any, path: str | None = None) -> Rule:
    if inspect.isclass(source) or hasattr(source, "scores") or hasattr(source, "fit"):
        name = getattr(source, "__name__", type(source).__name__)
        return ClassRule(path or name, source, path=path)
    if not callable(source):
        raise InputError(f"The rule {path or repr(source)} is neither a function nor a class.")
    return PhiRule(path or getattr(source, "__name__", "custom"), source, path=path)
