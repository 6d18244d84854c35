"""Parzen rules learned, validated and scored on one draw (Jrad et al. 2008, sections 3 and 4)."""

import logging
from dataclasses import dataclass

import numpy as np

from setrules.base.arrays import Bools, Floats, Ints
from setrules.base.seeds import derive_seed
from setrules.fitting.constrained.parzen import class_weights, joint_at, squared_distances
from setrules.fitting.constrained.resampling import bootstrap, learning_sets, winners
from setrules.fitting.constrained.solver import solve_near
from setrules.study.simulation import gaussians
from setrules.study.simulation.gaussians import OPTIONS, PRIORS, PROBLEM, make_grid
from setrules.study.simulation.grid import GridParzen


@dataclass(frozen=True)
class Validation:
    """One method's rules on one draw. Without bagging, the second axis has length 1.

    `rates[:, t]` are the loss, P_E and P_I on the validation rows of the vote of replicates 0..t.
    """

    mu: Floats  # (splits, replicates, sigmas, 2)
    rates: Floats  # (splits, replicates, sigmas, 3)

    def first(self, replicates: int) -> "Validation":
        return Validation(self.mu[:, :replicates], self.rates[:, :replicates])

    @property
    def median_mu(self) -> Floats:
        """The paper's mu_med, taken component by component over all the method's rules."""
        return np.median(self.mu, axis=(0, 1, 2))

    @property
    def mean_rates(self) -> Floats:
        """(sigmas, 3). Eq. (2) is linear in the rates, so this also averages it over splits."""
        return self.rates[:, -1].mean(axis=0)


class Experiment:
    """One sample from the Gaussians. Nothing but `true_rates` uses the true densities."""

    def __init__(
        self, seed: int, draw: int, rows_per_class: int, sigmas: list[float], grid: int
    ) -> None:
        self.points, self.labels = gaussians.draw_sample(seed, draw, rows_per_class)
        self.sigmas = np.array(sigmas)
        self._seed = derive_seed(seed, "simulation", draw, "resampling")
        self._estimators = [GridParzen(self.points, s, make_grid(grid)) for s in sigmas]
        self._all_weights = self._weights(np.ones_like(self.labels))
        self.mu = self._multipliers(self._all_weights, np.zeros((len(sigmas), 2)))

    def true_rates(self, grid: int) -> Floats:
        """(sigmas, 3): the loss, P_E and P_I of the all-data rules under the true densities."""
        cells, points = make_grid(grid), self.points
        masses = gaussians.true_masses(cells)
        joints = (GridParzen(points, s, cells).joint(self._all_weights) for s in self.sigmas)
        decisions = map(PROBLEM.decide, joints, self.mu)
        return np.array([PROBLEM.rates(taken, masses) for taken in decisions])

    def validate(self, method: str, replicates: int = 0) -> Validation:
        """Run a method, bagged if `replicates` > 0. Bagging does not change the splits."""
        logging.getLogger(__name__).info("%s, T = %d", method, replicates)
        results = []
        for split, counts in enumerate(learning_sets(method, self.labels, self._rng(method))):
            rng = self._rng(method, split)
            bag = [bootstrap(counts, self.labels, rng) for _ in range(replicates)] or [counts]
            results.append(self._validate_split(bag, held_out=counts == 0))
        mu, rates = zip(*results, strict=True)
        return Validation(np.array(mu), np.array(rates))

    def _validate_split(self, bag: list[Ints], held_out: Bools) -> tuple[Floats, Floats]:
        distances = squared_distances(self.points[held_out], self.points)
        masses = self._weights(held_out.astype(int))[held_out]
        votes = np.zeros((len(self.sigmas), len(masses), len(OPTIONS)), dtype=int)
        mu, rates = [], []
        for counts in bag:
            weights = self._weights(counts)
            mu.append(self._multipliers(weights, self.mu))
            joints = joint_at(distances, weights, self.sigmas)
            decisions = np.array(list(map(PROBLEM.decide, joints, mu[-1])))
            votes += decisions[..., None] == np.arange(len(OPTIONS))
            rates.append([PROBLEM.rates(taken, masses) for taken in winners(votes, OPTIONS)])
        return np.array(mu), np.array(rates)

    def _multipliers(self, weights: Floats, similar: Floats) -> Floats:
        """mu_sigma for each sigma. The path of a `similar` sample only speeds up the search."""
        path, offset = np.empty_like(similar), np.zeros(similar.shape[1])
        for s, estimator in enumerate(self._estimators):
            guess = np.maximum(similar[s] + offset, 0.0)
            path[s] = solve_near(PROBLEM, estimator.masses(weights), guess)
            offset = path[s] - similar[s]
        return path

    def _weights(self, counts: Ints) -> Floats:
        return class_weights(self.labels, counts, PRIORS)

    def _rng(self, *names: str | int) -> np.random.Generator:
        return np.random.default_rng(derive_seed(self._seed, *names))
