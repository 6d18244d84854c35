"""Fitting a least-cost rule under limits."""

from collections.abc import Sequence
from typing import Any

from setrules.base.arrays import Floats, Ints
from setrules.fitting.limits.offers import refusal
from setrules.fitting.limits.problem import (
    check_range,
    observed_rates,
    pose,
)
from setrules.fitting.limits.rule import (
    FORMAT_VERSION,
    Ids,
    LimitRule,
    SavedRates,
    checked_confidence,
    untie,
)
from setrules.fitting.limits.solvers import calibrator
from setrules.rules.draws import Draws


def fit_limits(
    probabilities: Floats,
    labels: Ints,
    classes: Sequence[object],
    *,
    calibration: str = "certified",
    confidence: float = 0.95,
    seed: int = 0,
    ids: Ids | None = None,
    **limits: Any,
) -> LimitRule:
    """`setrules.fit_limits` on rows that it has checked, with labels as column numbers."""
    problem = pose(classes, **limits)
    stated_confidence = checked_confidence(calibration, confidence)
    check_range(problem, stated_confidence)
    draws = Draws(seed).salted(probabilities, ids)
    untied = untie(probabilities, draws, ids)
    fit = calibrator(untied, labels, calibration, confidence, seed)
    prices = fit(problem)
    if prices is None:
        raise refusal(problem, fit, certified=calibration == "certified")
    rates = observed_rates(prices.sets(untied), labels, problem.rejection_size)
    weights = dict(zip(problem.classes, prices.weights.tolist(), strict=True))
    common = min(weights.values())
    return LimitRule(
        format_version=FORMAT_VERSION,
        classes=list(problem.classes),
        limits=problem.limits.by_name(problem.classes),
        calibration=calibration,
        confidence=stated_confidence,
        class_cost=problem.class_cost,
        weight=common,
        class_weights={name: weight for name, weight in weights.items() if weight != common},
        rejection_price=prices.rejection_price,
        rejection_size=prices.rejection_size,
        seed=seed,
        salt=draws.salt,
        uses_ids=ids is not None,
        rows=len(labels),
        expected=SavedRates(**rates.by_name(problem.classes)),
    )
