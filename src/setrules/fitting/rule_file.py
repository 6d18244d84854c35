"""The JSON form of a fitted rule. Every version that was ever written must stay readable."""

import json
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from pydantic import Field, FiniteFloat

from setrules.base.errors import InputError
from setrules.base.saved import Saved, check_version
from setrules.fitting.cut_rule import CutRule
from setrules.fitting.cuts import Cut
from setrules.rules.named_rules import LIMITS, lacks_lambda, resolve_rule

if TYPE_CHECKING:
    from setrules.api.limits import LimitSelector

FORMAT, FORMAT_VERSION = "setrules rule", 1

_Number = FiniteFloat | Literal["inf", "-inf"]  # JSON has no infinity
_Whole = Annotated[int, Field(gt=-(2**63), lt=2**63)]
_Share = Annotated[float, Field(ge=0, le=1)]


class _Saved(Saved):
    format: str
    format_version: int
    classes: list[str | int | bool | FiniteFloat] = Field(min_length=2)
    rule: str
    uses_ids: bool
    goal: dict[str, Any]
    guarantee: str
    expected: dict[str, Any]


class _SavedCut(_Saved):
    parameters: dict[str, _Whole | _Number]
    keep_top: bool
    threshold: _Number | list[_Number]
    ties_kept: _Share | list[_Share]
    seed: int

    def selector(self, allow_import: bool) -> CutRule:
        if "." in self.rule and not allow_import:
            raise InputError(
                f"The rule is the function {self.rule}, and importing that runs its code. If you "
                "trust it, pass --allow-import (in Python, allow_import=True)."
            )
        parameters = {k: float(v) if isinstance(v, str) else v for k, v in self.parameters.items()}
        rule = resolve_rule(self.rule, parameters, self.keep_top)
        if lacks_lambda(rule):
            raise InputError("The rule pe lacks its parameter lam.")
        cut = Cut(self._per_class("threshold"), self._per_class("ties_kept"))
        return CutRule(rule, cut, self.keep_top, self.seed)

    def _per_class(self, key: str) -> Any:
        value = getattr(self, key)
        if not isinstance(value, list):
            return float(value)
        if len(value) != len(self.classes):
            raise InputError(f"{key} has {len(value)} entries for {len(self.classes)} classes.")
        return np.array([float(entry) for entry in value])


class _SavedLimits(_Saved):
    solution: dict[str, Any]

    def selector(self, allow_import: bool) -> "LimitSelector":
        from setrules.api.limits import LimitSelector  # which imports this module

        return LimitSelector.from_dict(self.solution, self.classes)


def encode(content: Mapping[str, Any]) -> str:
    for name in content["classes"]:
        if not isinstance(name, str | int | float):
            raise InputError(f"To be saved, a class must be text or a number, not {name!r}.")
    whole = _spelled_out({"format": FORMAT, "format_version": FORMAT_VERSION, **content})
    return json.dumps(whole, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def decode(content: Any) -> _SavedCut | _SavedLimits:
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError("This is not a saved rule. `setrules fit` writes one.")
    check_version(content.get("format_version"), FORMAT_VERSION)
    saved = (_SavedLimits if content.get("rule") == LIMITS else _SavedCut).checked(content)
    if len(saved.classes) > min(len(set(saved.classes)), len(set(map(str, saved.classes)))):
        raise InputError("The entry 'classes' names a class twice.")
    return saved


def _spelled_out(value: Any) -> Any:
    """Plain values, with infinity as text."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _spelled_out(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_spelled_out(item) for item in value]
    return str(value) if isinstance(value, float) and math.isinf(value) else value
