"""What `FittedRule.check` finds."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from setrules.base.arrays import Bools, Ints, numbered
from setrules.curves.metrics import Sets
from setrules.fitting.calibration_summary import top_probabilities
from setrules.fitting.expectation import by_action, tallies, unknown_rows
from setrules.fitting.limits.problem import fraction
from setrules.fitting.limits.rule import LimitRule
from setrules.fitting.monitoring import curves, promises
from setrules.fitting.monitoring.drift import drift
from setrules.fitting.threshold.rule import ThresholdRule
from setrules.fitting.triage.rule import HAND_OFF, TriageRule
from setrules.rules.rows import LabelledRows, Rows

if TYPE_CHECKING:
    from setrules.fitting.fitted import FittedRule

_SIZES = {"0": 0, "1": 1, "2": 2, "3": 3, "4 to 10": 10, "over 10": np.inf}  # with the largest


@dataclass(frozen=True)
class Check:
    """The options of a check. Among its labels, a row of no class has the label c."""

    rule: "FittedRule"
    alpha: float
    with_curves: bool
    seed: int

    def of(self, rows: Rows, labels: Ints | None, groups: Ints | None, by: Any) -> dict[str, Any]:
        """`by` names the subgroups to count. The rows have them only if each has a promise."""
        fraction("alpha", self.alpha)
        for name in self.rule.goal.keys() & {"coverage", "answer_error", "list_error"}:
            fraction(f"The rule's {name}", self.rule.goal[name])  # loading does not read the goal
        selector = self.rule._selector
        mask = selector.select(rows)
        sizes = np.count_nonzero(mask, axis=1)
        actions = selector.actions(rows) if isinstance(selector, TriageRule) else None
        top = top_probabilities(rows, groups, self.seed)
        found: dict[str, Any] = {
            "rows": len(rows),
            "tested_rows": 0,
            "alpha": self.alpha,
            "broken": None,
            "coverage": None,
            "mean_size": float(sizes.mean()),
            "drift": drift(self.rule._reference, top, self.alpha),
            "promises": [],
        }
        if labels is None:
            return found | _outcomes(sizes, actions, None)
        known = LabelledRows(**vars(rows), labels=labels, classes=self.rule.classes, groups=groups)
        return found | self._labelled(known, mask, sizes, actions, by)

    def _labelled(
        self, rows: LabelledRows, mask: Bools, sizes: Ints, actions: Ints | None, by: Any
    ) -> dict[str, Any]:
        c = len(rows.classes)
        unknown = rows.labels == c
        covered = mask[np.arange(len(rows)), rows.labels % c]
        found: dict[str, Any] = {}
        if unknown.any():
            caught = sizes % c == 0 if actions is None else actions == HAND_OFF
            covered[unknown], found["unknown"] = caught[unknown], unknown_rows(unknown, caught)
            if actions is None:  # only triage promises anything for such rows
                found["unknown"]["single"] = float(np.mean(sizes[unknown] == 1))
                if unknown.all():
                    return found | _outcomes(sizes, None, None)
                rows, sizes, covered = rows.take(~unknown), sizes[~unknown], covered[~unknown]
                by = None if by is None else by[~unknown]
        sets = Sets(sizes, covered, rows.labels)
        found["tested_rows"] = len(rows)
        found |= {"coverage": float(covered.mean()), **_outcomes(sizes, actions, covered)}
        found["classes"] = tallies(rows.labels, covered, dict(enumerate(map(str, rows.classes))))
        if by is not None:
            names, numbers = numbered(by)
            found["subgroups"] = tallies(numbers, covered, dict(enumerate(names)))
        if (made := self._promises(promises.Evidence(rows, sets, self.seed), actions)) is not None:
            for promise in made:  # Bonferroni's correction
                promise["p"] = min(1.0, promise["p"] * len(made))
                promise["broken"] = promise["p"] <= self.alpha
            found |= {"promises": made, "broken": any(promise["broken"] for promise in made)}
        if self.with_curves:
            found["curves"] = self._curves(rows)
        return found

    def _promises(
        self, evidence: promises.Evidence, actions: Ints | None
    ) -> list[promises.Promise] | None:
        """Those on which the rows have a bearing, or None if the rule promises nothing."""
        goal, expected, selector = self.rule.goal, self.rule.expected, self.rule._selector
        if actions is not None:
            return list(promises.triage_promises(evidence, goal, actions))
        if isinstance(selector, LimitRule):
            certified = selector.confidence is not None
            return list(promises.limit_promises(evidence, selector)) if certified else None
        if "coverage" not in goal or "cv" in goal:  # the promise of cv needs its folds' models
            return None
        count = expected.get("groups", expected.get("rows"))
        exact = isinstance(selector, ThresholdRule) and selector.cut.mixes_ranks
        return list(promises.coverage_promises(evidence, goal, count, self.rule._reference, exact))

    def _curves(self, rows: LabelledRows) -> dict[str, Any]:
        if isinstance(selector := self.rule._selector, TriageRule):
            return curves.triage_curves(selector, rows, "list_error" in self.rule.goal)
        return curves.coverage_curve(selector, rows)


def _outcomes(sizes: Ints, actions: Ints | None, covered: Bools | None) -> dict[str, Any]:
    if actions is not None:
        return {"actions": by_action(actions, sizes, covered)}
    bands = np.searchsorted(list(_SIZES.values()), sizes)
    return {"sizes": tallies(bands, covered, dict(enumerate(_SIZES)))}
