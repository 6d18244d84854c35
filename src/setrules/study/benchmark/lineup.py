"""From the settings to the methods that are measured, and to those that are shown and tested."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from setrules.base.errors import InputError
from setrules.base.names import unknown_name
from setrules.rules.registry import built_in_rules
from setrules.study.benchmark.methods import Method, methods_of, runs_by_default
from setrules.study.benchmark.names import FORMS, LEVELS, REFERENCE

if TYPE_CHECKING:
    from setrules.study.settings import Settings


@dataclass(frozen=True)
class Lineup:
    """What the tables show.

    Attributes
    ----------
    controls : the methods against which others are tested. Sizes are relative to the first.
    chosen : the user named the methods, so no figure leaves one out.
    """

    methods: list[Method]
    controls: list[str]
    levels: list[float]
    chosen: bool

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        return cls(**{**values, "methods": [Method(**method) for method in values["methods"]]})


def measured_methods(settings: "Settings") -> list[Method]:
    """Those that run by default, and any others that the settings name.

    So a choice among the usual ones leaves the measuring jobs as they are.
    """
    section = settings.benchmark
    rules = {REFERENCE, *settings.rules, *section.more_rules, *settings.custom_rules}
    named = {*(section.methods or ()), section.control}
    return [
        method
        for method in _possible_methods(settings)
        if method.name in named or (method.rule in rules and runs_by_default(method))
    ]


def measured_levels(settings: "Settings") -> list[float]:
    return sorted({*LEVELS, *settings.benchmark.levels})


def lineup_of(settings: "Settings") -> Lineup:
    section = settings.benchmark
    measured = {method.name: method for method in measured_methods(settings)}
    if section.methods:
        methods = [measured[name] for name in section.methods]
        controls = [section.control or _default_control(methods)]
    else:
        methods = list(measured.values())
        control = section.control or REFERENCE
        controls = [control + form for form in FORMS if control + form in measured]
    return Lineup(methods, controls, sorted(section.levels), chosen=bool(section.methods))


def check_lineup(settings: "Settings") -> None:
    section = settings.benchmark
    names = [method.name for method in _possible_methods(settings)]
    for name, count in Counter(names).items():
        if count > 1 and "benchmark" in settings.studies:
            raise InputError(f"custom_rules: The benchmark uses the name {name!r}. Choose another.")
    for name in section.methods or ():
        if name not in names:
            raise InputError(f"benchmark.methods: {_unknown_method(name, names, settings)}")
    if section.control is None:
        return
    if section.control not in names:
        raise InputError(f"benchmark.control: {_unknown_method(section.control, names, settings)}")
    if section.methods and section.control not in section.methods:
        raise InputError(f"benchmark.control: Add {section.control!r} to benchmark.methods.")


def _possible_methods(settings: "Settings") -> list[Method]:
    built_in = built_in_rules()
    names = [REFERENCE, *settings.rules, *settings.benchmark.more_rules, *built_in]
    return [
        method
        for choice in settings.rules_among(names)
        for method in methods_of(own=choice["name"] not in built_in, **choice)
    ]


def _default_control(methods: list[Method]) -> str:
    """ha if it is listed, and else the first built-in method."""
    if any(method.name == REFERENCE for method in methods):
        return REFERENCE
    return next((method.name for method in methods if not method.own), methods[0].name)


def _unknown_method(name: str, names: list[str], settings: "Settings") -> str:
    rule = name.partition("+")[0]
    is_known = rule in (*built_in_rules(), *settings.rules, *settings.custom_rules)
    if is_known and rule not in names:
        return f"{rule} needs features or has no threshold, so it cannot take part."
    if not is_known and "." in rule:
        return f"List {rule} under `rules` too, or give it a name under `custom_rules`."
    forms_of_rule = [other for other in names if other.partition("+")[0] == rule]
    rules = [other for other in names if "+" not in other]
    return str(unknown_name("method", name, forms_of_rule or rules))
