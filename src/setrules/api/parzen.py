"""The whole procedure of Jrad et al. (2008) as a scikit-learn estimator."""

import math
import warnings
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from setrules.api import parzen_arguments as arguments
from setrules.api.wrapper import mean_u65
from setrules.base.arrays import Bools, Floats
from setrules.base.errors import InputError, InputWarning
from setrules.base.seeds import derive_seed
from setrules.base.wording import in_symbols
from setrules.fitting.constrained.learning import ParzenRules
from setrules.fitting.constrained.parzen import drawn_masses
from setrules.fitting.constrained.resampling import bag

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Costs = ArrayLike | Callable[[frozenset[Any], Any], float]

_FURTHEST = 1e100  # a wild value must not overflow when it is squared


class ParzenClassifier(ClassifierMixin, BaseEstimator):
    """The least-loss rule under constraints, on Parzen densities whose width is selected.

    For each kernel width sigma and each learning set of `cv`, the class densities are estimated
    and the constrained rule is solved under them. The sigma with the least estimated kappa (the
    loss plus each constraint's excess times its median multiplier) is then used on all rows.

    The constraints hold under the estimated densities. Nothing guarantees them on new rows, and
    `fit` warns if the validation rows clearly break one. `LimitClassifier` gives a guarantee.

    Parameters
    ----------
    max_error : float or None
        The largest share of sets that miss the true class.
    max_indistinct : float or None
        The largest share of sets that hold the true class and others, but not all.
    sigmas : list of float, optional
        The kernel's standard deviations to choose from, at most 100. By default, 13 from a
        quarter of Scott's rule to four times it.
    cv : int, "holdout", "bootstrap", pair or scikit-learn splitter
        A number of stratified folds, up to 100. "holdout" validates on a third of the rows and
        ("holdout", 2) on half. "bootstrap" makes 10 resamples and ("bootstrap", 5) five.
    bagging : int
        The number of resamples whose rules vote, up to 1,000; 0 for no bagging. Times the number
        of splits, at most 10,000.
    options : list of collections of classes, optional
        The sets that the rule may answer with, at most 1,000. By default every non-empty set,
        smallest first, which is limited to 8 classes; if `max_indistinct` is 0, only the single
        classes and the full set.
    loss : array of shape (options, c), or function (set, true class) -> float, optional
        By default 1 for a miss, and else (size - 1) / (c - 1): the paper's, for three classes.
        A data frame's columns are read by the classes' names.
    constraints : dict of name to (costs, limit), optional
        Further limits on expected costs, which are given as `loss` is. To have these alone, set
        `max_error` and `max_indistinct` to None.
    priors : array of shape (c,), or dict or Series by class, optional
        The classes' probabilities among future rows. By default their shares of `y`.
    standardise : bool
        Whether to scale each feature to variance 1. Sigma is in the units that result.
    integration_points : int
        The least number of points that are drawn from each estimate to integrate under it, up to
        200,000. Each row gives the same number. Times the options, at most 60 million.
    random_state : int, RandomState or None

    Attributes
    ----------
    classes_ : array of shape (c,)
    options_ : mask of shape (options, c)
    sigma_ : float
    mu_ : array of shape (constraints,)
        The multipliers of the rule on all rows, in the order of `values_`. With bagging, each
        voter has its own, and these are their medians.
    loss_, values_ : float, and dict of constraint name to float
        As estimated on the validation rows, at `sigma_`.
    sigmas_, kappas_ : arrays of shape (s,)
        The candidates at which the constraints can be met, and their estimated kappa.
    median_mu_ : array of shape (constraints,)
        The multipliers in `kappas_`: the medians over all sigmas and learning sets.

    Raises
    ------
    InfeasibleError
        From `fit`, if the options cannot meet the constraints at any sigma.

    References
    ----------
    Jrad, Grall-Maës and Beauseroy (2008), Supervised learning rule selection for multiclass
    decision with performance constraints.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> import setrules
    >>> X, y = load_iris(return_X_y=True)
    >>> model = setrules.ParzenClassifier(max_error=0.02, max_indistinct=0.1).fit(X, y)
    >>> model.predict_set(X[[0, 133]])
    array([[ True, False, False],
           [False,  True,  True]])
    """

    def __init__(
        self,
        max_error: float | None = 0.05,
        max_indistinct: float | None = 0.08,
        *,
        sigmas: ArrayLike | None = None,
        cv: Any = 5,
        bagging: int = 0,
        options: Sequence[Collection[Hashable]] | None = None,
        loss: Costs | None = None,
        constraints: Mapping[str, tuple[Costs, float]] | None = None,
        priors: ArrayLike | None = None,
        standardise: bool = True,
        integration_points: int = 20_000,
        random_state: Any = 0,
    ) -> None:
        self.max_error = max_error
        self.max_indistinct = max_indistinct
        self.sigmas = sigmas
        self.cv = cv
        self.bagging = bagging
        self.options = options
        self.loss = loss
        self.constraints = constraints
        self.priors = priors
        self.standardise = standardise
        self.integration_points = integration_points
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, *, groups: ArrayLike | None = None) -> Self:
        """Select sigma, then learn the rule on all rows. `groups` goes to the splitter in `cv`."""
        features, names = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(names)
        if np.abs(features).max() > _FURTHEST:
            raise InputError(f"X holds a value beyond {_FURTHEST:g}. Rescale its features.")
        classes, labels = np.unique(names, return_inverse=True)
        scaler = StandardScaler(with_std=self.standardise).set_output(transform="default")
        points = scaler.fit_transform(features)
        priors = arguments.checked_priors(
            self.priors, arguments.class_counts(labels, classes), classes
        )
        options = arguments.option_masks(self.options, classes, self.max_indistinct)
        problem = arguments.posed_problem(
            options, classes, self.loss, self.constraints, self.max_error, self.max_indistinct
        )
        sigmas = arguments.checked_sigmas(self.sigmas, points, labels)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        for_splits, for_bags, for_noise = (
            np.random.default_rng(derive_seed(seed, use)) for use in ("splits", "bags", "noise")
        )
        learning, held_out = arguments.splits(self.cv, points, labels, groups, for_splits)
        replicates = arguments.checked_replicates(self.bagging, len(learning))
        draws = arguments.drawn_points(self.integration_points, len(points), len(options))

        # The last bag resamples all rows, and gives the final rule.
        rules = ParzenRules(problem, options, points, labels, priors)
        sets = [*learning, np.ones_like(labels)]
        bags = np.array([bag(counts, labels, replicates, for_bags) for counts in sets])
        noise = for_noise.standard_normal((draws, points.shape[1]))
        integrals = [partial(drawn_masses, points, noise, sigma) for sigma in sigmas]
        mu = rules.multipliers(np.concatenate(bags), integrals)
        of_splits, final = np.split(mu, [-bags.shape[1]])
        sigmas = sigmas[: mu.shape[1]]
        validation = rules.validate(bags[:-1], held_out, sigmas, of_splits)

        self.classes_, self.options_, self.sigmas_ = classes, options, sigmas
        self.kappas_, self.median_mu_ = validation.kappas(problem), validation.median_mu
        selected = self.kappas_.argmin()
        self.sigma_, self.mu_ = float(sigmas[selected]), np.median(final[:, selected], axis=0)
        self.loss_, *values = validation.mean_rates[selected].tolist()
        self.values_ = dict(zip(problem.names, values, strict=True))
        self._scaler, self._rules = scaler, rules
        self._bag, self._bag_mu = bags[-1].copy(), final[:, selected]
        self._warn_of_broken_limits(int(held_out.any(axis=0).sum()))
        return self

    def predict_set(self, X: ArrayLike) -> Bools:
        """Each row's set, as a mask (n, c) with columns in the order of `classes_`."""
        queries = self._queries(X)
        return self.options_[self._rules.decide(queries, self._bag, self.sigma_, self._bag_mu)]

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The Parzen posteriors (n, c) at `sigma_`, from all rows."""
        queries = self._queries(X)
        return self._rules.posteriors(queries, self.sigma_)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Each row's likeliest class (n,)."""
        columns = self.predict_proba(X).argmax(axis=1)
        return self.classes_[columns]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: Any = None) -> float:
        """The sets' mean u65, as for `SetClassifier`. An unknown label is a miss."""
        return mean_u65(self.predict_set(X), tuple(self.classes_.tolist()), y, sample_weight)

    def plot_kappa(self, ax: "Axes | None" = None, **line: Any) -> "Axes":
        """Draw `kappas_` against `sigmas_`, on `ax` or a new figure. `line` goes to `Axes.plot`."""
        import matplotlib.pyplot as plt  # only here: it is slow, and picks a backend

        from setrules.plots.kappa import draw_kappa
        from setrules.plots.style import styled

        check_is_fitted(self, "sigma_")
        with styled():
            axes = ax or plt.subplots(figsize=(5, 3.6))[1]
            draw_kappa(axes, self.sigmas_, self.kappas_, **{"marker": ".", **line})
            axes.set_ylabel(in_symbols("estimated kappa"))
        return axes

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "sigma_")

    def _queries(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        features = validate_data(self, X, reset=False, dtype=np.float64)
        return self._scaler.transform(features.clip(-_FURTHEST, _FURTHEST))

    def _warn_of_broken_limits(self, rows: int) -> None:
        problem = self._rules.problem
        for costs, limit, (name, value) in zip(
            problem.costs[1:], problem.limits, self.values_.items(), strict=True
        ):
            # No cost in this range, with its mean at the limit, varies more (Bhatia and Davis).
            variance = max((costs.max() - limit) * (limit - costs.min()), 0.0)
            if value > limit + 2 * math.sqrt(variance / rows) + 1e-9 * np.abs(costs).max():
                warnings.warn(
                    f"On the validation rows, {name} is {value:.3g}, clearly over its limit of "
                    f"{limit:g}, which holds only under the estimated densities. Expect new rows "
                    "to break it too. LimitClassifier keeps to limits with a guarantee.",
                    InputWarning,
                    stacklevel=3,
                )
