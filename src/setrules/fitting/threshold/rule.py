"""A rule at a fixed cut, and its entries in a file."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field, FiniteFloat, JsonValue

from setrules.base.arrays import Bools, Floats
from setrules.base.errors import InputError
from setrules.base.saved import Saved
from setrules.fitting.saved_rule import SavedRule
from setrules.fitting.selector import Record, Selector
from setrules.fitting.threshold.cuts import EVERY_CLASS, Cut, SubgroupCuts
from setrules.inputs.reader import Needs
from setrules.rules.aim import Aim
from setrules.rules.draws import Draws
from setrules.rules.registry import importable_path, resolve_rule
from setrules.rules.rows import LabelledRows, Rows
from setrules.rules.rule import Rule
from setrules.rules.scorer import Scorer, scorer

if TYPE_CHECKING:
    from setrules.fitting.monitoring.evidence import Evidence, Promise

_Number = FiniteFloat | Literal["inf", "-inf"]  # JSON has no infinity
_Share = Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True)
class ThresholdRule(Selector):
    """`sample` holds a few calibration rows, on which a saved copy of a learned rule is tried."""

    rule: Rule
    cut: Cut | SubgroupCuts
    sample: Rows | None = None

    @property
    def name(self) -> str:
        return self.rule.name

    @cached_property
    def needs(self) -> Needs:
        return Needs(
            draws="draws" in self.rule.needs or self._cut_is_random,
            features_for=self.rule.name if self.rule.needs_features else None,
            subgroups=self.cut.cuts if isinstance(self.cut, SubgroupCuts) else None,
            defers_rounding=self._scorer.defers_rounding,
        )

    @property
    def threshold(self) -> Any:
        return self.cut.public_threshold if self.rule.has_threshold else None

    @property
    def parameters(self) -> dict[str, Any]:
        return self.rule.parameters

    def select(self, rows: Rows) -> Bools:
        draws = cut_draws(self.rule, rows) if self._cut_is_random else None
        if len(rows) == 1:  # as in serving, where every microsecond counts
            return self._selected(rows, draws)
        sets = np.empty(rows.probabilities.shape, dtype=bool)
        for span in self._scorer.blocks(rows):
            sets[span] = self._selected(rows.take(span), None if draws is None else draws[span])
        return sets

    def posteriors(self, rows: Rows) -> Floats:
        return self.rule.posteriors(rows)

    def promises(self, evidence: "Evidence", record: Record) -> "list[Promise] | None":
        from setrules.fitting.threshold.promises import coverage_promises

        return coverage_promises(evidence, record, self.cut.mixes_ranks)

    def curves(self, rows: LabelledRows, record: Record) -> dict[str, Any]:
        from setrules.fitting.monitoring.curves import coverage_curve

        if self.rule.has_threshold:
            return coverage_curve(rows, self.rule)
        return coverage_curve(replace(rows, probabilities=rows.before_map))

    def entries(self) -> dict[str, Any]:
        rule = self.rule
        entries = {
            "rule": importable_path(rule),
            "parameters": rule.parameters,
            "keep_top": rule.keep_top,
            **_cut_entries(self.cut),
            "seed": rule.draws.seed,
            "salt": rule.draws.salt,
        }
        if "coverage" in rule.needs:
            entries["level"] = rule.aim.coverage
        state = rule.state
        if state is None:
            return entries
        self._try_copy(entries["rule"], state)
        return entries | {"state": state}

    @cached_property
    def _scorer(self) -> Scorer:
        return scorer(self.rule)

    @cached_property
    def _cut_is_random(self) -> bool:
        return self.cut.is_random

    def _selected(self, rows: Rows, draws: Floats | None) -> Bools:
        return self._scorer.selected(rows, self.cut.for_rows(rows.by).lowest(draws))

    def _try_copy(self, path: str, state: dict[str, Any]) -> None:
        """A class may keep what it needs where no file can hold it, and then score otherwise."""
        if self.sample is None:
            return
        rule = self.rule
        scores = rule.scores(self.sample)
        try:
            copy = resolve_rule(path, rule.parameters, rule.keep_top)
            copy = replace(copy, draws=rule.draws, aim=rule.aim)
            copy = copy.with_state(json.loads(json.dumps(state)))
            if np.allclose(copy.scores(self.sample), scores, rtol=1e-9, atol=0):
                return
            cause = "It gives other scores."
        except InputError as error:
            cause = f"{error}."
        raise InputError(
            f"The rule {rule.name} cannot be saved, since its saved copy would not work: "
            f"{cause} Keep each argument in an attribute of its name, and all that it learns in "
            "attributes whose names end in an underscore."
        )


def cut_draws(rule: Rule, rows: Rows) -> Floats:
    """Each row's draw for a random cut. It is independent of the rule's own draw."""
    return rule.draws.of(rows.before_map, rows.ids, "ties")


def _cut_entries(cut: Cut | SubgroupCuts) -> dict[str, Any]:
    if isinstance(cut, SubgroupCuts):
        subgroups = {name: _cut_entries(part) for name, part in cut.cuts.items()}
        return _cut_entries(EVERY_CLASS) | {"subgroups": subgroups}
    if cut.mixes_ranks:
        return vars(cut)
    return {"threshold": cut.threshold, "ties_kept": cut.ties_kept}


class _SavedCut(Saved):
    threshold: _Number | list[_Number]
    ties_kept: _Share | list[_Share]
    higher_threshold: _Number | list[_Number] = "inf"
    higher_ties_kept: _Share | list[_Share] = 1.0
    higher_share: _Share | list[_Share] = 0.0
    offset: _Share | list[_Share] = 0.0

    def cut(self, n_classes: int) -> Cut:
        fields: dict[str, Any] = {}
        for name in _SavedCut.model_fields:
            value = getattr(self, name)
            if not isinstance(value, list):
                fields[name] = float(value)
            elif len(value) == n_classes:
                fields[name] = np.array([float(entry) for entry in value])
            else:
                raise InputError(f"{name} has {len(value)} entries for {n_classes} classes.")
        return Cut(**fields)


class SavedThresholdRule(SavedRule, _SavedCut):
    parameters: dict[str, JsonValue]
    keep_top: bool
    subgroups: dict[str, _SavedCut] | None = None
    level: _Share | None = None
    seed: int
    salt: int
    state: dict[str, Any] | None = None

    lacking_in_format_1: ClassVar[dict[str, Any]] = SavedRule.lacking_in_format_1 | {"salt": 0}

    def selector(self, allow_import: bool) -> ThresholdRule:
        if "." in self.rule and not allow_import:
            raise InputError(
                f"The rule is your own {self.rule}, and importing that runs its code. If you "
                "trust it, pass --allow-import (in Python, allow_import=True)."
            )
        parameters = {
            name: float(str(value)) if value in ("inf", "-inf") else value
            for name, value in self.parameters.items()
        }
        rule = resolve_rule(self.rule, parameters, self.keep_top)
        rule = replace(rule, draws=Draws(self.seed, self.salt), aim=Aim(self.level))
        if self.state is not None:
            rule = rule.with_state(self.state)
        if rule.learns:
            raise InputError(f"The rule {rule.name} lacks its parameters or the state it learned.")
        n_classes = len(self.classes)
        if self.subgroups is None:
            return ThresholdRule(rule, self.cut(n_classes))
        cuts = {name: saved.cut(n_classes) for name, saved in self.subgroups.items()}
        return ThresholdRule(rule, SubgroupCuts(cuts))

    def migrate(self) -> None:
        if self.uses_ids and not self.salt:
            self.disown_unsalted_draws()
        if self.format_version == 1:
            self.as_float32 = self._was_cut_on_float32()

    def _was_cut_on_float32(self) -> bool:
        """Whether the thresholds are float32 values that nobody would have typed."""
        thresholds = np.ravel(self.cut(len(self.classes)).threshold)
        with np.errstate(over="ignore"):
            are_float32 = (thresholds.astype(np.float32) == thresholds).all()
            return bool(are_float32 and (thresholds.round(6) != thresholds).any())
