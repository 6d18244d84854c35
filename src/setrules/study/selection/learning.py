"""What the rules that learn make of one classifier's posteriors.

This is the slow part of the evaluation, so it is cached apart from the fixed rules.
"""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from setrules.base.arrays import Floats, Ints
from setrules.base.posteriors import Posteriors
from setrules.curves.exact import threshold_grid
from setrules.curves.points import REFINED_THRESHOLDS, PointCurve
from setrules.curves.ranking import sort_rows, true_ranks
from setrules.rules.local import local_posteriors
from setrules.rules.neighbours import nearest
from setrules.rules.pe_star import Infeasible, pe_star_sizes
from setrules.rules.pe_tuning import HINDSIGHT_LAMBDAS, best_lambda, lambda_sweep

Arrays = dict[str, NDArray[Any]]

_SPACES = ("features", "posteriors", "mahalanobis")
_POLICIES: tuple[Infeasible, ...] = ("cover", "lowest")


def learn(
    posteriors: Mapping[str, Posteriors],
    neighbours: Mapping[str, Arrays],
    rules: Collection[str],
    thresholds: int,
    space: str = "features",
    infeasible: Infeasible = "cover",
) -> dict[str, Arrays]:
    """For each protocol, the arrays from which `outcomes` builds the learned rules' curves."""
    paper, heldout = posteriors["paper"], posteriors["heldout"]
    learned: dict[str, Arrays] = {"paper": {}, "heldout": {}}
    if "pe" in rules:
        sweep = _sweep(paper)
        same_rows = np.array_equal(paper.probabilities, heldout.probabilities)
        best_in_hindsight = HINDSIGHT_LAMBDAS[np.argmax(sweep["sweep_nauc_grid"])]
        learned["paper"] |= sweep | {"pe_lambdas": np.full(len(paper.labels), best_in_hindsight)}
        # The heldout sweep only measures what hindsight is worth. It sets no lambda.
        learned["heldout"] |= sweep if same_rows else _sweep(heldout)
        learned["heldout"]["pe_lambdas"] = _lambdas_from_training_rows(heldout)
    if "pe_star" in rules:
        grid = np.union1d(REFINED_THRESHOLDS, threshold_grid(thresholds))
        variants = _pe_star_variants(paper, neighbours["paper"], grid)
        rows = _nearest_rows(heldout, neighbours["heldout"], space)
        sizes = _borrowing_from(rows, heldout, grid, (infeasible,))[infeasible]
        learned["heldout"] |= {"pe_star_thresholds": grid, "pe_star_sizes": sizes}
        learned["paper"] |= {
            "pe_star_thresholds": grid,
            "pe_star_sizes": variants[space, infeasible],
            "variant_names": np.array(list(variants)),
            "variant_areas": np.array([_areas(sizes, paper, grid) for sizes in variants.values()]),
        }
    if "local" in rules or "knn" in rules:
        learned["heldout"] |= local_posteriors(heldout, neighbours["heldout"])
    return learned


def _sweep(posteriors: Posteriors) -> Arrays:
    curves = lambda_sweep(posteriors.probabilities, posteriors.labels, HINDSIGHT_LAMBDAS)
    exact, on_grid = np.transpose([(curve.nauc, curve.nauc_grid) for curve in curves])
    return {"sweep_nauc": exact, "sweep_nauc_grid": on_grid}


def _lambdas_from_training_rows(posteriors: Posteriors) -> Floats:
    lambdas = np.empty(len(posteriors.labels))
    for scored, training in posteriors.by_fold():
        lambdas[scored] = best_lambda(
            posteriors.training_probabilities[training], posteriors.training_labels[training]
        )
    return lambdas


def _nearest_rows(posteriors: Posteriors, neighbours: Arrays, space: str) -> Ints:
    """Each scored row's nearest training row, as a position in the stacked training arrays."""
    if space == "features":
        return neighbours["scored"][:, 0]
    if space == "mahalanobis":
        return neighbours["mahalanobis"]
    rows = np.empty(len(posteriors.labels), dtype=np.intp)
    for scored, training in posteriors.by_fold():
        references = posteriors.training_probabilities[training]
        found, _ = nearest(posteriors.probabilities[scored], references, 1)
        rows[scored] = np.flatnonzero(training)[found[:, 0]]
    return rows


def _borrowing_from(
    rows: Ints, posteriors: Posteriors, grid: Floats, policies: tuple[Infeasible, ...]
) -> dict[Infeasible, Ints]:
    lenders = posteriors.training_probabilities[rows]
    ranks = true_ranks(lenders, posteriors.training_labels[rows])
    p = sort_rows(posteriors.probabilities)
    return pe_star_sizes(p, sort_rows(lenders), ranks, grid, policies)


def _pe_star_variants(
    posteriors: Posteriors, neighbours: Arrays, grid: Floats
) -> dict[tuple[str, str], Ints]:
    """Six readings of PE*, and a bound in which each row learns from its own true label."""
    variants: dict[tuple[str, str], Ints] = {}
    for space in _SPACES:
        rows = _nearest_rows(posteriors, neighbours, space)
        for policy, sizes in _borrowing_from(rows, posteriors, grid, _POLICIES).items():
            variants[space, policy] = sizes
    p = sort_rows(posteriors.probabilities)
    own_ranks = true_ranks(posteriors.probabilities, posteriors.labels)
    variants["true label", "cover"] = pe_star_sizes(p, p, own_ranks, grid)["cover"]
    return variants


def _areas(sizes: Ints, posteriors: Posteriors, grid: Floats) -> tuple[Floats, Floats]:
    ranks = true_ranks(posteriors.probabilities, posteriors.labels)
    coverages = np.mean(sizes >= ranks, axis=1)
    accuracy = float(np.mean(ranks == 1))
    curve = PointCurve(grid, sizes.mean(axis=1), coverages, len(posteriors.classes), accuracy)
    return curve.nauc, curve.nauc_grid
