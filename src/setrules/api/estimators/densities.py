"""The class densities inside scikit-learn's Gaussian classifiers, for distance rejection."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted, validate_data

from setrules.base.arrays import Floats
from setrules.base.covariance import whiten
from setrules.base.errors import InputError

_GAUSSIAN = (GaussianNB, LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis)


def gaussian_log_densities(classifier: Any, X: ArrayLike) -> tuple[Floats, Floats]:
    """The log densities and priors that `distance_rejected` takes, from a fitted classifier.

    Parameters
    ----------
    classifier : GaussianNB, LinearDiscriminantAnalysis or QuadraticDiscriminantAnalysis
        Or a pipeline that ends in one. The densities are then those of the transformed rows.
        Linear discriminants use `covariance_`. Before scikit-learn 1.9.1, the posteriors of its
        svd solver rest on a slightly larger one.
    X : array or DataFrame of shape (n, d)

    Returns
    -------
    log_densities : array of shape (n, c)
        ln p(x | class), in the order of `classifier.classes_`.
    priors : array of shape (c,)

    Examples
    --------
    >>> from setrules.rules.rejection import distance_rejected
    >>> classifier = GaussianNB().fit([[0], [1], [4], [5]], ["a", "a", "b", "b"])
    >>> log_densities, priors = gaussian_log_densities(classifier, [[0.5], [20]])
    >>> distance_rejected(log_densities, priors, log_threshold=np.log(0.01)).tolist()
    [False, True]
    """
    if isinstance(classifier, Pipeline):
        transformed = classifier[:-1].transform(X) if len(classifier) > 1 else X
        return gaussian_log_densities(classifier[-1], transformed)
    if not isinstance(classifier, _GAUSSIAN):
        raise InputError(
            f"{type(classifier).__name__} has no Gaussian densities. Use one of "
            f"{', '.join(kind.__name__ for kind in _GAUSSIAN)}."
        )
    check_is_fitted(classifier)
    try:
        rows = validate_data(classifier, X, reset=False, dtype=np.float64)
    except ValueError as error:
        raise InputError(str(error)) from error

    constant = rows.shape[1] * np.log(2 * np.pi)
    log_densities = []
    for whitened, log_determinant in _whitened(classifier, rows):
        squared_distances = np.square(whitened).sum(axis=1)
        log_densities.append(-(squared_distances + log_determinant + constant) / 2)
    priors = classifier.class_prior_ if isinstance(classifier, GaussianNB) else classifier.priors_
    return np.column_stack(log_densities), np.array(priors, dtype=np.float64)


def _whitened(classifier: Any, rows: Floats) -> Iterator[tuple[Floats, float]]:
    """For each class, the rows in units of its covariance, and that one's log determinant."""
    if isinstance(classifier, GaussianNB):
        for mean, variances in zip(classifier.theta_, classifier.var_, strict=True):
            yield (rows - mean) / np.sqrt(variances), np.log(variances).sum()
    elif isinstance(classifier, QuadraticDiscriminantAnalysis):
        if any(len(variances) < rows.shape[1] for variances in classifier.scalings_):
            raise InputError("A class has fewer training rows than features, so it has no density.")
        gaussians = zip(classifier.means_, classifier.rotations_, classifier.scalings_, strict=True)
        for mean, axes, variances in gaussians:
            yield (rows - mean) @ axes / np.sqrt(variances), np.log(variances).sum()
    else:
        if not hasattr(classifier, "covariance_"):
            raise InputError("Fit LinearDiscriminantAnalysis with store_covariance=True.")
        scales = np.sqrt(np.diag(classifier.covariance_))
        shared = whiten(classifier.covariance_, np.where(scales > 0, scales, 1), regularisation=1)
        if shared.regularised:
            raise InputError(
                "The shared covariance is singular, so the classes have no density. Drop the "
                "redundant features, or fit with solver='lsqr' and a shrinkage such as 0.01."
            )
        for mean in classifier.means_:
            yield (rows - mean) @ shared.matrix, shared.log_determinant
