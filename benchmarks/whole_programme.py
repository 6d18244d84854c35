"""The constrained problem as one linear programme: slow, and the reference for the solver."""

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from setrules.base.arrays import Floats
from setrules.parzen.problem import ConstrainedProblem

_INFEASIBLE = 2


def solve_whole_programme(
    problem: ConstrainedProblem, masses: Floats
) -> tuple[float, Floats] | None:
    """The least loss and the multipliers by HiGHS, or None if the limits cannot be met."""
    cells, options = len(masses), problem.costs.shape[1]
    # Scaled by the cell count, or small masses would fall below the tolerances of HiGHS.
    rates = (cells * masses @ problem.costs.transpose(0, 2, 1)).reshape(len(problem.costs), -1)
    result = linprog(
        rates[0],
        A_ub=sparse.csr_array(rates[1:]),
        b_ub=cells * problem.limits,
        A_eq=sparse.kron(sparse.eye_array(cells), np.ones((1, options)), format="csr"),
        b_eq=np.ones(cells),
    )
    if result.status == _INFEASIBLE:
        return None
    if not result.success:
        raise ArithmeticError(result.message)
    return result.fun / cells, -result.ineqlin.marginals
