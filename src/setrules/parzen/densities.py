"""Parzen estimates of P_j p(x|j), with a Gaussian kernel whose standard deviation is sigma."""

from collections.abc import Iterator

import numpy as np

from setrules.base.arrays import Floats, Ints

# Kernel values below exp(-300) of the nearest are dropped, so that no product of two is
# subnormal. Subnormal numbers are slow and carry few digits.
LOWEST_EXPONENT = -300.0
_PAIRS_AT_ONCE = 2**17  # of a query and a row, so that their distances stay in the cache


def class_weights(labels: Ints, counts: Ints, priors: Floats) -> Floats:
    """(rows, classes): each class's prior, shared among its rows as often as each is counted.

    If a class has no counted row, the others share its prior.
    """
    is_of_class = labels[:, None] == np.arange(len(priors))
    counted = np.where(is_of_class, counts[:, None], 0)
    class_totals = counted.sum(axis=0)
    shared_priors = priors / priors[class_totals > 0].sum()
    return counted * (shared_priors / np.maximum(class_totals, 1))


def blocks(queries: int, rows: int) -> list[slice]:
    """The queries in parts, so that memory does not grow with queries times rows."""
    size = max(16, _PAIRS_AT_ONCE // rows)
    return [slice(start, start + size) for start in range(0, queries, size)]


def squared_distances(queries: Floats, points: Floats) -> Floats:
    """(queries, rows), less each query's squared length, which cancels in its posteriors."""
    distances = (-2 * queries) @ points.T
    distances += np.einsum("ij,ij->i", points, points)
    return distances


def joint_at(distances: Floats, weights: Floats, sigmas: Floats) -> Iterator[Floats]:
    """For each sigma, the estimate at some queries, up to a positive factor per query.

    `distances` (queries, rows) are squared. The nearest counted row's is subtracted before
    `exp`, or a small sigma would leave zero for every class.
    """
    counted = weights.any(axis=1)
    counted_weights = weights[counted]
    beyond_nearest = distances.compress(counted, axis=1)
    beyond_nearest -= beyond_nearest.min(axis=1, keepdims=True)
    for sigma in sigmas:
        yield _kernel(beyond_nearest, sigma) @ counted_weights


def drawn_masses(points: Floats, noise: Floats, sigma: float, weights: Floats) -> Iterator[Floats]:
    """For each learning set, (draws, classes) masses at points drawn from its own estimate.

    They replace the paper's grid, which is out of reach beyond a few features. Draw m is row
    m mod n plus sigma times `noise[m]`. It carries an equal part of that row's weight, divided
    among the classes by its posteriors. The learning sets differ only in their `weights`
    (sets, rows, classes), so they share the draws and the kernel's values.
    """
    sets, rows, classes = weights.shape
    side_by_side = np.hstack(list(weights))
    origins = np.arange(len(noise)) % rows
    joint = np.empty((len(noise), sets * classes))
    for block in blocks(len(noise), rows):
        draws = points[origins[block]] + sigma * noise[block]
        distances = squared_distances(draws, points)
        # A draw has mass only if its row is counted, so that row can stand in for the nearest.
        distances -= np.take_along_axis(distances, origins[block, None], axis=1)
        joint[block] = _kernel(distances, sigma) @ side_by_side
    for of_set, estimate in zip(weights, np.hsplit(joint, sets), strict=True):
        mass = of_set.sum(axis=1)[origins] * rows / len(noise)
        yield estimate * (mass / estimate.sum(axis=1))[:, None]


def _kernel(distances: Floats, sigma: float) -> Floats:
    exponents = distances * (-0.5 / sigma**2)
    np.maximum(exponents, LOWEST_EXPONENT, out=exponents)
    return np.exp(exponents, out=exponents)


def scott_sigma(points: Floats, labels: Ints) -> float:
    """Scott's rule: the deviation within classes, times n^(-1/(d + 4)) for n rows per class."""
    variances = [points[labels == label].var(axis=0, ddof=1) for label in np.unique(labels)]
    deviation = np.sqrt(np.mean(variances))
    rows_per_class = len(labels) / len(variances)
    return float(deviation * rows_per_class ** (-1 / (points.shape[1] + 4)))
