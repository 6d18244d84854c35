"""The JSON form of a fitted rule. Every version that was ever written must stay readable.

Version 2 adds `state`, `features`, `salt`, `single_precision`, `softmax`, `subgroups`,
`recalibration`, `reference` and triage. Version 3 adds the exact cut's higher rank, `rescale`,
`as_float32`, `single_features` and `file_options`.
"""

import json
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, FiniteFloat, JsonValue, NonNegativeInt

from setrules.base.errors import InputError
from setrules.base.saved import Saved, check_version
from setrules.base.storage import plain
from setrules.fitting.calibration_summary import CalibrationSummary
from setrules.fitting.limits.rule import LimitRule
from setrules.fitting.threshold.cuts import EVERY_CLASS, Cut, SubgroupCuts
from setrules.fitting.threshold.rule import ThresholdRule
from setrules.fitting.triage.rule import TriageRule
from setrules.rules.draws import Draws
from setrules.rules.recalibration.maps import Map
from setrules.rules.recalibration.rule import recalibrated
from setrules.rules.registry import importable_path, resolve_rule

FORMAT, FORMAT_VERSION = "setrules rule", 3
_MOST_BYTES = 10**9
LIMITS, TRIAGE = "limits", "triage"

Selector = ThresholdRule | LimitRule | TriageRule

_UNSALTED = (
    "This rule is of format 1, and draws from each row's id alone. If new rows reuse the ids of "
    "other rows, as numbered rows do, the following does not hold: fit the rule again."
)
_INFINITE = ("inf", "-inf")  # JSON has no infinity
_Number = FiniteFloat | Literal["inf", "-inf"]
_Share = Annotated[float, Field(ge=0, le=1)]


class _SavedRule(Saved):
    format: str
    format_version: int
    classes: list[str | int | bool | FiniteFloat] = Field(min_length=2)
    rule: str
    uses_ids: bool
    single_precision: bool
    softmax: bool
    rescale: bool = False
    as_float32: bool = False
    single_features: list[NonNegativeInt] = Field(default_factory=list)
    file_options: dict[str, JsonValue] = Field(default_factory=dict)
    features: list[str] | None = None
    goal: dict[str, Any]
    guarantee: str
    expected: dict[str, Any]
    reference: CalibrationSummary | None = None
    recalibration: Map | None = None


class _SavedThreshold(Saved):
    threshold: _Number | list[_Number]
    ties_kept: _Share | list[_Share]
    higher_threshold: _Number | list[_Number] = "inf"
    higher_ties_kept: _Share | list[_Share] = 1.0
    higher_share: _Share | list[_Share] = 0.0
    offset: _Share | list[_Share] = 0.0

    def cut(self, n_classes: int) -> Cut:
        fields: dict[str, Any] = {name: getattr(self, name) for name in vars(EVERY_CLASS)}
        for key, value in fields.items():
            if isinstance(value, list) and len(value) != n_classes:
                raise InputError(f"{key} has {len(value)} entries for {n_classes} classes.")
            fields[key] = (
                np.array(list(map(float, value))) if isinstance(value, list) else float(value)
            )
        return Cut(**fields)


class _SavedCut(_SavedRule, _SavedThreshold):
    parameters: dict[str, JsonValue]
    keep_top: bool
    subgroups: dict[str, _SavedThreshold] | None = None
    seed: int
    salt: int
    state: dict[str, Any] | None = None

    def selector(self, allow_import: bool) -> ThresholdRule:
        if "." in self.rule and not allow_import:
            raise InputError(
                f"The rule is your own {self.rule}, and importing that runs its code. If you "
                "trust it, pass --allow-import (in Python, allow_import=True)."
            )
        parameters = {k: float(str(v)) if v in _INFINITE else v for k, v in self.parameters.items()}
        rule = resolve_rule(self.rule, parameters, self.keep_top)
        rule = replace(rule, draws=Draws(self.seed, self.salt))
        rule = rule if self.state is None else rule.with_state(self.state)
        if rule.learns:
            raise InputError(f"The rule {rule.name} lacks its parameters or the state it learned.")
        rule = recalibrated(rule, self.recalibration)
        if self.subgroups is None:
            return ThresholdRule(rule, self.cut(len(self.classes)))
        cuts = {name: saved.cut(len(self.classes)) for name, saved in self.subgroups.items()}
        return ThresholdRule(rule, SubgroupCuts(cuts))


class _SavedLimits(_SavedRule):
    solution: dict[str, Any]

    def selector(self, allow_import: bool) -> LimitRule:
        rule = LimitRule.from_dict(self.solution)
        if rule.classes != list(map(str, self.classes)):
            raise InputError("The classes of the entry 'solution' are not those of the rule.")
        return rule


