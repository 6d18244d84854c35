"""Later rows as evidence against a rule's promises."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import bdtrc

from setrules.base.arrays import Bools, Ints
from setrules.base.splits import one_per_group
from setrules.curves.metrics import Sets
from setrules.rules.rows import LabelledRows

Promise = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """Labelled rows with their sets, and their actions if the rule has any."""

    rows: LabelledRows
    sets: Sets
    actions: Ints | None
    seed: int

    def independent(self, among: Ints | None = None) -> Ints:
        """One random row of each group, since the tests need independent rows."""
        if among is None:
            among = np.arange(len(self.rows))
        groups = self.rows.groups
        return among if groups is None else among[one_per_group(groups[among], self.seed)]


def tested(measure: str, level: float, values: Bools | Ints, p: float) -> Promise:
    """A promise about the mean of `values`, with the p-value of its being kept."""
    observed = float(values.mean())
    return {"measure": measure, "level": level, "observed": observed, "rows": len(values), "p": p}


def share_within(measure: str, limit: float, events: Bools) -> Promise:
    """The promise that the events' share is at most the limit, by the exact binomial test."""
    p = float(bdtrc(int(events.sum()) - 1, len(events), limit))
    return tested(measure, limit, events, p)
