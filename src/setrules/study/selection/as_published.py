"""PE and PE* under the first paper's protocol, which lets them see the labels that score them.

No other rule that learns takes part in that protocol.
"""

import logging
from collections.abc import Callable
from typing import Any, get_args

import numpy as np

from setrules.base.arrays import first_least
from setrules.compare.evaluator import Evaluator
from setrules.curves.exact import Curve
from setrules.curves.outcomes import NotNested, Outcome
from setrules.curves.ranking import sort_rows, true_ranks
from setrules.rules.builtin.pe import pe_rows
from setrules.rules.builtin.pe_star import Infeasible, PeStar, Space, pe_star_sizes
from setrules.rules.rows import LabelledRows
from setrules.rules.rule import Rule

logger = logging.getLogger(__name__)

Row = dict[str, Any]
Tables = dict[str, list[Row]]

# The paper's range. Coarser steps miss its Letter cell by 2 points.
HINDSIGHT_LAMBDAS = np.arange(-100, 101) / 10


def lambda_sweep(rows: LabelledRows) -> list[Row]:
    """PE's areas at each lambda."""
    p, ranks = sort_rows(rows.probabilities), true_ranks(rows.probabilities, rows.labels)
    sweep = []
    for lam in HINDSIGHT_LAMBDAS:
        if lam.is_integer():
            logger.info("PE at lambda %g of %g to %g", lam, *HINDSIGHT_LAMBDAS[[0, -1]])
        curve = Curve(pe_rows(p, ranks, lam), overwrite=True)
        sweep.append({"lambda": lam, "nauc": curve.nauc, "nauc_grid": curve.nauc_grid})
    return sweep


def lambda_rows(lambdas: list[float]) -> list[Row]:
    return [{"fold": i, "lambda": f"{lam:g}"} for i, lam in enumerate(lambdas)]  # JSON has no -inf


def pe_in_hindsight(rule: Rule, evaluator: Evaluator) -> tuple[Outcome, Tables]:
    """PE at the lambda that gives the scored rows the largest area."""
    sweep = lambda_sweep(evaluator.rows)
    areas = np.array([row["nauc_grid"] for row in sweep])
    best = HINDSIGHT_LAMBDAS[first_least(-areas)]
    outcome = evaluator.outcome(rule.with_parameters(lam=best))
    return outcome, {"lambda_sweep": sweep, "lambdas": lambda_rows([best])}


def pe_star_in_sample(rule: Rule, evaluator: Evaluator) -> tuple[Outcome, Tables]:
    """PE* as it is set, its six readings, and a bound in which each row learns from its label."""
    rows, grid = evaluator.rows, evaluator.grid
    p, ranks = sort_rows(rows.probabilities), true_ranks(rows.probabilities, rows.labels)
    ((training, scored, _),) = evaluator.folds(rule)
    assert scored.neighbours
    sizes: dict[tuple[str, str], Any] = {}
    # Without a test part each row is its own nearest neighbour, in every space.
    from_own_label = pe_star_sizes(p, p, ranks, grid, policies := get_args(Infeasible))
    for space in get_args(Space):
        logger.info("PE* with neighbours by %s", space)
        model = PeStar(space).fit(training.probabilities, training.labels)
        lenders = model.lenders(scored.probabilities, scored.neighbours)
        is_own = all(map(np.array_equal, lenders, (p, ranks)))
        by_policy = from_own_label if is_own else pe_star_sizes(p, *lenders, grid, policies)
        sizes |= {(space, policy): own for policy, own in by_policy.items()}
    sizes["true label", "cover"] = from_own_label["cover"]
    readings = {key: NotNested(grid, own, ranks, len(rows.classes)) for key, own in sizes.items()}
    variants = [
        {
            "neighbours": space,
            "infeasible": policy,
            "uses_true_label": space == "true label",
            "nauc": reading.curve.nauc,
            "nauc_grid": reading.curve.nauc_grid,
        }
        for (space, policy), reading in readings.items()
    ]
    chosen = readings[rule.parameters["neighbours"], rule.parameters["infeasible"]]
    return chosen, {"pe_star_variants": variants}


AS_PUBLISHED: dict[str, Callable[[Rule, Evaluator], tuple[Outcome, Tables]]] = {
    "pe": pe_in_hindsight,
    "pe_star": pe_star_in_sample,
}
