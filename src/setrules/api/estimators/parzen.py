"""The whole procedure of Jrad et al. (2008) as a scikit-learn estimator."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from setrules.api.estimators import parzen_arguments as arguments
from setrules.api.estimators.callers import refuse_withheld_groups
from setrules.api.estimators.parzen_splits import checked_splits
from setrules.api.estimators.scoring import mean_u65
from setrules.base.arrays import Bools, Floats, first_least
from setrules.base.errors import InputError
from setrules.base.names import unknown_name
from setrules.base.seeds import derive_seed
from setrules.base.wording import in_symbols
from setrules.inputs.arguments import refuse_other_row_order
from setrules.inputs.new_rows import ranked_names
from setrules.parzen.densities import drawn_masses
from setrules.parzen.learning import ParzenRules
from setrules.parzen.mending import ValidationRows, mended
from setrules.parzen.resampling import bag

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Costs = ArrayLike | Callable[[frozenset[Any], Any], float]

_CALIBRATIONS = ("validated", "plugin")
_FURTHEST = 1e100  # a wild value must not overflow when it is squared


class ParzenClassifier(ClassifierMixin, BaseEstimator):
    """The least-loss rule under constraints, on Parzen densities whose width is selected.

    For each kernel width sigma and each learning set of `cv`, the class densities are estimated
    and the constrained rule is solved under them. The sigma with the least estimated kappa (the
    loss plus each constraint's excess times its median multiplier) is then used on all rows.

    The limits are estimates for new rows, and not guarantees, which `LimitClassifier` gives.

    Parameters
    ----------
    max_error : float or None
        The largest share of sets that miss the true class.
    max_indistinct : float or None
        The largest share of sets that hold the true class and others, but not all.
    calibration : "validated" or "plugin"
        "plugin" is the paper's rule, which meets the limits under the estimated densities and can
        be far over them on new rows. "validated" is that rule too, unless the validation rows are
        over a limit by two standard errors. The multipliers then rise until they meet the limits.
    sigmas : list of float, optional
        The kernel's standard deviations to choose from, at most 100. By default, 13 from a
        quarter of Scott's rule to four times it.
    cv : int, "holdout", "bootstrap", pair, scikit-learn splitter or list of splits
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
    InputError
        From `fit`, if the validation rows clearly break a limit whatever the multipliers.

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

    __metadata_request__fit: ClassVar = {"groups": True}  # as scikit-learn's splitters do

    def __init__(
        self,
        max_error: float | None = 0.05,
        max_indistinct: float | None = 0.08,
        *,
        calibration: str = "validated",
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
        self.calibration = calibration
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
        """Select sigma, then learn the rule on all rows. No split divides one of the `groups`."""
        if self.calibration not in _CALIBRATIONS:
            raise unknown_name("calibration", self.calibration, _CALIBRATIONS)
        refuse_other_row_order(X, y, groups)
        features, names = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(names)
        if np.abs(features).max() > _FURTHEST:
            raise InputError(f"X holds a value beyond {_FURTHEST:g}. Rescale its features.")
        classes, labels = np.unique(names, return_inverse=True)
        scaler = StandardScaler(with_std=self.standardise).set_output(transform="default")
        points = scaler.fit_transform(features)
        class_counts = arguments.class_counts(labels, classes)
        priors = arguments.checked_priors(self.priors, class_counts, classes)
        options = arguments.option_masks(self.options, classes, self.max_indistinct)
        problem = arguments.posed_problem(
            options,
            classes,
            loss=self.loss,
            constraints=self.constraints,
            max_error=self.max_error,
            max_indistinct=self.max_indistinct,
        )
        sigmas = arguments.checked_sigmas(self.sigmas, points, labels)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        for_splits = np.random.default_rng(derive_seed(seed, "splits"))
        for_bags = np.random.default_rng(derive_seed(seed, "bags"))
        for_noise = np.random.default_rng(derive_seed(seed, "noise"))
        learning, held_out = checked_splits(self.cv, points, labels, groups, for_splits)
        replicates = arguments.checked_replicates(self.bagging, len(learning))
        draws = arguments.drawn_points(self.integration_points, len(points), len(options))

        # Solve for the multipliers of each split's bag, and of a last bag from all rows.
        rules = ParzenRules(problem, options, points, labels, priors)
        sets = [*learning, np.ones_like(labels)]
        bags = np.array([bag(counts, labels, replicates, for_bags) for counts in sets])
        noise = for_noise.standard_normal((draws, points.shape[1]))
        integrals = [partial(drawn_masses, points, noise, sigma) for sigma in sigmas]
        mu = rules.multipliers(np.concatenate(bags), integrals)
        mu_of_splits, mu_of_all_rows = np.split(mu, [-bags.shape[1]])
        sigmas = sigmas[: mu.shape[1]]  # those at which the constraints can be met

        # Select sigma on the validation rows.
        validation = rules.validate(bags[:-1], held_out, sigmas, mu_of_splits)
        kappas = validation.kappas(problem)
        selected = first_least(kappas)
        rates = validation.mean_rates[selected]
        final_mu = mu_of_all_rows[:, selected]
        if self.calibration == "validated":
            rows = ValidationRows(
                rules, bags[:-1], held_out, sigmas[selected], mu=validation.mu[:, :, selected]
            )
            least_mu, rates = mended(rows, rates)
            final_mu = np.maximum(final_mu, least_mu)

        self.classes_ = classes
        self.options_ = options
        self.sigmas_ = sigmas
        self.kappas_ = kappas
        self.median_mu_ = validation.median_mu
        self.sigma_ = float(sigmas[selected])
        self.mu_ = np.median(final_mu, axis=0)
        self.loss_ = float(rates[0])
        self.values_ = dict(zip(problem.names, rates[1:].tolist(), strict=True))
        self._scaler = scaler
        self._rules = rules
        self._bag = bags[-1].copy()
        self._bag_mu = final_mu
        return self

    def predict_set(self, X: ArrayLike) -> Bools:
        """Each row's set, as a mask (n, c) with columns in the order of `classes_`."""
        queries = self._queries(X)
        return self.options_[self._rules.decide(queries, self._bag, self.sigma_, self._bag_mu)]

    def predict_classes(self, X: ArrayLike) -> list[list[Any]]:
        """Each row's set as a list of class names, likeliest first."""
        sets = self.predict_set(X)
        return ranked_names(self.classes_.tolist(), self.predict_proba(X), sets)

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
        refuse_other_row_order(X, y, sample_weight)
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

    def __sklearn_clone__(self) -> Self:
        refuse_withheld_groups(self)
        return super().__sklearn_clone__()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "sigma_")

    def _queries(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        features = validate_data(self, X, reset=False, dtype=np.float64)
        return self._scaler.transform(features.clip(-_FURTHEST, _FURTHEST))
