"""Testing a triage rule's limits on later rows, and the curves that its levels lie on."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from setrules.base.arrays import Bools, Floats
from setrules.fitting.monitoring.evidence import Evidence, Promise, ShareWithin
from setrules.fitting.selector import ANSWER, SHORTLIST
from setrules.fitting.triage.certificate import counts_from
from setrules.inputs.arguments import fraction

_ACTION_OF = {"answer_error": ANSWER, "list_error": SHORTLIST}
_POINTS = 200
_FEWEST_ROWS = 20  # the error of fewer is all noise


def triage_promises(evidence: Evidence, goal: Mapping[str, Any]) -> Iterator[Promise]:
    """The limit of each action that has one. They share alpha equally."""
    assert evidence.actions is not None
    rows = evidence.independent()
    limited = {measure: action for measure, action in _ACTION_OF.items() if measure in goal}
    for measure, action in limited.items():
        taken = rows[evidence.actions[rows] == action]
        yield ShareWithin(
            measure=measure,
            level=fraction(f"The rule's {measure}", goal[measure]),
            values=~evidence.sets.covered[taken],
            share_of_alpha=1 / len(limited),
        )


def error_curve(scores: Floats, wrong: Bools, n: int) -> dict[str, list[float]]:
    """An action's error against the share of all n rows that get it, as its level falls."""
    levels = np.unique(np.quantile(scores, np.linspace(0, 1, _POINTS), method="lower"))[::-1]
    rows, errors = counts_from(levels, scores, wrong)
    shown = rows >= min(_FEWEST_ROWS, len(scores))
    return {"share": (rows / n)[shown].tolist(), "error": (errors / rows)[shown].tolist()}
