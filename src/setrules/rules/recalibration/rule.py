"""A rule behind a map. It learns as any rule does, so no row both fits the map and sets the cut."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from setrules.base.arrays import Bools, Floats
from setrules.curves.outcomes import Outcome
from setrules.curves.scored_rows import ScoredRows
from setrules.rules.aim import Aim
from setrules.rules.recalibration.choice import TOO_FEW_ROWS, Recalibrator
from setrules.rules.recalibration.maps import NO_MAP, Map
from setrules.rules.rows import Fold, LabelledRows, Rows
from setrules.rules.rule import Rule, pooled

AnyRows = TypeVar("AnyRows", bound=Rows)


def recalibrated(rule: Rule, how: str | Recalibrator | Map | None) -> Rule:
    """The rule behind a map that is given, or that a method will fit. None leaves it as it is."""
    if how is None or (isinstance(how, str) and how == "none"):
        return rule
    shared = {field.name: getattr(rule, field.name) for field in fields(Rule)}
    step = how if isinstance(how, Recalibrator | Map) else Recalibrator(how)
    return Recalibrated(**shared, wrapped=rule, step=step)


@dataclass(frozen=True, eq=False, kw_only=True)
class Recalibrated(Rule):
    """Its fields are those of the `wrapped` rule. Fitting turns `step` into a map."""

    wrapped: Rule
    step: Recalibrator | Map

    @cached_property
    def inner(self) -> Rule:
        """The wrapped rule, with any field that was changed on this one."""
        return replace(self.wrapped, **{x.name: getattr(self, x.name) for x in fields(Rule)})

    @property
    def recalibration(self) -> Map | None:
        return self.step if isinstance(self.step, Map) else None

    @property
    def has_threshold(self) -> bool:  # type: ignore[override]
        return self.wrapped.has_threshold

    @property
    def nested(self) -> bool:  # type: ignore[override]
        return self.wrapped.nested

    @property
    def needs(self) -> set[str]:
        return self.inner.needs | (set() if self.recalibration else {"labels"})

    @property
    def parameters(self) -> dict[str, Any]:
        return self.inner.parameters

    @property
    def state(self) -> dict[str, Any] | None:
        return self.inner.state

    def aimed_at(self, aim: Aim) -> Rule:
        return recalibrated(self.inner.aimed_at(aim), self.step)

    def at(self, threshold: float) -> Rule:
        return recalibrated(self.inner.at(threshold), self.step)

    @property
    def fallback(self) -> Rule | None:
        untuned = self.inner.fallback if self.inner.learns else self.inner
        return untuned and recalibrated(untuned, NO_MAP)

    @property
    def fallback_warning(self) -> str:
        return (
            f"{TOO_FEW_ROWS} {self.inner.fallback_warning}" if self.inner.learns else TOO_FEW_ROWS
        )

    def enough_rows(self, n_classes: int) -> int:
        own = self.inner.enough_rows(n_classes) if self.inner.learns else 0
        return max(own, Recalibrator.enough_rows(n_classes))

    def fit(self, training: LabelledRows) -> Rule:
        fitted, rule = self._with_map(training), self.inner
        if rule.learns:
            rule = rule.fit(fitted._for_learning(training))
        return recalibrated(rule, fitted.step)

    def blocks(self, rows: Rows) -> Iterable[slice]:
        return self.inner.blocks(rows)

    def scores(self, rows: Rows) -> Floats:
        return self.inner.scores(self._mapped(rows))

    def selected(self, rows: Rows, lowest: Floats) -> Bools:
        return self.inner.selected(self._mapped(rows), lowest)

    def scored(self, rows: LabelledRows) -> ScoredRows:
        return self.inner.scored(self._mapped(rows))

    def cross_fitted(self, rows: LabelledRows, folds: Iterable[Fold], grid: Floats) -> Outcome:
        fits = [(self._with_map(fold.training), fold) for fold in folds]
        names = [fit._map.name for fit, _ in fits]
        outcome: Outcome
        if len(set(names)) > 1 and self.nested and self.has_threshold:
            outcome = pooled(rows, ((self.fit(fold.training), fold.mask) for _, fold in fits))
        else:
            outcome = self._on_one_scale(rows, fits, grid)
        return replace(outcome, tuned={**outcome.tuned, "recalibration": names})

    def same_as(self, other: Rule) -> bool:
        if not isinstance(other, Recalibrated):
            return False
        return other.step is self.step and self.inner.same_as(other.inner)

    def _on_one_scale(
        self, rows: LabelledRows, fits: list[tuple[Self, Fold]], grid: Floats
    ) -> Outcome:
        """The wrapped rule's outcome on each fold's mapped rows."""
        table = np.empty(rows.probabilities.shape)
        for fit, fold in fits:
            table[fold.mask] = fit._map(fold.scored.probabilities)
        mapped = replace(rows, probabilities=table)
        folds = (
            Fold(fit._for_learning(training), replace(scored, probabilities=table[mask]), mask)
            for fit, (training, scored, mask) in fits
        )
        rule = self.inner
        outcome = rule.cross_fitted(mapped, folds, grid) if rule.learns else rule.outcome(mapped)
        return outcome.starting_from(rows.correct)

    def _with_map(self, training: LabelledRows) -> Self:
        if isinstance(self.step, Map):
            return self
        return replace(self, step=self.step.fit(training, self.aim))

    @property
    def _map(self) -> Map:
        assert isinstance(self.step, Map), "The map has yet to be fitted."
        return self.step

    def _mapped(self, rows: AnyRows) -> AnyRows:
        return replace(rows, probabilities=self._map(rows.probabilities))

    def _for_learning(self, training: LabelledRows) -> LabelledRows:
        return self._mapped(training.at_most(self.inner.enough_rows(len(training.classes))))
