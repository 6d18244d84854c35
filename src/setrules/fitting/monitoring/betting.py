"""Testing a promise in check after check, by betting against it.

The bets are fair or worse if the promise is kept. A capital of 1 then reaches 1/alpha with a chance
of at most alpha, however long the game goes on (Ville's inequality). So it measures the evidence.
"""

import math
from typing import Self

import numpy as np
from pydantic import FiniteFloat, NonNegativeFloat, NonNegativeInt

from setrules.base.arrays import Bools, Floats
from setrules.base.saved import Saved

_RATIOS = np.array([[1.5], [2.0], [3.0], [5.0]])  # each bettor's guess of how the error has grown
_HALF_SPENT = 30  # checks
_NEARLY_0 = 1e-12


def spent_on(check: int) -> float:
    """The part of a budget of 1 that goes to check 0, 1, 2 ... No number of checks uses it up."""
    return _left_before(check) - _left_before(check + 1)


def _left_before(check: int) -> float:
    return _HALF_SPENT / (check + _HALF_SPENT)


def gains_on_errors(errors: Bools, chances: Floats | float) -> Floats:
    """`Promise.log_gains` for rows whose chances of an error are at most these."""
    promised = np.clip(chances, _NEARLY_0, 1 - _NEARLY_0)
    guessed = np.minimum(_RATIOS * promised, (1 + promised) / 2)
    return np.log(np.where(errors, guessed / promised, (1 - guessed) / (1 - promised)))


class Account(Saved):
    """The bets against one promise, over so many `checks` and `rows` whose values sum to `total`.

    The evidence is the bettors' mean capital plus what they have yet to be given, times the
    promise's share of alpha. `log_peak` is the log of the most that it has been, or 0.
    """

    measure: str
    level: FiniteFloat
    place: dict[str, str]
    checks: NonNegativeInt = 0
    rows: NonNegativeInt = 0
    total: NonNegativeInt = 0
    log_capitals: list[FiniteFloat] | None = None
    log_peak: NonNegativeFloat = 0.0

    @property
    def p_value(self) -> float:
        """The least alpha at which the promise has raised an alarm."""
        return math.exp(-self.log_peak)

    def after(self, log_gains: Floats, total: int, share_of_alpha: float) -> tuple[Self, float]:
        """The account after one more check, and the log of the most evidence during that check.

        Each check brings fresh capital, so that a fault after a long calm is still found soon.
        The evidence is read after every row: within a large check, a lead can be lost again.
        """
        n_bettors, n_rows = log_gains.shape
        start = np.full(n_bettors, math.log(spent_on(self.checks)))
        if self.log_capitals is not None:
            start = np.logaddexp(start, self.log_capitals)
        capitals = start[:, None] + np.cumsum(log_gains, axis=1)
        best_mean = np.logaddexp.reduce(capitals, axis=0).max() - math.log(n_bettors)
        wealth = np.logaddexp(best_mean, math.log(_left_before(self.checks + 1)))
        log_evidence = float(wealth) + math.log(share_of_alpha)
        changes = {
            "checks": self.checks + 1,
            "rows": self.rows + n_rows,
            "total": self.total + total,
            "log_capitals": capitals[:, -1].tolist(),
            "log_peak": max(log_evidence, self.log_peak),
        }
        return self.model_copy(update=changes), log_evidence
