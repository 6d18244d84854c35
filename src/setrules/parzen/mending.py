"""Raising the multipliers of a Parzen rule until its validation rows meet the limits.

With many features, each row's own kernel dominates the estimate around it. The estimate then
expects fewer errors than there will be, and the multipliers solved under it are too small.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from setrules.base.arrays import Bools, Floats, Ints
from setrules.base.errors import InputError
from setrules.parzen.densities import blocks, joint_at, squared_distances
from setrules.parzen.learning import ParzenRules
from setrules.parzen.problem import ConstrainedProblem
from setrules.parzen.resampling import winners

_STANDARD_ERRORS = 2
_ROUNDS = 30
# A Parzen posterior can be as small as 1e-130, and a multiplier must be able to outweigh that.
_LOG_MU_RANGE = (-30.0, 150.0)
_BISECTIONS = 26  # to five digits, since a value can fall steeply as its multiplier rises


@dataclass(frozen=True)
class ValidationRows:
    """Each split's rules at one sigma, and the rows on which they are validated."""

    rules: ParzenRules
    bags: Ints  # (splits, replicates, rows)
    held_out: Bools  # (splits, rows)
    sigma: float
    mu: Floats  # (splits, replicates, K)

    def rates(self, least_mu: Floats) -> Floats:
        """The loss and the constraint values (1 + K,), if no multiplier is below `least_mu`."""
        problem = self.rules.problem
        options = self.rules.options
        rates = []
        for (joints, masses), bag_mu in zip(self._estimates, self.mu, strict=True):
            votes = np.zeros((len(masses), len(options)), dtype=int)
            for joint, mu in zip(joints, bag_mu, strict=True):
                votes[np.arange(len(masses)), problem.decide(joint, np.maximum(mu, least_mu))] += 1
            rates.append(problem.rates(winners(votes, options), masses))
        return np.mean(rates, axis=0)

    @cached_property
    def _estimates(self) -> list[tuple[Floats, Floats]]:
        """For each split, the densities (replicates, rows, classes) and the masses of its rows."""
        points = self.rules.points
        sigmas = np.array([self.sigma])
        estimates: list[tuple[Floats, Floats]] = []
        for bag, held in zip(self.bags, self.held_out, strict=True):
            queries = points[held]
            weights = [self.rules.weights(counts) for counts in bag]
            joints = np.empty((len(bag), len(queries), len(self.rules.priors)))
            for part in blocks(len(queries), len(points)):
                distances = squared_distances(queries[part], points)
                joints[:, part] = [next(joint_at(distances, each, sigmas)) for each in weights]
            estimates.append((joints, self.rules.weights(held.astype(int))[held]))
        return estimates


def mended(rows: ValidationRows, rates: Floats) -> tuple[Floats, Floats]:
    """The least multipliers (K,) that the rule needs, and its validation rates with them.

    `rates` are those of the rule as it was solved. If they break no limit beyond noise, it stays.
    """
    problem = rows.rules.problem
    allowed = problem.limits + _noise(problem, n_rows=int(rows.held_out.any(axis=0).sum()))
    least_mu: Floats = np.zeros(len(problem.limits))
    if (rates[1:] <= allowed).all():
        return least_mu, rates
    # Meeting one limit can break another, so they take turns.
    for _ in range(_ROUNDS):
        before = least_mu.copy()
        for constraint, limit in enumerate(problem.limits):
            if rates[1 + constraint] > limit:
                least_mu = _raised(rows, least_mu, constraint)
                rates = rows.rates(least_mu)
        if np.array_equal(least_mu, before):
            break
    broken = np.flatnonzero(rates[1:] > allowed)
    if len(broken):
        first = broken[0]
        raise InputError(
            f"On the validation rows, {problem.names[first]} stays at {rates[1 + first]:.3g}, "
            f"clearly over its limit of {problem.limits[first]:g}. Loosen the limits, or add the "
            'set of all classes to `options`. calibration="plugin" gives the paper\'s rule, which '
            "meets them under the estimated densities only."
        )
    return least_mu, rates


def _noise(problem: ConstrainedProblem, n_rows: int) -> Floats:
    """How far each constraint's value on so many rows may be over its limit by chance."""
    highest = problem.costs[1:].max(axis=(1, 2))
    lowest = problem.costs[1:].min(axis=(1, 2))
    # No cost in this range, with its mean at the limit, varies more (Bhatia and Davis 2000).
    variance = np.maximum((highest - problem.limits) * (problem.limits - lowest), 0.0)
    rounding = 1e-9 * np.maximum(np.abs(highest), np.abs(lowest))
    return _STANDARD_ERRORS * np.sqrt(variance / n_rows) + rounding


def _raised(rows: ValidationRows, least_mu: Floats, constraint: int) -> Floats:
    """`least_mu` with this constraint's entry just high enough to meet its limit, if any is."""

    def with_exponent(exponent: float) -> Floats:
        raised = least_mu.copy()
        raised[constraint] = max(10.0**exponent, least_mu[constraint])
        return raised

    def meets_limit(exponent: float) -> bool:
        value = rows.rates(with_exponent(exponent))[1 + constraint]
        return value <= rows.rules.problem.limits[constraint]

    low, high = _LOG_MU_RANGE
    if not meets_limit(high):
        return least_mu
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        if meets_limit(middle):
            high = middle
        else:
            low = middle
    return with_exponent(high)
