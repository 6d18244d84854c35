"""The saddle point of the Lagrangian (Jrad et al. 2008, section 2), by Kelley's cutting planes.

The loop knows the problem only through an oracle, so the options need never be listed.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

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
        self.names = tuple(names)
        self.limits = tuple(limits)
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
    if start is None:
        start = np.zeros(len(limits))
    found = _ascend(oracle, limits, worst_loss, mu=start, radius=radius)
    if found is not None:
        return found
    conflict = _least_conflict(oracle, limits, worst_loss)
    raise InfeasibleError([names[k] for k in conflict], limits[conflict].tolist())


def _least_conflict(oracle: Oracle, limits: Floats, worst_loss: float) -> list[int]:
    """Of constraints that cannot all be met, drop each one without which the rest still cannot."""

    def can_be_met(kept: list[int]) -> bool:
        def restricted_oracle(mu: Floats) -> tuple[float, Floats]:
            padded = np.zeros(len(limits))
            padded[kept] = mu
            loss, values = oracle(padded)
            return loss, values[kept]

        found = _ascend(restricted_oracle, limits[kept], worst_loss, mu=np.zeros(len(kept)))
        return found is not None

    conflict = list(range(len(limits)))
    for dropped in reversed(range(len(limits))):
        rest = [k for k in conflict if k != dropped]
        if rest and not can_be_met(rest):
            conflict = rest
    return conflict


def _ascend(
    oracle: Oracle, limits: Floats, worst_loss: float, mu: Floats, radius: float = 1.0
) -> SaddlePoint | None:
    """The saddle point, searched from `mu`, or None if the limits cannot be met.

    The next mu is sought in a box around the best so far. The box grows as needed: mu has no cap.
    """
    best_mu = mu
    best_dual = -np.inf
    allowed_gap = TOLERANCE
    for call in range(_MAX_CALLS_PER_CONSTRAINT * (len(limits) + 1)):
        loss, values = oracle(mu)
        excess: Floats = values - limits
        if call == 0:
            master = Master(loss, excess)
        else:
            master.add(loss, excess)

        dual = loss + float(mu.dot(excess))
        if dual > best_dual:
            allowed_gap = TOLERANCE + 1e-12 * sum(mu.tolist())  # rounding grows with mu
            if dual > worst_loss + allowed_gap:
                return None  # by weak duality, a rule within the limits would lose at least this
            step = max(map(abs, (mu - best_mu).tolist()), default=0.0)
            if step > 0.99 * radius:  # the box held this step back
                radius *= 2
            best_mu = mu
            best_dual = dual
            master.set_box(np.maximum(mu - radius, 0.0), mu + radius)

        mu, upper_bound = master.solve()
        if upper_bound - best_dual <= allowed_gap:
            calls, weights, loss, excess = master.mixture()
            gap = loss - best_dual
            if gap <= allowed_gap and (excess <= TOLERANCE).all():
                return SaddlePoint(
                    mu=best_mu,
                    loss=loss,
                    values=limits + excess,
                    gap=max(gap, 0.0),
                    calls=calls,
                    weights=weights,
                )
            radius *= 4  # the best mu in the box is not the best of all
            master.set_box(np.maximum(best_mu - radius, 0.0), best_mu + radius)
            mu, _ = master.solve()
    raise ArithmeticError(f"The dual did not converge in {call + 1} evaluations.")