class _SavedTriage(_SavedRule):
    solution: TriageRule

    def selector(self, allow_import: bool) -> TriageRule:
        if self.solution.max_size >= len(self.classes):
            raise InputError("The entry 'solution' allows lists of every class.")
        return self.solution


def name_of(selector: Selector) -> str:
    if isinstance(selector, ThresholdRule):
        return selector.rule.name
    return LIMITS if isinstance(selector, LimitRule) else TRIAGE


def encode(classes: tuple[Any, ...], selector: Selector, **description: Any) -> str:
    for name in classes:
        if not isinstance(name, str | int | float):
            raise InputError(f"To be saved, a class must be text or a number, not {name!r}.")
    head = {"format": FORMAT, "format_version": FORMAT_VERSION, "classes": classes}
    if not isinstance(selector, ThresholdRule):
        own = {"rule": name_of(selector), "solution": selector.model_dump()}
        return _text({**head, **own, **description})
    rule = selector.rule
    content = {
        **head,
        "rule": importable_path(rule),
        "parameters": rule.parameters,
        "keep_top": rule.keep_top,
        **_cut_entries(selector.cut),
        "seed": rule.draws.seed,
        "salt": rule.draws.salt,
        **description,
    }
    if (state := rule.state) is None:
        return _text(content)
    text = _text({**content, "state": state})
    _check_copy(selector, text)
    return text


def _cut_entries(cut: Cut | SubgroupCuts) -> dict[str, Any]:
    if isinstance(cut, SubgroupCuts):
        subgroups = {name: _cut_entries(own) for name, own in cut.cuts.items()}
        return _cut_entries(EVERY_CLASS) | {"subgroups": subgroups}
    if cut.mixes_ranks:
        return vars(cut)
    return {"threshold": cut.threshold, "ties_kept": cut.ties_kept}


def check_size(size: int, subject: str) -> None:
    if size > _MOST_BYTES:
        raise InputError(f"{subject} takes {size / 1e9:.1f} GB, and a saved rule's limit is 1 GB.")


def decode(content: Any) -> _SavedCut | _SavedLimits | _SavedTriage:
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError("This is not a saved rule. `setrules fit` writes one.")
    check_version(content.get("format_version"), FORMAT_VERSION)
    name = content.get("rule")
    form = _SavedLimits if name == LIMITS else _SavedTriage if name == TRIAGE else _SavedCut
    if content["format_version"] == 1:
        added = {"salt": 0} if form is _SavedCut else {}
        content = {"single_precision": False, "softmax": False, **added, **content}
    saved = form.checked(content)
    if isinstance(saved, _SavedCut) and saved.format_version == 1:
        saved.as_float32 = _was_cut_on_float32(saved)
    if saved.format_version < FORMAT_VERSION and _draws_from_ids_alone(saved):
        saved.guarantee = f"{_UNSALTED} {saved.guarantee}"
    if len(saved.classes) > min(len(set(saved.classes)), len(set(map(str, saved.classes)))):
        raise InputError("The entry 'classes' names a class twice.")
    if saved.recalibration:
        saved.recalibration.check(len(saved.classes))
    return saved


def _was_cut_on_float32(saved: _SavedCut) -> bool:
    """Whether the thresholds are float32 values that nobody would have typed."""
    thresholds = np.ravel(saved.cut(len(saved.classes)).threshold)
    with np.errstate(over="ignore"):
        are_float32 = (thresholds.astype(np.float32) == thresholds).all()
        return bool(are_float32 and (thresholds.round(6) != thresholds).any())


def _draws_from_ids_alone(saved: _SavedCut | _SavedLimits | _SavedTriage) -> bool:
    if isinstance(saved, _SavedCut):
        return saved.uses_ids and not saved.salt
    return isinstance(saved, _SavedLimits) and saved.uses_ids and not saved.solution.get("salt")


def _check_copy(selector: ThresholdRule, text: str) -> None:
    """A class may keep what it needs where no file can hold it, and would then give other sets."""
    if selector.sample is None:
        return
    scores = selector.rule.scores(selector.sample)
    try:
        copy = _SavedCut.checked(json.loads(text)).selector(allow_import=True).rule
        same = np.allclose(copy.scores(selector.sample), scores, rtol=1e-9, atol=0)
        cause = "" if same else "It gives other scores."
    except InputError as error:
        cause = f"{error}."
    if cause:
        raise InputError(
            f"The rule {selector.rule.name} cannot be saved, since its saved copy would not work: "
            f"{cause} Keep each argument in an attribute of its name, and all that it learns in "
            "attributes whose names end in an underscore."
        )


def _text(content: Mapping[str, Any]) -> str:
    spelled = plain(content, lambda x: x if math.isnan(x) else str(x))
    try:
        return json.dumps(spelled, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
    except (TypeError, ValueError) as error:
        raise InputError(f"A parameter of {content['rule']} cannot be saved: {error}.") from error
