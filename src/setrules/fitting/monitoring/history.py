"""What one check hands to the next, as plain JSON. Every version must stay readable."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from pydantic import FiniteFloat, NonNegativeInt, PositiveInt, ValidationError

from setrules.base.arrays import Bools, Texts
from setrules.base.errors import InputError
from setrules.base.saved import Saved
from setrules.base.storage import plain
from setrules.fitting.calibration_summary import CalibrationSummary
from setrules.fitting.monitoring.betting import Account
from setrules.fitting.monitoring.evidence import Promise
from setrules.fitting.monitoring.seen_rows import NewRows, PackedHashes, RowMarks, returning_rows
from setrules.fitting.selector import Record, Selector
from setrules.rules.rows import Classes

FORMAT = "setrules history"
FORMAT_VERSION = 1


class HistoryError(InputError):
    """The history cannot take this check."""


class Mean(Saved):
    """A measure's mean in one check, and its promised level if all those rows have the same."""

    rows: PositiveInt
    observed: FiniteFloat
    level: FiniteFloat | None


class Entry(Saved):
    """One check.

    Attributes
    ----------
    log_evidence : the most that any promise had against it during this check, if any was tested.
    drift_p : corrected for the check's share of alpha.
    groups : the hashes of the groups that it was the first to test.
    """

    rows: NonNegativeInt
    has_labels: bool
    means: dict[str, Mean]
    log_evidence: FiniteFloat | None
    drift_p: FiniteFloat | None
    marks: RowMarks
    groups: PackedHashes


class History(Saved):
    """The checks of one `rule` in their order, and the account of each promise that they tested."""

    rule: str
    accounts: dict[str, Account]
    checks: list[Entry]

    @classmethod
    def opened(cls, content: Any, rule: str) -> Self:
        """What `as_json` gave for the rule with this `identity`, or for {} a new one."""
        if not isinstance(content, Mapping) or (content and content.get("format") != FORMAT):
            raise HistoryError(
                "This is not a history of checks. To start one, name a new file with --history (in "
                'Python, pass history={}, and from then on the last result\'s "history").'
            )
        if not content:
            return cls(rule=rule, accounts={}, checks=[])
        history = cls._undamaged(content)
        if history.rule != rule:
            raise HistoryError(
                "The history belongs to another rule. Start a new one for each rule, also after a "
                "refit."
            )
        return history

    @classmethod
    def _undamaged(cls, content: Mapping[str, Any]) -> Self:
        version = content.get("format_version")
        if type(version) is not int or version < 1:
            raise damaged(f"{version!r} is no format version")
        if version > FORMAT_VERSION:
            raise HistoryError(
                f"The history has format version {version}, and this setrules reads version "
                f"{FORMAT_VERSION}. Upgrade setrules."
            )
        wrapping = ("format", "format_version", "checksum")
        try:
            history = cls.model_validate({k: x for k, x in content.items() if k not in wrapping})
        except ValidationError as error:
            place = "/".join(map(str, error.errors()[0]["loc"]))
            raise damaged(f"the entry {place!r} is wrong") from error
        if _digest(history.model_dump()) != content.get("checksum"):
            raise damaged("it was changed after it was written")
        return history

    def as_json(self) -> dict[str, Any]:
        content = self.model_dump()
        header = {"format": FORMAT, "format_version": FORMAT_VERSION, "checksum": _digest(content)}
        return header | content

    def refuse_seen(
        self, rows: NewRows, has_labels: bool, summary: CalibrationSummary | None
    ) -> None:
        """Rows that were checked without labels may come again once their labels are known."""
        earlier = {
            number: check.marks
            for number, check in enumerate(self.checks, start=1)
            if check.has_labels or not has_labels
        }
        if not earlier:
            return
        seen = rows.seen_in(list(earlier.values()), summary)
        if seen.any():
            raise HistoryError(
                "The history has seen these rows, or some of them, in its check "
                f"{list(earlier)[seen.argmax()]}. Rows that count twice would raise false alarms, "
                "so give only the new ones. To look at these again, check without the history."
            )

    def returning(self, groups: Texts) -> Bools:
        """Mark the rows of groups that have been tested, which would not be independent."""
        returning = returning_rows(groups, [check.groups for check in self.checks])
        if returning.all():
            raise HistoryError(
                "The history has seen all of these groups, and a group can be tested only once. If "
                "they are new groups with old names, give them names of their own."
            )
        return returning

    def bet(
        self, promises: Sequence[Promise], seed: int
    ) -> tuple[dict[str, Account], float | None]:
        """The accounts after betting on these promises' rows, and the check's `log_evidence`."""
        accounts = dict(self.accounts)
        evidence = []
        for promise in promises:
            unused = Account(
                measure=promise.measure, level=float(promise.level), place=promise.place_as_text
            )
            accounts[promise.key], log_evidence = accounts.get(promise.key, unused).after(
                log_gains=promise.log_gains(self.accounts, seed),
                total=int(promise.values.sum()),
                share_of_alpha=promise.share_of_alpha,
            )
            evidence.append(log_evidence)
        return accounts, max(evidence, default=None)


def means_by_measure(promises: Sequence[Promise]) -> dict[str, Mean]:
    """Each measure's mean over all rows, or else over the classes and subgroups with a promise."""
    means = {}
    for measure in dict.fromkeys(promise.measure for promise in promises):
        parts = [promise for promise in promises if promise.measure == measure]
        parts = [promise for promise in parts if not promise.place] or parts
        values = np.concatenate([promise.values for promise in parts])
        levels = {float(promise.level) for promise in parts}
        level = levels.pop() if len(levels) == 1 else None
        means[measure] = Mean(rows=len(values), observed=float(values.mean()), level=level)
    return means


def identity(selector: Selector, record: Record, classes: Classes) -> str:
    """A name for a fitted rule that survives saving it, also in a later format."""
    levels = record.summary and record.summary.levels
    name = selector.name.rpartition(".")[2]  # a rule of the user's is loaded under its whole path
    facts = [name, classes, record.goal, record.expected, selector.threshold, levels]
    as_saved = json.loads(json.dumps(plain(facts, not_finite=str), default=str))
    return _digest(as_saved)


def damaged(cause: str) -> HistoryError:
    return HistoryError(f"The history is damaged: {cause}. Restore a copy, or start a new one.")


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:32]
