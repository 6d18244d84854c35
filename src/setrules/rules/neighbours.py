"""Exact nearest neighbours, in an order that rounding noise does not decide."""

from collections.abc import Iterator
from importlib.util import find_spec

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.base.errors import InputError

_TIE = 2.0**-40  # distances tie if they differ by this share of the coordinates' size
_MOST_TREE_DIMENSIONS = 12
_PRODUCT_CELLS = 1 << 25
_BLOCK_PAIRS = 1 << 20
_CACHE_CELLS = 1 << 16
_BUNDLE = 32
_RANK_CUTOFF = 1e-10  # of the largest variance; Segment's dependent features leave under 1e-15

# Query rows, reference rows and distances, sorted by query and then by distance. Each query in a
# batch has its k nearest references there, and all that tie with them.
Candidates = tuple[Ints, Ints, Floats]


def nearest(queries: Floats, references: Floats, k: int) -> tuple[Ints, Floats]:
    """Each query's k nearest references (n, k), nearest first, and their Euclidean distances.

    Ties go to the lowest index. Distances tie if they agree to about 12 digits of the references'
    largest coordinate, as equal distances do after the features have been scaled.
    """
    if not 1 <= k <= len(references):
        raise InputError(f"Cannot find {k} neighbours among {len(references)} rows.")
    queries, references = (np.asarray(rows, dtype=np.float64) for rows in (queries, references))
    scale = float(max(references.max(), -references.min())) or 1.0
    # Saturated posteriors repeat by the thousand: ask once, and keep only k copies to choose from.
    first_copy, copy_number = _copies(queries, scale)
    asked = np.flatnonzero(copy_number == 0)
    kept = np.flatnonzero(_copies(references, scale)[1] < k)
    # Both find the same neighbours. Applying a saved rule must not depend on SciPy.
    by_tree = references.shape[1] <= _MOST_TREE_DIMENSIONS and find_spec("scipy")
    search = _search_tree if by_tree else _search_products
    indices, distances = np.empty((len(queries), k), np.int32), np.empty((len(queries), k))
    for candidates in search(queries[asked], references[kept], k, scale):
        rows, columns, lengths = _first_k(candidates, k, scale)
        indices[asked[rows]], distances[asked[rows]] = kept[columns], lengths
    return indices[first_copy], distances[first_copy]


def nearest_by_mahalanobis(queries: Floats, references: Floats) -> Ints:
    """Each query's nearest reference (n,), under the pseudo-inverse of their covariance."""
    centre = references.mean(axis=0)
    centred = references - centre
    variances, axes = np.linalg.eigh(centred.T @ centred)
    spread = variances > _RANK_CUTOFF * variances[-1]
    if not spread.any():
        return np.zeros(len(queries), dtype=np.int32)
    whitening = axes[:, spread] / np.sqrt(variances[spread])
    return nearest((queries - centre) @ whitening, centred @ whitening, 1)[0][:, 0]


def _tied_up_to(distances: Floats, scale: float) -> Floats:
    return distances + _TIE * (scale + distances)


def _copies(rows: Floats, scale: float) -> tuple[Ints, Ints]:
    """For each row, the first row that equals it but for noise, and how many such precede it."""
    cells = np.multiply(rows, 4 / (_TIE * scale), order="C")
    np.rint(cells, out=cells)
    cells += 0.0  # -0.0 has other bytes than 0.0
    keys = cells.view(np.dtype((np.void, cells.itemsize * cells.shape[1]))).ravel()
    order = np.argsort(keys, kind="stable")
    starts = np.searchsorted(keys, keys, sorter=order)
    return order[starts], np.argsort(order) - starts


def _first_k(candidates: Candidates, k: int, scale: float) -> tuple[Ints, Ints, Floats]:
    """The queries of a batch, and their k nearest references and distances."""
    rows, columns, distances = candidates
    queries, starts, counts = np.unique(rows, return_index=True, return_counts=True)
    within = distances <= np.repeat(_tied_up_to(distances[starts + k - 1], scale), counts)
    rows, columns, distances = rows[within], columns[within], distances[within]
    breaks = (np.diff(rows) > 0) | (distances[1:] > _tied_up_to(distances[:-1], scale))
    ties = np.r_[0, np.cumsum(breaks)]
    order = np.argsort(ties * (columns.max() + 1) + columns, kind="stable")
    chosen = order[np.searchsorted(rows, queries)[:, None] + np.arange(k)]
    return queries, columns[chosen], distances[chosen]


