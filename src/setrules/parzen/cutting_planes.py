"""The saddle point of the Lagrangian (Jrad et al. 2008, section 2), by Kelley's cutting planes.

The loop knows the problem only through an oracle, so the options need never be listed.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.base.errors import InputError
from setrules.parzen.master import Master

# mu -> the loss and the K constraint values of a rule that minimises loss + mu . values
Oracle = Callable[[Floats], tuple[float, Floats]]

TOLERANCE = 1e-10  # on the gap, and on the excess over each limit
_MAX_CALLS_PER_CONSTRAINT = 500


class InfeasibleError(InputError):
    """No rule meets the constraints in `names`. Without any one of them, the rest can be met."""

    def __init__(self, names: Sequence[str], limits: Sequence[float]) -> None:
        self.names, self.limits = tuple(names), tuple(limits)
        super().__init__(self.names, self.limits)

    def __str__(self) -> str:
        pairs = zip(self.names, self.limits, strict=True)
        listed = " and ".join(f"{name} <= {limit:g}" for name, limit in pairs)
        together = " at once" if len(self.names) > 1 else ""
        return f"No rule meets {listed}{together}. Raise a limit, or allow more options."


@dataclass(frozen=True)
class SaddlePoint:
    """The multipliers, and a randomised rule that meets the limits at the least loss.

    That rule follows the oracle's answer number `calls[t]` with probability `weights[t]`.
    No rule within the limits has a loss below `loss - gap`.
    """

    mu: Floats  # (K,)
    loss: float
    values: Floats  # (K,)
    gap: float
    calls: Ints  # at most K + 1
    weights: Floats


def find_saddle_point(
    oracle: Oracle,
    limits: Floats,
    names: Sequence[str],
    worst_loss: float,
    start: Floats | None = None,
    radius: float = 1.0,
) -> SaddlePoint:
    """Maximise the dual over mu >= 0, or raise `InfeasibleError`.

    `worst_loss` is a loss that no rule exceeds. `start` is a guess of mu and `radius` its likely
    error: they change only the time taken. The tolerance is absolute, so losses and constraint
    values should be of order 1.
    """
    zeros = np.zeros(len(limits))
    found = _ascend(oracle, limits, worst_loss, zeros if start is None else start, radius)
    if found is not None:
        return found

    def restricted(kept: list[int], mu: Floats) -> tuple[float, Floats]:
        padded = zeros.copy()
        padded[kept] = mu
        loss, values = oracle(padded)
        return loss, values[kept]

    conflict = list(range(len(limits)))
    for dropped in reversed(range(len(limits))):
        rest = [k for k in conflict if k != dropped]
        if rest and not _ascend(partial(restricted, rest), limits[rest], worst_loss, zeros[rest]):
            conflict = rest
    raise InfeasibleError([names[k] for k in conflict], limits[conflict].tolist())


def _ascend(
    oracle: Oracle, limits: Floats, worst_loss: float, mu: Floats, radius: float = 1.0
) -> SaddlePoint | None:
    """Cutting planes in a box that follows the best mu and grows as needed: mu has no cap."""
    best_mu, best_dual, allowed = mu, -np.inf, TOLERANCE
    for call in range(_MAX_CALLS_PER_CONSTRAINT * (len(limits) + 1)):
        loss, values = oracle(mu)
        excess: Floats = values - limits
        if call == 0:
            master = Master(loss, excess)
        else:
            master.add(loss, excess)

        dual = loss + float(mu.dot(excess))
        if dual > best_dual:
            allowed = TOLERANCE + 1e-12 * sum(mu.tolist())  # rounding grows with mu
            if dual > worst_loss + allowed:
                return None  # by weak duality, a rule within the limits would lose at least this
            if max(map(abs, (mu - best_mu).tolist()), default=0.0) > 0.99 * radius:
                radius *= 2
            best_mu, best_dual = mu, dual
            master.set_box(np.maximum(mu - radius, 0.0), mu + radius)

        mu, model = master.solve()
        if model - best_dual <= allowed:
            calls, weights, loss, excess = master.mixture()
            gap = loss - best_dual
            if gap <= allowed and (excess <= TOLERANCE).all():
                return SaddlePoint(best_mu, loss, limits + excess, max(gap, 0.0), calls, weights)
            radius *= 4
            master.set_box(np.maximum(best_mu - radius, 0.0), best_mu + radius)
            mu, _ = master.solve()
    raise ArithmeticError(f"The dual did not converge in {call + 1} evaluations.")
