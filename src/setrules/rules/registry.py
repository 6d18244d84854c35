"""One mechanism for every rule that needs only a row's posteriors.

A rule gives the class at each rank a score m that does not rise with the rank. The set at
threshold t holds the classes with m > t, so the scores are the breakpoints of the rule's curve.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from setrules.base.arrays import Floats
from setrules.base.errors import InputError
from setrules.base.names import import_object, unknown_name
from setrules.curves.scored_rows import scores_from_phi
from setrules.rules import conformal, phi, utility

# A utility rule scores its classes +inf or -inf, so any finite threshold gives its one set.
Kind = Literal["phi", "score", "utility"]


@dataclass(frozen=True)
class Rule:
    """A function of `phi`, `conformal` or `utility`, with values for its parameters."""

    name: str
    function: Callable[..., Floats]
    kind: Kind = "phi"
    randomised: bool = False
    parameters: Mapping[str, float] = field(default_factory=dict)

    @property
    def defaults(self) -> dict[str, float]:
        """The function's numeric keyword parameters."""
        signature = inspect.signature(self.function).parameters.values()
        return {p.name: p.default for p in signature if isinstance(p.default, int | float)}

    def with_parameters(self, **parameters: float) -> "Rule":
        for name in parameters.keys() - self.defaults.keys():
            raise unknown_name(f"parameter of {self.name}", name, self.defaults)
        return replace(self, parameters={**self.parameters, **parameters})

    def scores(self, p: Floats, draws: Floats | None = None) -> Floats:
        """Scores (n, c) by rank, for sorted posteriors and, if randomised, one draw per row."""
        if self.kind == "utility":
            sizes = np.arange(1, p.shape[1] + 1)
            best = utility.best_sizes(p, self.function(sizes, **self.parameters))
            return np.where(sizes <= best[:, None], np.inf, -np.inf)
        if self.kind == "phi":
            return scores_from_phi(self._checked_phi(p))
        if not self.randomised:
            return self.function(p, **self.parameters)
        if draws is None:
            raise InputError(f"The rule {self.name} is randomised: it needs one draw per row.")
        return self.function(p, draws[:, None], **self.parameters)

    def _checked_phi(self, p: Floats) -> Floats:
        frozen = p.view()
        frozen.flags.writeable = False  # other rules share these rows
        try:
            values = np.asarray(self.function(frozen, **self.parameters), dtype=np.float64)
        except MemoryError:
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise InputError(f"The rule {self.name} failed with {cause}") from error
        if values.shape != (expected := (len(p), p.shape[1] - 1)):
            raise InputError(
                f"The rule {self.name} returned shape {values.shape}. For sorted posteriors of "
                f"shape {p.shape} it must return phi_1 ... phi_(c-1), of shape {expected}."
            )
        if not np.isfinite(values).all():
            row = p[np.flatnonzero(~np.isfinite(values).all(axis=1))[0]]
            raise InputError(f"The rule {self.name} returned NaN or infinity for the row {row}.")
        return values


RULES = {
    rule.name: rule
    for rule in (
        Rule("chow", phi.chow),
        Rule("topk", phi.topk),
        Rule("cr", phi.cr),
        Rule("ha", phi.ha),
        Rule("horiuchi", phi.horiuchi),
        Rule("lc", phi.lc),
        Rule("entropy", phi.entropy),
        Rule("pe", phi.pe),
        Rule("lac", conformal.lac, "score"),
        Rule("aps", phi.cr),
        Rule("aps_random", conformal.aps_random, "score", randomised=True),
        Rule("raps", conformal.raps, "score", randomised=True),
        Rule("saps", conformal.saps, "score", randomised=True),
        Rule("u65", utility.u65, "utility"),
        Rule("u80", utility.u80, "utility"),
        Rule("f_beta", utility.f_beta, "utility"),
    )
}

RuleLike = str | Rule | Callable[..., Floats]


def get_rule(rule: RuleLike) -> Rule:
    """The rule for a name, a phi function, or the dotted path of one."""
    if isinstance(rule, Rule):
        return rule
    if callable(rule):
        return Rule(getattr(rule, "__name__", "custom"), rule)
    if rule in RULES:
        return RULES[rule]
    if not isinstance(rule, str) or "." not in rule:
        raise unknown_name("rule", str(rule), RULES)
    function = import_object(rule)
    if not callable(function):
        raise InputError(f"The rule {rule} is not a function.")
    return Rule(rule, function)
