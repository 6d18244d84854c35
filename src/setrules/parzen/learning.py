"""Learning Parzen rules, and estimating their kappa (Jrad et al. 2008, sections 3 and 4).

`ParzenClassifier` and the simulated study both run this. They differ in how they integrate.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from setrules.base.arrays import Bools, Floats, Ints
from setrules.parzen.cutting_planes import InfeasibleError
from setrules.parzen.densities import blocks, class_weights, joint_at, squared_distances
from setrules.parzen.problem import ConstrainedProblem
from setrules.parzen.resampling import winners
from setrules.parzen.solver import solve_near

# Learning sets' weights (sets, rows, classes) -> each set's masses (cells, classes) at one sigma
Integral = Callable[[Floats], Iterable[Floats]]

_COLUMNS_AT_ONCE = 256  # learning sets times classes; an integral may hold them all in memory


@dataclass(frozen=True)
class Validation:
    """The rules of one resampling method. Without bagging, the second axis has length 1.

    `rates[:, t]` are the loss and the constraint values, on the validation rows, of the vote of
    replicates 0..t.
    """

    mu: Floats  # (splits, replicates, sigmas, K)
    rates: Floats  # (splits, replicates, sigmas, 1 + K)

    def first(self, replicates: int) -> "Validation":
        return Validation(self.mu[:, :replicates], self.rates[:, :replicates])

    @property
    def median_mu(self) -> Floats:
        """The paper's mu_med, taken component by component over all the method's rules."""
        of_every_rule = np.concatenate(np.concatenate(self.mu))  # (rules, K)
        return np.median(of_every_rule, axis=0)

    @property
    def mean_rates(self) -> Floats:
        """(sigmas, 1 + K). Eq. (2) is linear in the rates, so this also averages it over splits."""
        return self.rates[:, -1].mean(axis=0)

    def kappas(self, problem: ConstrainedProblem) -> Floats:
        """Eq. (2) with mu_med, for each sigma. The method selects the least."""
        return problem.kappa(self.mean_rates, self.median_mu)


@dataclass(frozen=True)
class ParzenRules:
    """The rules that can be learned from some labelled points: one for each sigma and resample."""

    problem: ConstrainedProblem
    options: Bools  # (options, classes)
    points: Floats
    labels: Ints
    priors: Floats

    def weights(self, counts: Ints) -> Floats:
        return class_weights(self.labels, counts, self.priors)

    def multipliers(
        self, learning_sets: Ints, integrals: Sequence[Integral], similar: Floats | None = None
    ) -> Floats:
        """mu_sigma of shape (sets, sigmas, K), given an integral for each of the rising sigmas.

        The result stops before the first sigma at which a set's constraints cannot be met. A wider
        kernel only adds noise, so it could not meet them either. If that leaves no sigma, this
        raises `InfeasibleError`. The multipliers of a `similar` set only speed up the search.
        """
        if similar is None:
            similar = np.zeros((len(integrals), len(self.problem.limits)))
        at_once = max(1, _COLUMNS_AT_ONCE // len(self.priors))
        parts = np.split(learning_sets, range(at_once, len(learning_sets), at_once))
        paths = [list(self._path(part, integrals, similar)) for part in parts]
        n_feasible = min(map(len, paths))
        return np.concatenate([np.stack(path[:n_feasible], axis=1) for path in paths])

    def _path(
        self, learning_sets: Ints, integrals: Sequence[Integral], similar: Floats
    ) -> Iterator[Floats]:
        """The multipliers (sets, K) at each sigma in turn, as long as the constraints can be met.

        Each search starts from the `similar` multipliers, moved by how far off they last were.
        """
        weights = np.array([self.weights(counts) for counts in learning_sets])
        offsets = np.zeros((len(weights), similar.shape[1]))
        for step, (integral, similar_mu) in enumerate(zip(integrals, similar, strict=False)):
            guesses = np.maximum(similar_mu + offsets, 0.0)
            cases = zip(integral(weights), guesses, strict=True)
            try:
                mu = np.array([solve_near(self.problem, masses, guess) for masses, guess in cases])
            except InfeasibleError:
                if step == 0:
                    raise
                return
            offsets = mu - similar_mu
            yield mu

    def validate(self, bags: Ints, held_out: Bools, sigmas: Floats, mu: Floats) -> Validation:
        """Score each split's bag (splits, replicates, rows) on its rows `held_out` (splits, rows).

        `mu` are the `multipliers` of all those learning sets, in order.
        """
        mu = mu.reshape(*bags.shape[:2], *mu.shape[1:])
        rates = []
        for rows, bag, bag_mu in zip(held_out, bags, mu, strict=True):
            queries = self.points[rows]
            masses = self.weights(rows.astype(int))[rows]
            parts = blocks(len(queries), len(self.points))
            votes = [list(self._votes(queries[part], bag, sigmas, bag_mu)) for part in parts]
            taken = np.concatenate(votes, axis=-1)  # (replicates, sigmas, queries)
            rates.append(np.apply_along_axis(self.problem.rates, -1, taken, masses))
        return Validation(mu, np.array(rates))

    def decide(self, queries: Floats, bag: Ints, sigma: float, mu: Floats) -> Ints:
        """The option that wins the vote of a bag's rules, whose multipliers are (replicates, K)."""
        taken = np.empty(len(queries), dtype=int)
        for part in blocks(len(queries), len(self.points)):
            *_, after_last_vote = self._votes(queries[part], bag, np.array([sigma]), mu[:, None])
            taken[part] = after_last_vote[0]
        return taken

    def posteriors(self, queries: Floats, sigma: float) -> Floats:
        """The estimate from all the points, of shape (queries, classes)."""
        weights = self.weights(np.ones_like(self.labels))
        joint = np.empty((len(queries), len(self.priors)))
        for part in blocks(len(queries), len(self.points)):
            distances = squared_distances(queries[part], self.points)
            joint[part] = next(joint_at(distances, weights, sigmas=np.array([sigma])))
        return joint / joint.sum(axis=1, keepdims=True)

    def _votes(self, queries: Floats, bag: Ints, sigmas: Floats, mu: Floats) -> Iterator[Ints]:
        """After each replicate of the bag, the options (sigmas, queries) that lead the vote."""
        distances = squared_distances(queries, self.points)
        votes = np.zeros((len(sigmas), len(queries), len(self.options)), dtype=int)
        each_sigma, each_query = np.indices(votes.shape[:2], sparse=True)
        for counts, mu_by_sigma in zip(bag, mu, strict=True):
            joints = joint_at(distances, self.weights(counts), sigmas)
            decisions = np.array(list(map(self.problem.decide, joints, mu_by_sigma)))
            votes[each_sigma, each_query, decisions] += 1
            yield winners(votes, self.options)
