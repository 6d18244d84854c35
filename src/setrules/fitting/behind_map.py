"""Recalibration for limits and triage, whose rules are fitted to whatever posteriors they get."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from setrules.base.errors import TooFewRows, warn
from setrules.base.splits import count_groups, split_off
from setrules.fitting.fitted import FittedRule
from setrules.rules.aim import Aim
from setrules.rules.precision import in_single_precision, needs_single_precision
from setrules.rules.recalibration.choice import TOO_FEW_ROWS, Recalibrator
from setrules.rules.recalibration.maps import NO_MAP, Map
from setrules.rules.rows import LabelledRows
from setrules.rules.rule import FEWEST_TUNING_ROWS

Fit = Callable[[LabelledRows], FittedRule]


def behind_map(fit: Fit, rows: LabelledRows, method: str | None, aim: Aim, seed: int) -> FittedRule:
    """Learn a map from up to a third of the rows, and `fit` a rule to the others, as mapped."""
    if method in (None, "none"):
        return fit(rows)
    recalibrator, n, c = Recalibrator(str(method)), len(rows), len(rows.classes)
    if single := needs_single_precision(rows.probabilities):
        rows = replace(rows, probabilities=in_single_precision(rows.probabilities))

    def fitted(step: Map, own: LabelledRows) -> FittedRule:
        # Only single precision makes it all the same whether `fit` would have chosen that too.
        mapped = replace(own, probabilities=in_single_precision(step(own.probabilities)))
        return replace(fit(mapped), _single_precision=single, _first_map=step)

    count = count_groups(n, rows.groups)
    spare = min(count // 3, -(-recalibrator.enough_rows(c) * count // n))
    training, rest = split_off(n, spare, seed, rows.groups)
    training = training[rows.labels[training] < c]  # a row of no class teaches a map nothing
    if len(training) >= FEWEST_TUNING_ROWS:
        with suppress(TooFewRows):
            return fitted(recalibrator.fit(rows.take(training), aim), rows.take(rest))
    warn(TOO_FEW_ROWS)
    return fitted(NO_MAP, rows)
