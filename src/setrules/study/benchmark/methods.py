"""The methods that compete: each rule, with and without its top class, in three forms."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from setrules.rules.ranked import PhiRule
from setrules.rules.registry import resolve_rule
from setrules.rules.rule import Rule
from setrules.study.benchmark.names import CROSS_FITTED, FORMS, PLAIN, TOP

# To save time, others are cross-fitted only on request. A rule that learns is tuned four times.
_CROSS_FITTED_RULES = ("ha", "cr", "lac", "aps_random", "raps", "saps")


@dataclass(frozen=True)
class Method:
    """One way to run a rule.

    Attributes
    ----------
    rule : the rule's name in the settings.
    arguments : those of `resolve_rule` and `fit_rule`.
    top : "+top" if the benchmark makes it keep the top class, and else "".
    form : one of `FORMS`.
    own : the rule is the user's.
    """

    rule: str
    arguments: Mapping[str, Any]
    top: str
    form: str
    never_empty: bool
    own: bool

    @property
    def name(self) -> str:
        return self.rule + self.top + self.form

    @cached_property
    def resolved(self) -> Rule:
        return resolve_rule(**self.arguments, name=self.rule)

    @property
    def traits(self) -> dict[str, Any]:
        """The columns that describe it in the tables."""
        return {
            "never_empty": self.never_empty,
            "recalibrated": self.form != PLAIN,
            "proven": self.form != CROSS_FITTED,
            "own": self.own,
            "rule": self.rule,
        }


def takes_part(rule: Rule) -> bool:
    """A rule must have a cut to set, and stored posteriors come without features."""
    return rule.has_threshold and not rule.needs_features


def methods_of(name: str, own: bool, **arguments: Any) -> Iterator[Method]:
    """Every way in which the benchmark can run a rule. `arguments` are those of `resolve_rule`."""
    rule = resolve_rule(**arguments)
    if not takes_part(rule):
        return
    never_empty = rule.keep_top or isinstance(rule, PhiRule)
    for form in FORMS:
        yield Method(name, arguments, top="", form=form, never_empty=never_empty, own=own)
    if not never_empty:
        with_top = arguments | {"keep_top": True}
        for form in FORMS:
            yield Method(name, with_top, top=TOP, form=form, never_empty=True, own=own)


def runs_by_default(method: Method) -> bool:
    """Whether a method is measured even if `benchmark.methods` does not name it."""
    if method.own:
        return True
    if method.rule == "lac" and method.top:  # which is ha
        return False
    return method.form != CROSS_FITTED or method.rule in _CROSS_FITTED_RULES
