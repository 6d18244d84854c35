"""Exact nearest neighbours, in an order that rounding noise does not decide."""

import math
from collections.abc import Iterator
from importlib.util import find_spec
from typing import NamedTuple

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


class Candidates(NamedTuple):
    """Pairs of a query and a reference, sorted by query and then by distance.

    Each query in a batch has its k nearest references there, and all that tie with them.
    """

    queries: Ints
    references: Ints
    distances: Floats


def nearest(queries: Floats, references: Floats, k: int) -> tuple[Ints, Floats]:
    """Each query's k nearest references (n, k), nearest first, and their Euclidean distances.

    Ties go to the lowest index. Distances tie if they agree to about 12 digits of the references'
    largest coordinate, as equal distances do after the features have been scaled.
    """
    if not 1 <= k <= len(references):
        raise InputError(f"Cannot find {k} neighbours among {len(references)} rows.")
    queries = np.asarray(queries, dtype=np.float64)
    references = np.asarray(references, dtype=np.float64)
    scale = float(max(references.max(), -references.min())) or 1.0
    # Saturated posteriors repeat by the thousand: ask once, and keep only k copies to choose from.
    first_copy, earlier_queries = _copies(queries, scale)
    _, earlier_references = _copies(references, scale)
    asked = np.flatnonzero(earlier_queries == 0)
    kept = np.flatnonzero(earlier_references < k)
    # Both find the same neighbours. Applying a saved rule must not depend on SciPy.
    by_tree = references.shape[1] <= _MOST_TREE_DIMENSIONS and find_spec("scipy")
    search = _search_tree if by_tree else _search_products
    positions = np.empty((len(queries), k), dtype=np.int32)
    distances = np.empty((len(queries), k))
    for candidates in search(queries[asked], references[kept], k, scale):
        among_asked, among_kept, lengths = _first_k(candidates, k, scale)
        positions[asked[among_asked]] = kept[among_kept]
        distances[asked[among_asked]] = lengths
    return positions[first_copy], distances[first_copy]


def nearest_by_mahalanobis(queries: Floats, references: Floats) -> Ints:
    """Each query's nearest reference (n,), under the pseudo-inverse of their covariance."""
    centre = references.mean(axis=0)
    centred = references - centre
    variances, axes = np.linalg.eigh(centred.T @ centred)
    spread = variances > _RANK_CUTOFF * variances[-1]
    if not spread.any():
        return np.zeros(len(queries), dtype=np.int32)
    whitening = axes[:, spread] / np.sqrt(variances[spread])
    positions, _ = nearest((queries - centre) @ whitening, centred @ whitening, k=1)
    return positions[:, 0]


def _tied_up_to(distances: Floats, scale: float) -> Floats:
    """The largest distance that ties with each of these."""
    return distances + _TIE * (scale + distances)


def _copies(rows: Floats, scale: float) -> tuple[Ints, Ints]:
    """For each row, the first row that equals it but for noise, and how many such precede it."""
    cells = np.multiply(rows, 4 / (_TIE * scale), order="C")
    np.rint(cells, out=cells)
    cells += 0.0  # -0.0 has other bytes than 0.0
    # Each row's bytes become one key, by which equal rows sort next to each other.
    keys = cells.view(np.dtype((np.void, cells.itemsize * cells.shape[1]))).ravel()
    order = np.argsort(keys, kind="stable")
    starts = np.searchsorted(keys, keys, sorter=order)
    return order[starts], np.argsort(order) - starts


def _first_k(candidates: Candidates, k: int, scale: float) -> tuple[Ints, Ints, Floats]:
    """The m queries of a batch, and their k nearest references (m, k) and distances (m, k)."""
    queries, starts, counts = np.unique(candidates.queries, return_index=True, return_counts=True)
    farthest = _tied_up_to(candidates.distances[starts + k - 1], scale)
    is_near = candidates.distances <= np.repeat(farthest, counts)
    query_of_pair = candidates.queries[is_near]
    references = candidates.references[is_near]
    distances = candidates.distances[is_near]
    # Number the runs of tied distances, and sort each run by reference.
    starts_query = np.diff(query_of_pair) > 0
    is_farther = distances[1:] > _tied_up_to(distances[:-1], scale)
    run_of_pair = np.r_[0, np.cumsum(starts_query | is_farther)]
    order = np.argsort(run_of_pair * (references.max() + 1) + references, kind="stable")
    first_pairs = np.searchsorted(query_of_pair, queries)
    chosen = order[first_pairs[:, None] + np.arange(k)]
    return queries, references[chosen], distances[chosen]


