"""Inverting the covariance matrices of the linear and quadratic Bayes classifiers."""

from dataclasses import dataclass

import numpy as np

from setrules.base.arrays import Floats

# In units of the features' variance. Features that are sums of others, stored to 7 digits,
# leave eigenvalues near 1e-14.
_SINGULAR_BELOW = 1e-10


@dataclass(frozen=True)
class Whitening:
    """`deviations @ matrix` has unit covariance. `log_determinant` is the covariance's."""

    matrix: Floats
    log_determinant: float
    regularised: bool


def feature_scales(features: Floats) -> Floats:
    """Each feature's standard deviation, or 1 where it is constant."""
    return np.where(np.ptp(features, axis=0) > 0, features.std(axis=0), 1)


def whiten(covariance: Floats, scales: Floats, regularisation: float) -> Whitening:
    """Factor a covariance. A singular one gets `regularisation * scales**2` on its diagonal."""
    variances, axes = np.linalg.eigh(covariance / np.outer(scales, scales))
    singular = bool(variances[0] < _SINGULAR_BELOW)
    if singular:
        variances = np.maximum(variances, 0) + regularisation
    return Whitening(
        matrix=axes / np.sqrt(variances) / scales[:, None],
        log_determinant=float(np.log(variances).sum() + 2 * np.log(scales).sum()),
        regularised=singular,
    )


def regularisation_note(whose: str, regularisation: float) -> str:
    return (
        f"{whose} is singular in at least one fit, so {regularisation:g} of each feature's "
        "variance was added to its diagonal there."
    )
