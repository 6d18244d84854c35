"""Later rows as evidence against a rule's promises."""

import json
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtrc

from setrules.base.arrays import Bools, Floats, Ints
from setrules.base.seeds import derive_seed
from setrules.base.splits import one_per_group, shuffled
from setrules.curves.metrics import Sets
from setrules.fitting.monitoring.betting import Account, gains_on_errors
from setrules.rules.rows import LabelledRows


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """Labelled rows with their sets, and their actions if the rule has any.

    `returning` marks the rows of groups that an earlier check has tested.
    """

    rows: LabelledRows
    sets: Sets
    actions: Ints | None
    returning: Bools
    seed: int

    def independent(self, among: Ints | None = None) -> Ints:
        """One random row of each new group, since the tests need independent rows."""
        if among is None:
            among = np.arange(len(self.rows))
        groups = self.rows.groups
        if groups is None:
            return among
        among = among[~self.returning[among]]
        return among[one_per_group(groups[among], self.seed)]


@dataclass(frozen=True, kw_only=True)
class Promise(ABC):
    """A bound on the mean of a value, with that value for each of some independent rows.

    Attributes
    ----------
    measure, level : the name of the mean, and its bound.
    place : the `class` or `subgroup` that it is for, if any.
    share_of_alpha : its part of a history's chance of a false alarm. This must follow from the
        rule alone, since a later check may bear on promises that this one does not.
    """

    measure: str
    level: float
    values: NDArray[Any]
    share_of_alpha: float
    place: Mapping[str, Hashable] = field(default_factory=dict)

    @abstractmethod
    def p_value(self) -> float:
        """The most chance of values as bad as these, if the promise is kept."""

    @abstractmethod
    def log_gains(self, accounts: Mapping[str, Account], seed: int) -> Floats:
        """The log of the factor by which each row multiplies each bettor's capital (bettors, rows).

        If the promise is kept, a factor's expectation given the rows before it is at most 1.
        `accounts` are those of the earlier checks, by `key`.
        """

    @property
    def repeats_another(self) -> bool:
        """Whether on these rows alone it says what another promise says."""
        return False

    @property
    def key(self) -> str:
        """Its name in a history."""
        return json.dumps([self.measure, self.place_as_text], sort_keys=True)

    @property
    def place_as_text(self) -> dict[str, str]:
        return {kind: str(name) for kind, name in self.place.items()}

    def shuffled_values(self, seed: int) -> NDArray[Any]:
        """The values in a random order that owes nothing to the file's, which may be sorted."""
        order = shuffled(len(self.values), derive_seed(seed, self.key))
        return np.sort(self.values)[order]


class ShareWithin(Promise):
    """The values mark events, whose share is at most the level."""

    def p_value(self) -> float:
        """By the exact binomial test."""
        return float(bdtrc(int(self.values.sum()) - 1, len(self.values), self.level))

    def log_gains(self, accounts: Mapping[str, Account], seed: int) -> Floats:
        return gains_on_errors(self.shuffled_values(seed) == 1, chances=self.level)
