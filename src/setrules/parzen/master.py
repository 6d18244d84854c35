"""The cutting planes' master programme: the best mixture of the rules seen so far."""

import numpy as np

from setrules.base.arrays import Floats, Ints

_COST_TOLERANCE = 1e-13
_PIVOT_TOLERANCE = 1e-11
_GREEDY_PIVOTS, _MAX_PIVOTS = 30, 2000


class Master:
    """Minimise `weights . losses + upper . over - lower . under` over mixtures of known rules.

    `over - under` is the mixture's excess over the limits. The prices of these K rows are the
    mu in the box [lower, upper] that maximises the cutting-plane model of the dual. Neither a
    new rule nor a new box makes the basis infeasible, so the simplex method resumes where it
    stopped and needs a pivot or two. Setting up `scipy.optimize.linprog` costs far more.
    """

    def __init__(self, loss: float, excess: Floats) -> None:
        k = len(excess)
        self._first_rule = self._size = 2 * k
        self._columns = np.zeros((2 * k + 32, k + 1))  # over, under, then the rules
        self._columns[: 2 * k, :k] = np.vstack([-np.eye(k), np.eye(k)])
        self._costs = np.zeros(len(self._columns))
        self._sides = np.zeros((k + 1, 2))  # the right-hand side, and room for an entering column
        self._sides[k, 0] = 1.0
        self._basis = np.append(np.arange(k) + k * (excess <= 0), 2 * k)
        self.add(loss, excess)

    def add(self, loss: float, excess: Floats) -> None:
        if self._size == len(self._costs):
            self._columns = np.vstack([self._columns, np.zeros_like(self._columns)])
            self._costs = np.append(self._costs, np.zeros_like(self._costs))
        self._columns[self._size, :-1] = excess
        self._columns[self._size, -1] = 1.0
        self._costs[self._size] = loss
        self._size += 1

    def set_box(self, lower: Floats, upper: Floats) -> None:
        self._costs[: len(upper)] = upper
        self._costs[len(upper) : self._first_rule] = -lower

    def solve(self) -> tuple[Floats, float]:
        """The maximiser of the model within the box, and the model's value there."""
        columns, costs, basis = self._columns[: self._size], self._costs[: self._size], self._basis
        for pivot in range(_MAX_PIVOTS):
            basic = columns.take(basis, axis=0)
            prices = np.linalg.solve(basic, costs.take(basis))
            reduced = costs - columns.dot(prices)
            reduced[basis] = 0.0
            noise = _COST_TOLERANCE * (1.0 + sum(map(abs, prices.tolist())))
            entering = reduced.argmin()
            if reduced[entering] >= -noise:
                return np.maximum(-prices[:-1], 0.0), float(prices[-1])
            if pivot >= _GREEDY_PIVOTS:  # Bland's rule is slower, but cannot cycle
                entering = (reduced < -noise).argmax()
            self._sides[:, 1] = columns[entering]
            rows = np.linalg.solve(basic.T, self._sides).tolist()
            smallest = _PIVOT_TOLERANCE * max(rate for _, rate in rows)
            _, _, leaving = min(
                (max(level, 0.0) / rate, basis[row], row)
                for row, (level, rate) in enumerate(rows)
                if rate > smallest
            )
            basis[leaving] = entering
        raise ArithmeticError(f"The master programme did not end in {_MAX_PIVOTS} pivots.")

    def mixture(self) -> tuple[Ints, Floats, float, Floats]:
        """The rules in use (numbered as added), their weights, and their mean loss and excess."""
        levels = np.linalg.solve(self._columns[self._basis].T, self._sides[:, 0])
        used = (self._basis >= self._first_rule) & (levels > 0)
        rules, weights = self._basis[used], levels[used] / levels[used].sum()
        loss, excess = weights @ self._costs[rules], weights @ self._columns[rules, :-1]
        return rules - self._first_rule, weights, float(loss), excess
