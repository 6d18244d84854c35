"""The cutting planes' master programme: the best mixture of the rules seen so far."""

import numpy as np

from setrules.base.arrays import Floats, Ints

_COST_TOLERANCE = 1e-13
_PIVOT_TOLERANCE = 1e-11
_GREEDY_PIVOTS = 30
_MAX_PIVOTS = 2000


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
        # The first rule starts with all the weight, and each limit is over or under.
        over = np.arange(k)
        under = k + over
        self._basis = np.append(np.where(excess <= 0, under, over), self._first_rule)
        self.add(loss, excess)

    def add(self, loss: float, excess: Floats) -> None:
        """Add a rule, with its loss and its excess over each limit."""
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
        columns = self._columns[: self._size]
        costs = self._costs[: self._size]
        for pivot in range(_MAX_PIVOTS):
            basic = columns.take(self._basis, axis=0)
            prices = np.linalg.solve(basic, costs.take(self._basis))
            reduced_costs = costs - columns.dot(prices)
            reduced_costs[self._basis] = 0.0
            noise = _COST_TOLERANCE * (1.0 + sum(map(abs, prices.tolist())))
            entering = reduced_costs.argmin()
            if reduced_costs[entering] >= -noise:
                return np.maximum(-prices[:-1], 0.0), float(prices[-1])
            if pivot >= _GREEDY_PIVOTS:  # Bland's rule is slower, but cannot cycle
                entering = (reduced_costs < -noise).argmax()
            self._basis[self._leaving(basic, columns[entering])] = entering
        raise ArithmeticError(f"The master programme did not end in {_MAX_PIVOTS} pivots.")

    def _leaving(self, basic: Floats, entering: Floats) -> int:
        """The ratio test: the place in the basis that first falls to 0 as a column enters."""
        self._sides[:, 1] = entering
        levels, rates = np.linalg.solve(basic.T, self._sides).T.tolist()
        smallest_rate = _PIVOT_TOLERANCE * max(rates)
        falling = [place for place, rate in enumerate(rates) if rate > smallest_rate]

        def step_then_column(place: int) -> tuple[float, int]:
            return max(levels[place], 0.0) / rates[place], self._basis[place]

        return min(falling, key=step_then_column)

    def mixture(self) -> tuple[Ints, Floats, float, Floats]:
        """The rules in use (numbered as added), their weights, and their mean loss and excess."""
        levels = np.linalg.solve(self._columns[self._basis].T, self._sides[:, 0])
        used = (self._basis >= self._first_rule) & (levels > 0)
        rules = self._basis[used]
        weights = levels[used] / levels[used].sum()
        loss = weights @ self._costs[rules]
        excess = weights @ self._columns[rules, :-1]
        return rules - self._first_rule, weights, float(loss), excess
