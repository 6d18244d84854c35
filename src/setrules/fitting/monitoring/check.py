"""What `FittedRule.check` finds. It knows no kind of rule: each tests its own promises."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from setrules.base.arrays import Bools, Ints, Texts, numbered
from setrules.curves.metrics import Sets
from setrules.fitting.calibration_summary import top_probabilities
from setrules.fitting.expectation import by_action, tallies, unknown_rows
from setrules.fitting.monitoring.drift import drift
from setrules.fitting.monitoring.evidence import Evidence
from setrules.fitting.selector import HAND_OFF, Record, Selector
from setrules.inputs.arguments import fraction
from setrules.rules.rows import Classes, LabelledRows, Rows

_LARGEST_SIZES = {"0": 0, "1": 1, "2": 2, "3": 3, "4 to 10": 10, "over 10": np.inf}

Result = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Check:
    """A rule, and the options of its check."""

    selector: Selector
    record: Record
    classes: Classes
    alpha: float
    with_curves: bool
    seed: int

    def of(self, rows: Rows, labels: Ints | None, groups: Ints | None, by: Texts | None) -> Result:
        """Check the rule on these rows, among whose labels a row of no class has the number c.

        `by` names the subgroups to count. The rows have them only if each has a promise.
        """
        fraction("alpha", self.alpha)
        mask = self.selector.select(rows)
        sizes = np.count_nonzero(mask, axis=1)
        actions = self.selector.actions(rows) if self.selector.has_actions else None
        summary = self.record.summary
        summarised = rows.probabilities if summary and summary.after_map else rows.before_map
        top = top_probabilities(summarised, groups, self.seed)
        result: Result = {
            "rows": len(rows),
            "tested_rows": 0,
            "alpha": self.alpha,
            "broken": None,
            "coverage": None,
            "mean_size": float(sizes.mean()),
            "drift": drift(summary, top, self.alpha),
            "promises": [],
        }
        if labels is None:
            return result | _outcomes(sizes, actions, covered=None)

        labelled = LabelledRows(**vars(rows), labels=labels, classes=self.classes, groups=groups)
        n_classes = len(self.classes)
        covered = mask[np.arange(len(rows)), labels % n_classes]
        unknown = labels == n_classes
        if unknown.any() and actions is not None:
            # Such a row is an error unless it is handed off.
            handed_off = actions == HAND_OFF
            covered[unknown] = handed_off[unknown]
            result["unknown"] = unknown_rows(unknown, caught=handed_off)
        elif unknown.any():
            # A rule without actions promises nothing for such rows, so they are counted apart.
            result["unknown"] = unknown_rows(unknown, caught=(sizes == 0) | (sizes == n_classes))
            result["unknown"]["single"] = float(np.mean(sizes[unknown] == 1))
            if unknown.all():
                return result | _outcomes(sizes, actions, covered=None)
            labelled = labelled.take(~unknown)
            sizes = sizes[~unknown]
            covered = covered[~unknown]
            by = None if by is None else by[~unknown]
        sets = Sets(sizes, covered, labelled.labels)
        evidence = Evidence(rows=labelled, sets=sets, actions=actions, seed=self.seed)
        return result | self._errors(evidence, by) | self._verdict(evidence)

    def _errors(self, evidence: Evidence, by: Texts | None) -> Result:
        """How often the rule errs in all, and by outcome, class and subgroup."""
        covered = evidence.sets.covered
        class_names = dict(enumerate(map(str, self.classes)))
        result = {
            "tested_rows": len(covered),
            "coverage": float(covered.mean()),
            **_outcomes(evidence.sets.sizes, evidence.actions, covered),
            "classes": tallies(evidence.rows.labels, covered, class_names),
        }
        if by is not None:
            names, subgroup_of_row = numbered(by)
            result["subgroups"] = tallies(subgroup_of_row, covered, dict(enumerate(names)))
        if self.with_curves:
            result["curves"] = self.selector.curves(evidence.rows, self.record)
        return result

    def _verdict(self, evidence: Evidence) -> Result:
        promises = self.selector.promises(evidence, self.record)
        if promises is None:
            return {}
        for promise in promises:  # Bonferroni's correction
            promise["p"] = min(1.0, promise["p"] * len(promises))
            promise["broken"] = promise["p"] <= self.alpha
        return {"promises": promises, "broken": any(promise["broken"] for promise in promises)}


def _outcomes(sizes: Ints, actions: Ints | None, covered: Bools | None) -> Result:
    if actions is not None:
        return {"actions": by_action(actions, sizes, covered)}
    bands = np.searchsorted(list(_LARGEST_SIZES.values()), sizes)
    return {"sizes": tallies(bands, covered, dict(enumerate(_LARGEST_SIZES)))}
