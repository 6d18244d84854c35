"""What `FittedRule.check` finds. It knows no kind of rule: each says what it promised."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from setrules.base.arrays import Bools, Ints, Texts, numbered
from setrules.base.seeds import derive_seed
from setrules.curves.metrics import Sets
from setrules.fitting.calibration_summary import tops_of
from setrules.fitting.expectation import by_action, tallies, unknown_rows
from setrules.fitting.monitoring.betting import spent_on
from setrules.fitting.monitoring.drift import drift
from setrules.fitting.monitoring.evidence import Evidence, Promise
from setrules.fitting.monitoring.history import Entry, History, Mean, identity, means_by_measure
from setrules.fitting.monitoring.seen_rows import NewRows, name_hashes, packed
from setrules.fitting.selector import HAND_OFF, Record, Selector
from setrules.inputs.arguments import checked_ids, fraction
from setrules.inputs.keys import Keys, as_texts, checked_keys, says_independent
from setrules.rules.rows import Classes, LabelledRows, Rows

_LARGEST_SIZES = {"0": 0, "1": 1, "2": 2, "3": 3, "4 to 10": 10, "over 10": np.inf}

Result = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Batch:
    """The rows of one check. Among the `labels`, a row of no class has the number c.

    One of a rare class that the rule lacks has c + 1, and is a miss.
    `by` names the subgroups to count. The rows have them only if each has a promise.
    """

    rows: Rows
    labels: Ints | None
    ids: Texts | None
    group_names: Texts | None
    groups: Ints | None
    by: Texts | None

    @classmethod
    def checked(cls, rows: Rows, labels: Ints | None, ids: Any, groups: Keys, by: Keys) -> "Batch":
        n_rows = len(rows)
        ids = checked_ids(ids, n_rows)
        group_names = None
        if groups is not None and not says_independent(groups):
            group_names = as_texts(groups, n_rows, "groups")
            groups = group_names
        keys = checked_keys(n_rows, ids, groups, by)
        return cls(rows=rows, labels=labels, ids=ids, group_names=group_names, **keys)

    def hashed(self) -> NewRows:
        ids = None if self.ids is None else as_texts(self.ids, len(self.rows), "ids")
        return NewRows(self.rows.before_map, self.labels, ids)


@dataclass(frozen=True, kw_only=True)
class Check:
    """A rule, and the options of its check."""

    selector: Selector
    record: Record
    classes: Classes
    alpha: float
    with_curves: bool
    seed: int

    def __post_init__(self) -> None:
        fraction("alpha", self.alpha)

    def once(self, batch: Batch) -> Result:
        """Judge the rule by these rows alone."""
        result, promises = self._measured(batch, returning=np.zeros(len(batch.rows), dtype=bool))
        if promises is None:
            return result
        promises = [promise for promise in promises if not promise.repeats_another]
        findings = [
            {
                "measure": promise.measure,
                "level": promise.level,
                "observed": float(promise.values.mean()),
                "rows": len(promise.values),
                "p": min(1.0, promise.p_value() * len(promises)),  # Bonferroni's correction
                **promise.place,
            }
            for promise in promises
        ]
        return result | self._verdict(findings)

    def after(self, earlier: Mapping[str, Any], batch: Batch) -> Result:
        """Judge the rule by these rows and the `earlier` checks, and extend their history."""
        history = History.opened(earlier, identity(self.selector, self.record, self.classes))
        has_labels = batch.labels is not None
        hashed = batch.hashed()
        history.refuse_seen(hashed, has_labels, self.record.summary)
        returning = np.zeros(len(batch.rows), dtype=bool)
        new_groups = np.empty(0, dtype=object)
        if has_labels and batch.group_names is not None:
            returning = history.returning(batch.group_names)
            new_groups = batch.group_names[~returning]

        # With one seed for all checks, files of one layout would have the same rows picked.
        number = len(history.checks)
        seed = derive_seed(self.seed, "history", history.rule, number)
        result, promises = replace(self, seed=seed)._measured(batch, returning, spent_on(number))
        accounts, log_evidence = history.bet(promises or [], seed)
        entry = Entry(
            rows=len(batch.rows),
            has_labels=has_labels,
            means=means_by_measure(promises) if promises else _coverage_alone(result),
            log_evidence=log_evidence,
            drift_p=result["drift"]["p"],
            marks=hashed.marks,
            groups=packed(np.unique(name_hashes(new_groups))),
        )
        history = History(rule=history.rule, accounts=accounts, checks=[*history.checks, entry])
        if promises is not None or accounts:
            result |= self._verdict(self._findings_so_far(history))
        return result | {"returning_rows": int(returning.sum()), "history": history.as_json()}

    def _findings_so_far(self, history: History) -> list[Result]:
        class_by_name = {str(name): name for name in self.classes}
        findings = []
        for account in history.accounts.values():
            finding = {
                "measure": account.measure,
                "level": account.level,
                "observed": account.total / account.rows,
                "rows": account.rows,
                "p": account.p_value,
                **account.place,
            }
            if "class" in account.place:
                finding["class"] = class_by_name[account.place["class"]]
            findings.append(finding)
        return findings

    def _verdict(self, findings: list[Result]) -> Result:
        judged = [finding | {"broken": finding["p"] <= self.alpha} for finding in findings]
        return {"promises": judged, "broken": any(finding["broken"] for finding in judged)}

    def _measured(
        self, batch: Batch, returning: Bools, drifts_share_of_alpha: float = 1.0
    ) -> tuple[Result, list[Promise] | None]:
        """The rows' figures and drift, and the promises that they bear on, if the rule has any."""
        rows = batch.rows
        labels = batch.labels
        mask = self.selector.select(rows)
        sizes = np.count_nonzero(mask, axis=1)
        actions = self.selector.actions(rows) if self.selector.has_actions else None
        result: Result = {
            "rows": len(rows),
            "tested_rows": 0,
            "alpha": self.alpha,
            "broken": None,
            "coverage": None,
            "mean_size": float(sizes.mean()),
            "drift": self._drift(batch, drifts_share_of_alpha),
            "promises": [],
        }
        if labels is None:
            return result | _outcomes(sizes, actions, covered=None), None

        n_classes = len(self.classes)
        columns = np.minimum(labels, n_classes)
        labelled = LabelledRows(
            **vars(rows), labels=columns, classes=self.classes, groups=batch.groups
        )
        by = batch.by
        covered = mask[np.arange(len(rows)), labels % n_classes] & (labels < n_classes)
        unknown = labels == n_classes if actions is None else labels >= n_classes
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
                return result | _outcomes(sizes, actions, covered=None), None
            labelled = labelled.take(~unknown)
            sizes = sizes[~unknown]
            covered = covered[~unknown]
            returning = returning[~unknown]
            by = None if by is None else by[~unknown]
        evidence = Evidence(
            rows=labelled,
            sets=Sets(sizes, covered, labelled.labels),
            actions=actions,
            returning=returning,
            seed=self.seed,
        )
        promises = self.selector.promises(evidence, self.record)
        if promises is not None:
            promises = [promise for promise in promises if len(promise.values)]
        return result | self._errors(evidence, by), promises

    def _drift(self, batch: Batch, share_of_alpha: float) -> Result:
        summary = self.record.summary
        rows = batch.rows
        summarised = rows.probabilities if summary and summary.after_map else rows.before_map
        tops = tops_of(summarised, batch.groups, self.seed)
        return drift(summary, tops, self.classes, self.alpha, share_of_alpha)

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
            rows = evidence.rows
            if evidence.actions is None:  # only triage's curves take rows without a column
                rows = rows.take(rows.labels < len(self.classes))
            result["curves"] = self.selector.curves(rows, self.record)
        return result


def _outcomes(sizes: Ints, actions: Ints | None, covered: Bools | None) -> Result:
    if actions is not None:
        return {"actions": by_action(actions, sizes, covered)}
    bands = np.searchsorted(list(_LARGEST_SIZES.values()), sizes)
    return {"sizes": tallies(bands, covered, dict(enumerate(_LARGEST_SIZES)))}


def _coverage_alone(result: Result) -> dict[str, Mean]:
    """What a history keeps of rows that bear on no promise."""
    if result["coverage"] is None or "actions" in result:
        return {}
    return {"coverage": Mean(rows=result["tested_rows"], observed=result["coverage"], level=None)}