def _search_tree(queries: Floats, references: Floats, k: int, scale: float) -> Iterator[Candidates]:
    """Ask a k-d tree for a few more than k, and for more again where the last still ties."""
    from scipy.spatial import KDTree  # slow to import, and most rules never search

    tree = KDTree(references, leafsize=32, balanced_tree=False)
    pending, width = np.arange(len(queries)), k + 1 + k // 2
    while len(pending):
        width = min(width, len(references))
        step, unfinished = max(1, _BLOCK_PAIRS // width), []
        for rows in np.split(pending, np.arange(step, len(pending), step)):
            distances, columns = tree.query(queries[rows], np.arange(1, width + 1))
            done = distances[:, -1] > _tied_up_to(distances[:, k - 1], scale)
            done |= width == len(references)
            if done.any():
                yield np.repeat(rows[done], width), columns[done].ravel(), distances[done].ravel()
            unfinished.append(rows[~done])
        pending, width = np.concatenate(unfinished), 4 * width


def _search_products(
    queries: Floats, references: Floats, k: int, scale: float
) -> Iterator[Candidates]:
    """Shortlist by float32 matrix products, allowing for their error, then measure in float64.

    References are taken in bundles: the k-th least of the bundles' minima bounds the k-th least
    distance, and is much cheaper to find.
    """
    m, d = references.shape
    centre = references.mean(axis=0)
    bundle = int(np.clip(m // (8 * k), 1, _BUNDLE))
    bundles = -(-m // bundle)
    # (q, 1) . (-2r, |r|^2) is the squared distance less |q|^2. Padding is infinitely far away.
    right = np.zeros((bundle * bundles, d + 1), dtype=np.float32)
    right[:m, :d] = (references - centre) * (-2 / scale)
    right[:m, d] = np.einsum("ij,ij->i", right[:m, :d], right[:m, :d]) / 4
    step = int(np.clip(_PRODUCT_CELLS // len(right), 1, 512))
    buffer = np.empty((min(step, len(queries)), len(right)), dtype=np.float32)
    for start in range(0, len(queries), step):
        block = (queries[start : start + step] - centre) / scale
        left = np.column_stack([block, np.ones(len(block))]).astype(np.float32)
        products = np.matmul(left, right.T, out=buffer[: len(block)])
        products[:, m:] = np.inf
        products = products.reshape(len(block), bundle, bundles)
        minima = products.min(axis=1)
        limits = _shortlist_limits(np.partition(minima, k - 1, axis=1)[:, k - 1], block)
        close = minima <= limits[:, None]
        batch = max(1, _BLOCK_PAIRS // (bundle * int(close.sum(axis=1).max())))
        for first in range(0, len(block), batch):
            rows, near_bundles = np.nonzero(close[first : first + batch])
            rows += first
            pairs, places = np.nonzero(products[rows, :, near_bundles] <= limits[rows, None])
            rows, columns = start + rows[pairs], places * bundles + near_bundles[pairs]
            distances = _distances(queries, rows, references, columns)
            order = np.lexsort((distances, rows))
            yield rows[order], columns[order], distances[order]


def _shortlist_limits(kth_products: Floats, queries: Floats) -> Floats:
    """The largest product that one of the k nearest references, or a tie, can have.

    A squared distance D is off by at most e (|q|^2 + |r|^2), which is at most e (3 |q|^2 + 2 D).
    """
    e = 2 * (queries.shape[1] + 4) * float(np.finfo(np.float32).eps)
    norms = np.einsum("ij,ij->i", queries, queries)
    kth_distances = np.sqrt(np.maximum(kth_products + norms * (1 + 3 * e), 0) / (1 - 2 * e))
    return _tied_up_to(kth_distances, 1.0) ** 2 * (1 + 2 * e) - norms * (1 - 3 * e)


def _distances(queries: Floats, rows: Ints, references: Floats, columns: Ints) -> Floats:
    squares = np.empty(len(rows))
    step = max(1, _CACHE_CELLS // queries.shape[1])
    for start in range(0, len(rows), step):
        pairs = slice(start, start + step)
        differences = references.take(columns[pairs], axis=0)
        differences -= queries.take(rows[pairs], axis=0)
        squares[pairs] = np.einsum("ij,ij->i", differences, differences)
    return np.sqrt(squares)
