"""Testing a triage rule's limits on later rows, and the curves that its levels lie on."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from setrules.base.arrays import Bools, Floats
from setrules.fitting.monitoring.evidence import Evidence, Promise, share_within
from setrules.fitting.selector import ANSWER, SHORTLIST
from setrules.fitting.triage.certificate import counts_from
from setrules.inputs.arguments import fraction

_POINTS = 200
_FEWEST_ROWS = 20  # the error of fewer is all noise


def triage_promises(evidence: Evidence, goal: Mapping[str, Any]) -> Iterator[Promise]:
    """The limit of each action that some row got."""
    assert evidence.actions is not None
    rows = evidence.independent()
    for measure, action in (("answer_error", ANSWER), ("list_error", SHORTLIST)):
        if measure not in goal:
            continue
        limit = fraction(f"The rule's {measure}", goal[measure])
        taken = rows[evidence.actions[rows] == action]
        if len(taken):
            yield share_within(measure, limit, ~evidence.sets.covered[taken])


def error_curve(scores: Floats, wrong: Bools, n: int) -> dict[str, list[float]]:
    """An action's error against the share of all n rows that get it, as its level falls."""
    levels = np.unique(np.quantile(scores, np.linspace(0, 1, _POINTS), method="lower"))[::-1]
    rows, errors = counts_from(levels, scores, wrong)
    shown = rows >= min(_FEWEST_ROWS, len(scores))
    return {"share": (rows / n)[shown].tolist(), "error": (errors / rows)[shown].tolist()}
