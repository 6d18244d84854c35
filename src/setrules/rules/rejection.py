"""Distance rejection (Le Capitaine 2014, section 2.1): no class for a row that is far from all.

Posteriors cannot tell how far a row is, as they sum to 1 everywhere. This needs the densities.
"""

import numpy as np
from numpy.typing import ArrayLike

from setrules.base.arrays import Bools, Floats
from setrules.base.errors import InputError


def distance_rejected(
    log_densities: ArrayLike, priors: ArrayLike | None = None, *, log_threshold: ArrayLike
) -> Bools:
    """Which rows are too far from every class to be given any.

    Parameters
    ----------
    log_densities : array of shape (n, c)
        ln p(x | class). Densities underflow with many features, hence the logarithms.
    priors : array of shape (c,)
        The classes' probabilities. Only the mixture density needs them.
    log_threshold : float, or array of shape (c,)
        One number rejects a row whose mixture density, the p(x) of eq. (2), is below it.
        One per class rejects a row whose largest density is below that class's threshold.

    Returns
    -------
    Boolean array of shape (n,), true where the row is rejected.

    Examples
    --------
    >>> log_densities = np.log([[0.30, 0.01], [0.001, 0.03]])
    >>> distance_rejected(log_densities, [0.5, 0.5], log_threshold=np.log(0.1)).tolist()
    [False, True]
    >>> distance_rejected(log_densities, log_threshold=np.log([0.4, 0.02])).tolist()
    [True, False]
    """
    densities = _numbers(log_densities, "log densities")
    thresholds = _numbers(log_threshold, "log thresholds")
    if densities.ndim != 2 or not densities.shape[1]:
        raise InputError(f"Log densities must have shape (rows, classes), not {densities.shape}.")
    n_classes = densities.shape[1]
    if thresholds.ndim == 0:
        joint = densities + _log_priors(priors, n_classes)
        return np.logaddexp.reduce(joint, axis=1) < thresholds
    if thresholds.shape != (n_classes,):
        raise InputError(
            f"Give one threshold, or one for each of the {n_classes} classes, not an array of "
            f"shape {thresholds.shape}."
        )
    return densities.max(axis=1) < thresholds[densities.argmax(axis=1)]


def _log_priors(priors: ArrayLike | None, n_classes: int) -> Floats:
    if priors is None:
        raise InputError("One threshold applies to the mixture density, which needs the priors.")
    shares = _numbers(priors, "priors")
    if shares.shape != (n_classes,) or (shares < 0).any() or not np.isclose(shares.sum(), 1):
        raise InputError(f"The priors must be {n_classes} shares that sum to 1, not {shares}.")
    with np.errstate(divide="ignore"):
        return np.log(shares)


def _numbers(values: ArrayLike, what: str) -> Floats:
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {what} must be numbers: {error}") from error
    if np.isnan(array).any():
        raise InputError(f"The {what} must not hold NaN.")
    return array