def _search_tree(queries: Floats, references: Floats, k: int, scale: float) -> Iterator[Candidates]:
    """Ask a k-d tree for a few more than k, and for more again where the last still ties."""
    from scipy.spatial import KDTree  # slow to import, and most rules never search

    tree = KDTree(references, leafsize=32, balanced_tree=False)
    pending = np.arange(len(queries))
    width = k + 1 + k // 2
    while len(pending):
        width = min(width, len(references))
        step = max(1, _BLOCK_PAIRS // width)
        unfinished = []
        for rows in np.split(pending, np.arange(step, len(pending), step)):
            distances, columns = tree.query(queries[rows], np.arange(1, width + 1))
            done = distances[:, -1] > _tied_up_to(distances[:, k - 1], scale)
            done |= width == len(references)
            if done.any():
                yield Candidates(
                    queries=np.repeat(rows[done], width),
                    references=columns[done].ravel(),
                    distances=distances[done].ravel(),
                )
            unfinished.append(rows[~done])
        pending = np.concatenate(unfinished)
        width *= 4


def _search_products(
    queries: Floats, references: Floats, k: int, scale: float
) -> Iterator[Candidates]:
    """Shortlist by float32 matrix products, allowing for their error, then measure in float64."""
    n_references, n_features = references.shape
    centre = references.mean(axis=0)
    bundle_size = int(np.clip(n_references // (8 * k), 1, _BUNDLE))
    n_bundles = math.ceil(n_references / bundle_size)
    # (q, 1) . (-2r, |r|^2) is the squared distance less |q|^2.
    right = np.zeros((bundle_size * n_bundles, n_features + 1), dtype=np.float32)
    doubled = right[:n_references, :n_features]
    doubled[:] = (references - centre) * (-2 / scale)
    right[:n_references, n_features] = np.einsum("ij,ij->i", doubled, doubled) / 4
    step = int(np.clip(_PRODUCT_CELLS // len(right), 1, 512))
    buffer = np.empty((min(step, len(queries)), len(right)), dtype=np.float32)
    for start in range(0, len(queries), step):
        block = (queries[start : start + step] - centre) / scale
        left = np.column_stack([block, np.ones(len(block))]).astype(np.float32)
        products = np.matmul(left, right.T, out=buffer[: len(block)])
        products[:, n_references:] = np.inf  # what pads the bundles is infinitely far away
        bundled = products.reshape(len(block), bundle_size, n_bundles)
        for rows_of_block, columns in _shortlisted_pairs(bundled, block, k):
            rows = start + rows_of_block
            distances = _distances(queries, rows, references, columns)
            order = np.lexsort((distances, rows))
            yield Candidates(rows[order], columns[order], distances[order])


def _shortlisted_pairs(products: Floats, queries: Floats, k: int) -> Iterator[tuple[Ints, Ints]]:
    """In batches, the queries and references of the pairs that may be among the k nearest.

    `products` has shape (queries, bundle size, bundles). The k-th least of the bundles' minima
    bounds the k-th least product, and is much cheaper to find.
    """
    _, bundle_size, n_bundles = products.shape
    minima = products.min(axis=1)
    kth_minima = np.partition(minima, k - 1, axis=1)[:, k - 1]
    limits = _shortlist_limits(kth_minima, queries)
    is_near = minima <= limits[:, None]
    most_pairs = bundle_size * int(is_near.sum(axis=1).max())
    batch = max(1, _BLOCK_PAIRS // most_pairs)
    for first in range(0, len(queries), batch):
        rows, bundles = np.nonzero(is_near[first : first + batch])
        rows += first
        found, places = np.nonzero(products[rows, :, bundles] <= limits[rows, None])
        yield rows[found], places * n_bundles + bundles[found]


def _shortlist_limits(kth_products: Floats, queries: Floats) -> Floats:
    """The largest product that one of the k nearest references, or a tie, can have.

    A squared distance D is off by at most e (|q|^2 + |r|^2), which is at most e (3 |q|^2 + 2 D).
    """
    e = 2 * (queries.shape[1] + 4) * float(np.finfo(np.float32).eps)
    norms = np.einsum("ij,ij->i", queries, queries)
    kth_distances = np.sqrt(np.maximum(kth_products + norms * (1 + 3 * e), 0) / (1 - 2 * e))
    return _tied_up_to(kth_distances, 1.0) ** 2 * (1 + 2 * e) - norms * (1 - 3 * e)


def _distances(queries: Floats, rows: Ints, references: Floats, columns: Ints) -> Floats:
    """The distance of each pair of `queries[rows]` and `references[columns]`."""
    squares = np.empty(len(rows))
    step = max(1, _CACHE_CELLS // queries.shape[1])
    for start in range(0, len(rows), step):
        pairs = slice(start, start + step)
        differences = references.take(columns[pairs], axis=0)
        differences -= queries.take(rows[pairs], axis=0)
        squares[pairs] = np.einsum("ij,ij->i", differences, differences)
    return np.sqrt(squares)
