"""Measurements that explain why the first paper's conclusions move. Functions yield table rows."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from setrules.base.arrays import Floats
from setrules.base.posteriors import Posteriors
from setrules.compare.outcomes import Outcome, fixed_outcome
from setrules.curves.exact import TABLE_2_GRID_POINTS, Curve, threshold_grid
from setrules.curves.ranking import sort_rows
from setrules.rules import phi
from setrules.rules.pe_tuning import HINDSIGHT_LAMBDAS
from setrules.rules.registry import Rule
from setrules.study.selection.measures import Row

_GRID_INTERVALS = (10, 100, 1_000, 10_000, 100_000)
_SELECT_EVERYTHING = Rule("everything", lambda p: np.ones_like(p[:, 1:]))


def grid_steps(curve: Curve) -> Iterator[Row]:
    for intervals in _GRID_INTERVALS:
        area = curve.nauc_on_grid(intervals + 1)
        yield {"step": 1 / intervals, "nauc_on_grid": area, "nauc": curve.nauc}


def lambda_sweep(learned: Mapping[str, NDArray[Any]]) -> Iterator[Row]:
    columns = (HINDSIGHT_LAMBDAS, learned["sweep_nauc"], learned["sweep_nauc_grid"])
    for lam, exact, on_grid in zip(*columns, strict=True):
        yield {"lambda": lam, "nauc": exact, "nauc_grid": on_grid}


def chosen_lambdas(posteriors: Posteriors, learned: Mapping[str, NDArray[Any]]) -> Iterator[Row]:
    for fold, row in zip(*np.unique(posteriors.folds, return_index=True), strict=True):
        yield {"fold": fold, "lambda": f"{learned['pe_lambdas'][row]:g}"}  # JSON has no -inf


def pe_star_variants(learned: Mapping[str, NDArray[Any]]) -> Iterator[Row]:
    for (space, policy), (exact, on_grid) in zip(
        learned["variant_names"], learned["variant_areas"], strict=True
    ):
        yield {
            "neighbours": space,
            "infeasible": policy,
            "uses_true_label": space == "true label",
            "nauc": exact,
            "nauc_grid": on_grid,
        }


def threshold_areas(outcomes: Mapping[str, Outcome], posteriors: Posteriors) -> Iterator[Row]:
    """Eq. (43) beside the share of the other classes that a rule selects, on average over t."""
    everything = fixed_outcome(_SELECT_EVERYTHING, posteriors, np.empty(len(posteriors.labels)))
    thresholds = threshold_grid(TABLE_2_GRID_POINTS)[1:-1]
    for name, outcome in {**outcomes, "everything": everything}.items():
        curve = outcome.by_threshold.curve
        yield {
            "rule": name,
            "share_selected": (curve.mean_size_at(thresholds).mean() - 1) / (curve.n_classes - 1),
            "nauc_threshold": curve.nauc_threshold,
            "nauc": curve.nauc,
        }


def formula_checks(probabilities: Floats) -> Row:
    """How far PE is from its three limits (Props. 4 to 6), and the range of eq. (26) as printed."""
    p = sort_rows(probabilities)
    # The limits are approached slowly at a tie and at 0.
    clear = (p[:, 1:] < 0.999 * p[:, :-1]) & (p[:, 1:] > 0)
    limits = {"ha": (-1e9, phi.ha), "lc": (1e-12, phi.lc), "horiuchi": (1.0, phi.horiuchi)}
    gaps = {
        f"{name}_gap": np.abs(phi.pe(p, lam) - limit(p)).max(where=clear, initial=0).round(12)
        for name, (lam, limit) in limits.items()
    }
    printed_entropy = 1 + phi.entropy(p) * np.arange(1, p.shape[1]) / np.log(p.shape[1])
    return gaps | {"entropy_min": printed_entropy.min(), "entropy_max": printed_entropy.max()}


def error_against_reject_rate(chow: Curve) -> Iterator[Row]:
    """Chow's trade-off. A rejected row is one with all classes, so it is never an error."""
    rates = np.r_[np.arange(0, 20), np.arange(20, 101, 2)] / 100
    errors = 1 - chow.coverage_at_size(1 + rates * (chow.n_classes - 1))
    for rate, error in zip(rates, errors, strict=True):
        yield {"reject_rate": rate, "error": error}
