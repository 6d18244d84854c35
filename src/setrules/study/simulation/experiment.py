"""Parzen rules learned, validated and scored on one draw (Jrad et al. 2008, section 5)."""

import logging

import numpy as np

from setrules.base.arrays import Floats
from setrules.base.seeds import derive_seed
from setrules.parzen.learning import ParzenRules, Validation
from setrules.parzen.resampling import bag, learning_sets
from setrules.study.simulation.gaussians import Scenario
from setrules.study.simulation.grid import GridParzen

# name -> the family and size that `learning_sets` takes, in the order of the paper's Table 1
METHODS = {
    "cv_5": ("cv", 5),
    "cv_10": ("cv", 10),
    "holdout_third": ("holdout", 3),
    "holdout_half_a": ("holdout", 2),
    "holdout_half_b": ("holdout", 2),
    "bootstrap_5": ("bootstrap", 5),
    "bootstrap_10": ("bootstrap", 10),
}
BAGGED_IN_EVERY_DRAW = "holdout_half_a"


class Experiment:
    """One sample from the Gaussians. Nothing but `true_rates` uses the true densities."""

    def __init__(
        self,
        scenario: Scenario,
        seed: int,
        draw: int,
        rows_per_class: int,
        sigmas: list[float],
        grid: int,
    ) -> None:
        self.sample = points, labels = scenario.sample(seed, draw, rows_per_class)
        self.sigmas, self._scenario = np.array(sigmas), scenario
        self._seed = derive_seed(seed, "simulation", draw, "resampling")
        self._rules = ParzenRules(
            scenario.problem, scenario.options, points, labels, scenario.priors
        )
        self._integrals = [GridParzen(points, s, scenario.grid(grid)).masses for s in sigmas]
        (self.mu,) = self._rules.multipliers(np.ones_like(labels)[None], self._integrals)

    def true_rates(self, grid: int) -> Floats:
        """(sigmas, 3): the loss, P_E and P_I of the all-data rules under the true densities."""
        (points, labels), problem = self.sample, self._scenario.problem
        cells, weights = self._scenario.grid(grid), self._rules.weights(np.ones_like(labels))
        masses = self._scenario.masses(cells)
        joints = (GridParzen(points, sigma, cells).joint(weights) for sigma in self.sigmas)
        decisions = map(problem.decide, joints, self.mu)
        return np.array([problem.rates(taken, masses) for taken in decisions])

    def validate(self, method: str, replicates: int = 0) -> Validation:
        """Run a method, bagged if `replicates` > 0. Bagging does not change the splits."""
        logging.getLogger(__name__).info("%s, T = %d", method, replicates)
        labels = self.sample.labels
        splits = learning_sets(*METHODS[method], labels, self._rng(method))
        bags = np.array(
            [bag(own, labels, replicates, self._rng(method, i)) for i, own in enumerate(splits)]
        )
        mu = self._rules.multipliers(np.concatenate(bags), self._integrals, similar=self.mu)
        return self._rules.validate(bags, splits == 0, self.sigmas, mu)

    def _rng(self, *names: str | int) -> np.random.Generator:
        return np.random.default_rng(derive_seed(self._seed, *names))
