"""Why an action could not be certified, and how many more rows would do."""

import math
from dataclasses import dataclass

from scipy.special import ndtri

from setrules.base.binomial import rows_needed
from setrules.base.wording import stated_percent

_POWER = 0.8  # the chance of a pass with the advised number of rows
_LEAST_GROWTH = 1.5
_LARGEST_GROWTH = 10  # beyond it, an error is so near its limit that the estimate means little
_WORDS = {
    "answer": ("answered", "answers tested were wrong"),
    "shortlist": ("shortlisted", "lists tested lacked the true class"),
}


@dataclass(frozen=True)
class Refusal:
    """A binomial test of `limit` at `risk`, which failed with `errors` in `rows`."""

    rows: int
    errors: int
    limit: float
    risk: float

    @property
    def needed(self) -> int:
        """No test passes on fewer rows."""
        return rows_needed(self.limit, self.risk)

    @property
    def growth(self) -> float:
        """How many times as many rows would probably pass, by the normal approximation."""
        if self.rows < self.needed:
            error = self.limit / 2  # so few rows say nothing of their error
        else:
            error = max(self.errors / self.rows, self.limit / 4)  # very few errors are partly luck
        gap = self.limit - error
        if gap <= 0:
            return math.inf
        for_risk = -ndtri(self.risk) * math.sqrt(self.limit * (1 - self.limit))
        for_power = ndtri(_POWER) * math.sqrt(error * (1 - error))
        for_continuity = 1 / gap
        enough = ((for_risk + for_power) / gap) ** 2 + for_continuity
        return max(float(enough) / max(self.rows, 1), _LEAST_GROWTH)

    def reason(self, action: str, labelled: int, unit: str) -> str:
        """The refusal in words, for a user who gave `labelled` of the `unit`, rows or groups."""
        done, erred = _WORDS[action]
        limit = stated_percent(self.limit)
        if self.rows < self.needed:
            return (
                f"No row is {done}: to show an error of at most {limit} takes at least "
                f"{self.needed:,} tested rows, and the test had {self.rows:,}. For a good "
                f"classifier, about {self._more(labelled, unit)} would do. Or raise the limit."
            )
        error = self.errors / self.rows
        seen = f"No row is {done}: {error:.1%} of the {self.rows:,} surest {erred}."
        if self.growth <= _LARGEST_GROWTH:
            return (
                f"{seen} That is below the limit of {limit}, but on so few rows it could be luck. "
                f"About {self._more(labelled, unit)} would probably do. Or raise the limit."
            )
        verdict = "not below" if self.growth == math.inf else "too near"
        return (
            f"{seen} That is {verdict} the limit of {limit}, so raise the limit. More rows help "
            "only if these were unlucky, or if a surer part of them does better."
        )

    def _more(self, labelled: int, unit: str) -> str:
        more = math.ceil(labelled * (self.growth - 1))
        two_digits = round(more, 2 - len(str(more)))
        return f"{two_digits:,} more labelled {unit}"
